"""What a data directory remembers, because its topics would mean nothing under another encoder or method."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tingchao.core.settings import MethodName, Settings
from tingchao.errors import InputError
from tingchao.models.encoders import Encoder, load_encoder

_PROBE = "暴雨过后，地铁二号线恢复运营。"
_ROUNDING = 0.2  # one machine may run the model in int8, and another in fp32

_load_once = lru_cache(maxsize=1)(load_encoder)  # `serve` opens it again after each outage


@dataclass(frozen=True)
class Profile:
    encoder: str
    dimensions: int | None
    method: MethodName
    probe: np.ndarray  # one fixed sentence, encoded: a name alone does not tell two models apart

    def has_model_of(self, probe: np.ndarray) -> bool:
        return probe.shape == self.probe.shape and bool(np.linalg.norm(probe - self.probe) <= _ROUNDING)

    def check(self, settings: Settings) -> None:
        """Raises InputError if the settings contradict it. Those left unset follow it."""
        for setting in ("encoder", "dimensions", "method"):
            was, wanted = getattr(self, setting), getattr(settings, setting)
            if wanted not in (None, was):
                raise InputError(
                    f"{settings.place} was tracked with {setting} {was or 'unset'}, and cannot continue with {wanted}. "
                    f"Leave --{setting} out, or start a new directory with --data."
                )


def open_encoder(settings: Settings, stored: Profile | None) -> tuple[Profile, Encoder]:
    name, dimensions, method = settings.encoder or "static", settings.dimensions, settings.method or "fused"
    if stored:
        name, dimensions, method = stored.encoder, stored.dimensions, stored.method
    if method == "glmtopic" and name == "none":
        raise InputError("--method glmtopic works on embeddings alone, so it cannot run with --encoder none.")
    encoder = _load_once(name, settings.model_folder, dimensions)
    probe = encoder.encode([_PROBE])[0]
    if stored and not stored.has_model_of(probe):
        raise InputError(
            f"The model behind encoder {name} is not the one that {settings.place} was tracked with. "
            "Name that one with --model-folder, or start a new directory with --data."
        )
    return stored or Profile(name, dimensions, method, probe), encoder
