"""What a data directory remembers, because its topics would mean nothing under another encoder or method."""

from dataclasses import dataclass

import numpy as np

from tingchao.config import MethodName, Settings
from tingchao.errors import InputError
from tingchao.models.encoders import Encoder, load_encoder

_PROBE = "暴雨过后，地铁二号线恢复运营。"


@dataclass(frozen=True)
class Profile:
    encoder: str
    dimensions: int | None
    method: MethodName
    probe: np.ndarray  # one fixed sentence, encoded: a name alone does not tell two models apart


def open_encoder(settings: Settings, stored: Profile | None) -> tuple[Profile, Encoder]:
    """Raises InputError if the settings contradict the stored profile. Those left unset follow it."""
    name, dimensions, method = settings.encoder or "static", settings.dimensions, settings.method or "fused"
    if stored:
        for setting in ("encoder", "dimensions", "method"):
            was, wanted = getattr(stored, setting), getattr(settings, setting)
            if wanted not in (None, was):
                raise InputError(
                    f"{settings.data} was tracked with {setting} {was or 'unset'}, and cannot continue with {wanted}. "
                    f"Leave --{setting} out, or start a new directory with --data."
                )
        name, dimensions, method = stored.encoder, stored.dimensions, stored.method
    if method == "glmtopic" and name == "none":
        raise InputError("--method glmtopic works on embeddings alone, so it cannot run with --encoder none.")
    encoder = load_encoder(name, settings.model_folder, dimensions)
    probe = encoder.encode([_PROBE])[0]
    if stored and (probe.shape != stored.probe.shape or np.linalg.norm(probe - stored.probe) > 0.1):
        raise InputError(
            f"The model behind encoder {name} is not the one that {settings.data} was tracked with. "
            "Name that one with --model-folder, or start a new directory with --data."
        )
    return stored or Profile(name, dimensions, method, probe), encoder
