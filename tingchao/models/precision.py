"""Runs a transformer in the narrowest numbers that the hardware multiplies natively. Needs torch."""

from typing import Any

import torch

_INT8_MOST = 127


def narrow(model: Any) -> str:
    """Changes the model in place, and names its numbers."""
    precision = _native_precision(model.device.type)
    if precision == "bf16":
        model.to(torch.bfloat16)
    elif precision == "int8":
        for parent in list(model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(parent, name, Int8Linear(child))
    return precision


def _native_precision(device: str) -> str:
    if device == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return "bf16"
    return "int8" if device == "cpu" and torch.cpu._is_vnni_supported() else "fp32"


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """Each token has its own scale. With one for a whole batch, as torch has it, a few outliers drown the rest."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self._weights, scales = _in_int8(linear.weight.detach().float())
        self._scales = scales.T
        self._bias = torch.zeros(()) if linear.bias is None else linear.bias.detach().float()

    def forward(self, tokens: Any) -> Any:
        rows, scales = _in_int8(tokens.flatten(end_dim=-2))
        products = torch._int_mm(rows, self._weights.T).float().mul_(scales)
        return torch.addcmul(self._bias, products, self._scales, out=products).view(*tokens.shape[:-1], -1)


def _in_int8(rows: Any) -> tuple[Any, Any]:
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12) / _INT8_MOST
    return (rows * scales.reciprocal()).round_().to(torch.int8), scales
