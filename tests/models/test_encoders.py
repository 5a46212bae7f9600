import importlib.util
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from streams import Run, demo_posts, encoder, in_order, posts, texts
from tingchao.errors import InputError
from tingchao.models import encoders
from tingchao.models.encoders import STATIC_MODEL, StaticEncoder, load_encoder
from tingchao.models.minilm import MiniLm
from tingchao.models.pieces import Pieces
from tingchao.models.whitening import Whitening

pytestmark = pytest.mark.slow

needs_transformers = pytest.mark.skipif(
    not importlib.util.find_spec("sentence_transformers") and not os.environ.get("CI"),
    reason="needs the transformers extra",
)
WITH_VECTORS = ["static", pytest.param(STATIC_MODEL, marks=needs_transformers)]
ROUNDING = 0.15
TEXTS = ["暴雨导致地铁停运", "大雨让地铁停止运营", "这家奶茶店的珍珠很好吃", "", "😀", "长" * 5000]


@pytest.mark.parametrize("name", ["none", *WITH_VECTORS])
def test_each_text_gets_a_unit_or_zero_row_whatever_its_batch(name):
    together = encoder(name).encode(TEXTS)
    assert together.dtype == np.float32
    assert set(np.linalg.norm(together, axis=1).round(3)) <= {0, 1}
    alone = np.vstack([encoder(name).encode([text]) for text in TEXTS])
    assert np.linalg.norm(together - alone, axis=1).max() < (ROUNDING if name == STATIC_MODEL else 1e-4)


@needs_transformers
@pytest.mark.parametrize("numbers", ["fp32", "bf16", "int8"])
def test_narrow_numbers_give_the_stock_models_vectors(numbers, monkeypatch):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr("tingchao.models.transformer.precision._native_precision", lambda device: numbers)
    sample = [*TEXTS, *texts("milk_tea", 10), TEXTS[0]]
    stock = SentenceTransformer(STATIC_MODEL).encode(sample, normalize_embeddings=True)
    error = np.linalg.norm(load_encoder(STATIC_MODEL).encode(sample) - stock, axis=1).max()
    assert error < 1e-4 if numbers == "fp32" else 1e-4 < error < ROUNDING


@needs_transformers
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_int8_layers_match_torchs_on_a_padded_batch_of_another_shape(attention):
    import torch
    from transformers import BertConfig, BertModel

    from tingchao.models.transformer.int8_bert import Int8Encoder

    torch.manual_seed(0)
    shape = {"hidden_size": 128, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 512}
    bert = BertModel(BertConfig(vocab_size=99, initializer_range=0.08, attn_implementation=attention, **shape)).eval()
    tokens, mask = torch.randint(99, (5, 512)), torch.arange(512) < torch.tensor([[512], [400], [37], [2], [1]])
    with torch.no_grad():
        stock = bert(tokens, mask.long()).last_hidden_state[mask]
        bert.encoder = Int8Encoder(bert.encoder.layer, bert.config)
        narrowed = bert(tokens, mask.long()).last_hidden_state[mask]
    assert 0.995 < torch.cosine_similarity(stock, narrowed).min() < 1


@needs_transformers
@pytest.mark.parametrize("fault", ["missing", "other arguments", "other type", "other values"])
def test_without_torchs_int8_product_the_model_runs_as_stock(fault, monkeypatch, caplog):
    import torch
    from sentence_transformers import SentenceTransformer

    changed = {
        "other arguments": lambda left, right, scale: None,
        "other type": lambda left, right: left.float() @ right.float(),
        "other values": lambda left, right: (left.int() @ right.int()).clamp(-(2**15), 2**15),
    }
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_vnni": True}, raising=False)
    if fault == "missing":
        monkeypatch.delattr(torch, "_int_mm")
    else:
        monkeypatch.setattr(torch, "_int_mm", changed[fault])
    loaded = load_encoder(STATIC_MODEL)
    assert loaded.precision == "fp32"
    assert "cannot multiply in int8" in caplog.text
    stock = SentenceTransformer(STATIC_MODEL).encode(TEXTS[:3], normalize_embeddings=True)
    np.testing.assert_allclose(loaded.encode(TEXTS[:3]), stock, atol=1e-4)


@needs_transformers
@pytest.mark.parametrize(
    ("calls", "numbers"),
    [
        ({"get_capabilities": {"amx_tile": True, "avx512_vnni": True}}, "bf16"),
        ({"get_capabilities": {"amx_tile": False, "avx512_vnni": True}}, "int8"),
        ({"get_capabilities": {"neon": True}}, "fp32"),
        ({"_is_amx_tile_supported": True, "_is_vnni_supported": True}, "bf16"),
        ({"_is_amx_tile_supported": False, "_is_vnni_supported": True}, "int8"),
        ({}, "fp32"),
    ],
)
def test_numbers_follow_what_torch_tells_of_the_cpu(calls, numbers, monkeypatch):
    import torch

    from tingchao.models.transformer import precision

    monkeypatch.setattr(precision, "has_int8_product", lambda: True)  # the real CPU may be any
    for name in ("get_capabilities", "_is_amx_tile_supported", "_is_vnni_supported"):
        monkeypatch.delattr(torch.cpu, name, raising=False)
    for name, answer in calls.items():
        monkeypatch.setattr(torch.cpu, name, lambda answer=answer: answer, raising=False)
    assert precision._native_precision("cpu") == numbers


@needs_transformers
def test_installed_torch_multiplies_in_int8():
    """An upgrade of torch that would lose the speed fails here."""
    from tingchao.models.transformer.torch_private import cpu_has, has_int8_product

    if not cpu_has("avx512_vnni"):
        pytest.skip("needs a CPU with VNNI")
    assert has_int8_product()


def test_pieces_are_those_of_the_tokenizers_library():
    file = Path(hf_hub_download(STATIC_MODEL, "tokenizer.json"))
    library, pieces = Tokenizer.from_file(str(file)), Pieces(json.loads(file.read_bytes())["model"]["vocab"])
    library.no_truncation()
    sample = [*TEXTS[:5], "ＡＢＣ１２３， iPhone17  发布了！\n第二行", *(post.text for post in demo_posts()[::10])]
    found, ends = pieces.cut(sample)
    for text, ours in zip(sample, np.split(found, ends[1:-1]), strict=True):
        theirs = library.encode(text, add_special_tokens=False).ids
        assert sorted(ours) == sorted(piece for piece in theirs if piece != library.token_to_id("<unk>")), text


@pytest.mark.parametrize("name", WITH_VECTORS)
def test_paraphrases_are_closer_than_strangers(name):
    rain, paraphrase, tea = encoder(name).encode(TEXTS[:3])
    assert rain @ paraphrase > rain @ tea + 0.2


def test_whitening_removes_what_unrelated_posts_share():
    raw = encoder("static").encode(texts(None, 1000))
    white = Whitening.fit(raw[:800]).apply(raw[800:])
    assert abs((white[:100] * white[100:]).sum(axis=1).mean()) < 0.02 < (raw[800:900] * raw[900:]).sum(axis=1).mean()


def test_static_model_loads_from_a_folder(tmp_path):
    shutil.copy(hf_hub_download(STATIC_MODEL, "tokenizer.json"), tmp_path)
    with pytest.raises(InputError, match=r"model\.safetensors"):
        load_encoder("static", tmp_path)
    (tmp_path / "model.safetensors").symlink_to(hf_hub_download(STATIC_MODEL, StaticEncoder.FILES[1]))
    np.testing.assert_array_equal(load_encoder("static", tmp_path).encode(TEXTS), encoder("static").encode(TEXTS))


@needs_transformers
def test_acge_preset_cuts_then_normalises(monkeypatch):
    """ACGE's own loading code, with MiniLM's weights in the place of its own."""
    monkeypatch.setattr(encoders, "ACGE_MODEL", STATIC_MODEL)
    monkeypatch.setattr(encoders, "ACGE_DIMENSIONS", 256)
    leading = encoder(STATIC_MODEL).encode(TEXTS[:3])[:, :256]
    expected = leading / np.linalg.norm(leading, axis=1, keepdims=True)
    np.testing.assert_allclose(load_encoder("acge").encode(TEXTS[:3]), expected, atol=1e-4)
    assert load_encoder("acge", dimensions=64).encode(TEXTS[:1]).shape == (1, 64)


@needs_transformers
def test_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no sentence-transformers model"):
        load_encoder("acge", tmp_path)


@needs_transformers
def test_tracker_finds_stories_with_a_transformer():
    flood, tea = posts(texts("metro_flood", 80), every=3), posts(texts("milk_tea", 80), every=3)
    run = Run(in_order(flood, tea, posts(texts(None, 120), every=2)), encoder_name=STATIC_MODEL)
    assert run.main_topic(flood) != run.main_topic(tea)


@needs_transformers
def test_minilm_in_numpy_gives_the_stock_models_vectors():
    from sentence_transformers import SentenceTransformer

    sample = ["暴雨导致地铁停运", "自然灾害", "茶小屿 Model Y 涨价了"]
    stock = SentenceTransformer(STATIC_MODEL).encode(sample, normalize_embeddings=True)
    assert np.abs(MiniLm(encoder("static")).encode(sample) - stock).max() < 1e-4
