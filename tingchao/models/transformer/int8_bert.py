"""BERT's layers in int8, without padding, with a core for each few texts.

Each token has its own scale. With one for a whole batch, as torch and ONNX Runtime have it, outliers drown the rest.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions

from tingchao.models.transformer import int8_rows
from tingchao.models.transformer.int8_rows import Products, Rows
from tingchao.models.transformer.torch_private import int8_product

_TOKENS_AT_ONCE = 384  # so few stay in a core's cache
_LAID_OUT_AS_BERT = ("BertModel", "RobertaModel", "XLMRobertaModel")


def is_plain_bert(module: Any) -> bool:
    if type(module).__name__ not in _LAID_OUT_AS_BERT:
        return False
    config = module.config
    has_extras = config.is_decoder or config.output_hidden_states
    return bool(module.dtype == torch.float32 and config.hidden_act == "gelu" and not has_extras)


class Int8Encoder(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layers: Any, config: Any) -> None:
        super().__init__()
        self._layers = [_Layer(layer, config.num_attention_heads) for layer in layers]
        self._cores = ThreadPoolExecutor(torch.get_num_threads(), "int8", torch.set_num_threads, (1,))

    def forward(self, hidden_states: Any, attention_mask: Any = None, **_: object) -> Any:
        is_token = torch.ones(hidden_states.shape[:2], dtype=torch.bool)
        if attention_mask is not None:  # true or zero where a token may be looked at
            mask = attention_mask[:, 0, 0]
            is_token = mask if mask.dtype == torch.bool else mask == 0
        tokens, ends = hidden_states[is_token].detach(), np.cumsum([0, *is_token.sum(1).tolist()])
        cuts = sorted({*ends.searchsorted(range(0, ends[-1], _TOKENS_AT_ONCE)).tolist(), len(ends) - 1})
        groups = [ends[first : last + 1] for first, last in pairwise(cuts)]
        list(self._cores.map(lambda own: self._encode(tokens.numpy()[own[0] : own[-1]], own - own[0]), groups))
        encoded = torch.zeros_like(hidden_states)
        encoded[is_token] = tokens
        return BaseModelOutputWithPastAndCrossAttentions(encoded)

    def _encode(self, tokens: np.ndarray, ends: np.ndarray) -> None:
        rows = int8_rows.quantised(tokens)
        for layer in self._layers:
            rows = layer.apply(tokens, rows, ends)


class _Linear:
    def __init__(self, *linears: Any) -> None:
        """Several that take the same input become one."""
        weights, self._scales = int8_rows.quantised(np.vstack([_values(linear.weight) for linear in linears]))
        self._weights = torch.from_numpy(weights).T.contiguous()
        self._bias = np.concatenate([_values(linear.bias) for linear in linears])

    def __call__(self, rows: Rows) -> Products:
        return int8_product(torch.from_numpy(rows[0]), self._weights).numpy(), rows[1], self._scales, self._bias


class _Layer:
    def __init__(self, layer: Any, heads: int) -> None:
        attention, outputs = layer.attention.self, (layer.attention.output, layer.output)
        self._heads, self._ask = heads, _Linear(attention.query, attention.key, attention.value)
        self._widen = _Linear(layer.intermediate.dense)
        self._mix, self._narrow = (_Linear(output.dense) for output in outputs)
        norms = (output.LayerNorm for output in outputs)
        self._first_norm, self._last_norm = ((_values(norm.weight), _values(norm.bias), norm.eps) for norm in norms)

    def apply(self, tokens: np.ndarray, rows: Rows, ends: np.ndarray) -> Rows:
        """Changes `tokens` in place. `rows` are the same in int8, and so is the result."""
        attended = int8_rows.attended(self._ask(rows), ends, self._heads)
        rows = int8_rows.add_and_normalise(self._mix(int8_rows.quantised(attended)), tokens, *self._first_norm)
        widened = int8_rows.gelu(self._widen(rows))
        return int8_rows.add_and_normalise(self._narrow(widened), tokens, *self._last_norm)


def _values(parameter: Any) -> np.ndarray:
    return np.array(parameter.detach().numpy())
