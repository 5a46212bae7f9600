"""Every call of ours that torch does not promise to keep. Without them, a model runs as stock torch runs it."""

import logging
from typing import Any

import torch

logger = logging.getLogger(__name__)

_FEATURE_CHECKS = {"amx_tile": "_is_amx_tile_supported", "avx512_vnni": "_is_vnni_supported"}


def cpu_has(feature: str) -> bool:
    """The earliest versions of torch that we accept tell this only privately."""
    if hasattr(torch.cpu, "get_capabilities"):
        return bool(torch.cpu.get_capabilities().get(feature))
    check = getattr(torch.cpu, _FEATURE_CHECKS[feature], None)
    return bool(check and check())


def int8_product(left: Any, right: Any) -> Any:
    """The product of two int8 matrices, in int32. Ask `has_int8_product` first."""
    return torch._int_mm(left, right)


def has_int8_product() -> bool:
    """Tries it, because a private call may also change its arguments or its result."""
    matrix = torch.arange(-128, 128, dtype=torch.int8).reshape(8, 32).repeat(4, 1)
    try:
        product = int8_product(matrix, matrix)
        works = bool(product.dtype == torch.int32 and torch.equal(product, matrix.int() @ matrix.int()))
    except (AttributeError, TypeError, RuntimeError):
        works = False
    if not works:
        logger.warning("torch %s cannot multiply in int8, so the model runs in the slower fp32.", torch.__version__)
    return works
