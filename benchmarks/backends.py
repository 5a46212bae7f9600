"""sentence-transformers' ONNX or OpenVINO back end beside our int8 and stock torch, with MiniLM, on one thread.

python benchmarks/backends.py onnx WEIBO/tune
python benchmarks/backends.py openvino WEIBO/tune
python benchmarks/backends.py openvino WEIBO/tune --f1 'OpenVINO, static int8 and bf16' 'Ours, int8'

Each back end needs an environment of its own: see docs/benchmarks.md.
"""

import argparse
import os
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace

# The libraries read these when they are imported. Both back ends report to their makers unless told not to.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

import numpy as np
from sentence_transformers import SentenceTransformer

from measure import print_table
from scoring import Stream
from study_embeddings import CACHE
from tingchao.ingest.files import read_file
from tingchao.models.encoders import STATIC_MODEL, load_encoder
from transformer import print_f1

POSTS, CALIBRATION_POSTS, ROUNDS = 200, 64, 3
BATCH_SIZES = (1, 4, 16)
OURS = "Ours, int8"


def onnx_models(folder, _calibration):
    import onnxruntime
    from sentence_transformers import export_dynamic_quantized_onnx_model, export_optimized_onnx_model

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1

    def load(name):
        settings = {"file_name": f"onnx/{name}.onnx", "session_options": options, "provider": "CPUExecutionProvider"}
        return SentenceTransformer(str(folder), backend="onnx", model_kwargs=settings)

    if not (folder / "onnx/model_int8.onnx").exists():
        SentenceTransformer(STATIC_MODEL, backend="onnx", model_kwargs={"export": True}).save(str(folder))
        export_optimized_onnx_model(load("model"), "O3", str(folder))
        export_dynamic_quantized_onnx_model(load("model"), "avx512_vnni", str(folder), file_suffix="int8")
    return {"ONNX, fp32": partial(load, "model_O3"), "ONNX, int8": partial(load, "model_int8")}


def openvino_models(folder, calibration):
    import nncf
    import openvino
    import torch

    def load(name, precision, **more):
        config = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False, "INFERENCE_PRECISION_HINT": precision}
        settings = {"file_name": f"openvino/openvino_{name}.xml", "ov_config": config | more}
        return SentenceTransformer(str(folder), backend="openvino", model_kwargs=settings)

    def graph():
        return openvino.Core().read_model(folder / "openvino/openvino_model.xml")

    def save(model, name):
        openvino.save_model(model, folder / f"openvino/openvino_{name}.xml", compress_to_fp16=False)

    if not (folder / "openvino/openvino_static.xml").exists():
        torch.jit.trace = torch.jit._trace.trace  # the exporter calls it, and torch 2.16 lacks the public name
        model = SentenceTransformer(STATIC_MODEL, backend="openvino", model_kwargs={"export": True})
        model.save(str(folder))
        save(nncf.compress_weights(graph(), mode=nncf.CompressWeightsMode.INT8_SYM), "dynamic")
        # The library's own helper calibrates on padded English, so NNCF is given posts instead.
        tokens = partial(model.tokenizer, truncation=True, return_token_type_ids=True, return_tensors="np")
        posts = nncf.Dataset([dict(tokens(text)) for text in calibration])
        save(
            nncf.quantize(graph(), posts, model_type=nncf.ModelType.TRANSFORMER, subset_size=len(calibration)), "static"
        )
    return {
        "OpenVINO, fp32": partial(load, "model", "f32"),
        "OpenVINO, bf16": partial(load, "model", "bf16"),
        "OpenVINO, dynamic int8": partial(load, "dynamic", "f32", DYNAMIC_QUANTIZATION_GROUP_SIZE=128),
        "OpenVINO, static int8": partial(load, "static", "f32"),
        "OpenVINO, static int8 and bf16": partial(load, "static", "bf16"),
    }


BACKENDS = {"onnx": onnx_models, "openvino": openvino_models}


def timed(encode, texts):
    """The vectors, and posts for each second of CPU time, which other programs disturb less than the clock's."""
    started = time.process_time()
    vectors = encode(texts)
    return vectors, len(texts) / (time.process_time() - started)


def at_best_batch_size(model, texts):
    encoders = [partial(model.encode, batch_size=size, normalize_embeddings=True) for size in BATCH_SIZES]
    middling = sorted(texts, key=len)[len(texts) // 2 :][: 2 * max(BATCH_SIZES)]
    model.encode(texts[:2])
    return max(encoders, key=lambda encode: timed(encode, middling)[1])


def our_encoder():
    encoder = load_encoder(STATIC_MODEL)
    if encoder.precision != "int8":
        sys.exit(f"This machine runs the model in {encoder.precision}. The int8 path needs a CPU with VNNI and no AMX.")
    return encoder


def compare_speed(models, texts):
    stock = partial(SentenceTransformer(STATIC_MODEL).encode, batch_size=8, normalize_embeddings=True)
    encoders = {"Stock": stock, OURS: our_encoder().encode}
    encoders |= {name: at_best_batch_size(load(), texts) for name, load in models.items()}
    vectors, rates = {}, {name: [] for name in encoders}
    for _ in range(ROUNDS):
        for name, encode in encoders.items():
            encode(texts[:4])
            vectors[name], rate = timed(encode, texts)
            rates[name].append(rate)
            print(f"{name}: {rate:.0f}", file=sys.stderr)
    rows = []
    for name, encode in encoders.items():
        batch = encode.keywords["batch_size"] if isinstance(encode, partial) else ""
        shares, cosines = np.divide(rates[name], rates[OURS]), (vectors[name] * vectors["Stock"]).sum(axis=1)
        share = f"{median(shares):.2f} ({min(shares):.2f}–{max(shares):.2f})"
        rows.append([name, batch, f"{median(rates[name]):.0f}", share, f"{cosines.mean():.4f} ({cosines.min():.4f})"])
    print_table(["", "Batch", "Posts per CPU second", "Share of ours (range)", "Cosine to stock (least)"], rows)


def compare_f1(models, names, stream, texts):
    def encoder(name):
        if name == OURS:
            return our_encoder()
        return SimpleNamespace(encode=at_best_batch_size(models[name](), texts))

    print_f1(Stream(stream), {name: encoder(name) for name in names})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("backend", choices=BACKENDS)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--f1", nargs="+", metavar="ROW", help="track 10,000 untagged posts with these rows' vectors")
    parser.add_argument("--cache", type=Path, default=CACHE)
    arguments = parser.parse_args()
    texts = list(dict.fromkeys(post.text for post in read_file(str(arguments.stream / "posts.jsonl.gz"))))
    drawn = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))]
    models = BACKENDS[arguments.backend](arguments.cache / arguments.backend, drawn[-CALIBRATION_POSTS:])
    if arguments.f1:
        return compare_f1(models, arguments.f1, arguments.stream, drawn[:POSTS])
    return compare_speed(models, drawn[:POSTS])


if __name__ == "__main__":
    main()
