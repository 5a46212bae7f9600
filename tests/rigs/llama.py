"""A real OpenAI-compatible server: llama.cpp's, running a small model in place of GLM."""

import json
from pathlib import Path

import gguf
import httpx
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import deserialize

from rigs.processes import Process, free_port, is_listening

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "llama-key-58"


class LlamaServer(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/v1"
        weights = _converted(Path(folder, "model.gguf"))
        options = "--host", "127.0.0.1", "--port", self.port, "--ctx-size", 4096, "--parallel", 1, "--api-key", KEY
        super().__init__("llama-server", "--model", weights, *options)

    def start(self):
        super().start()
        self.wait_for(lambda: is_listening(self.port) and httpx.get(f"{self.url}/health", trust_env=False).is_success)
        return self


def _converted(file):
    """The model is published as safetensors, and llama.cpp reads GGUF."""
    names = "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"
    config, tokenizer, chat, weights = (Path(hf_hub_download(MODEL, name)) for name in names)
    config, tokenizer, chat = (json.loads(path.read_bytes()) for path in (config, tokenizer, chat))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])

    renamed = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in deserialize(weights.read_bytes()):
        tensor = (np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)  # from bfloat16
        tensor = tensor.reshape(stored["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs a head's rotary halves row by row
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        writer.add_tensor(renamed.get_name(name, [".weight"]), tensor.astype(np.float16) if tensor.ndim > 1 else tensor)
    for write in (
        writer.write_header_to_file,
        writer.write_kv_data_to_file,
        writer.write_tensors_to_file,
        writer.close,
    ):
        write()
    return file
