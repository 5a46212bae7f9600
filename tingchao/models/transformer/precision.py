"""Runs a transformer in the narrowest numbers that the hardware multiplies natively."""

from typing import Any

import torch

from tingchao.models.transformer.int8_bert import Int8Encoder, is_plain_bert
from tingchao.models.transformer.torch_private import cpu_has, has_int8_product


def narrow(model: Any) -> str:
    """Changes the model in place, and names its numbers."""
    precision = _native_precision(model.device.type)
    if precision == "bf16":
        model.to(torch.bfloat16)
    elif precision == "int8":
        berts = [module for module in model.modules() if is_plain_bert(module)]
        for bert in berts:
            bert.encoder = Int8Encoder(bert.encoder.layer, bert.config)
        return "int8" if berts else "fp32"
    return precision


def _native_precision(device: str) -> str:
    if device == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device != "cpu":
        return "fp32"
    if cpu_has("amx_tile"):  # without these tiles, int8 is twice as fast as bf16
        return "bf16"
    return "int8" if cpu_has("avx512_vnni") and has_int8_product() else "fp32"
