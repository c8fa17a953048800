"""Exports ResNet-18, DistilGPT2 and SmolLM2, each to a folder that `replay` reads. It needs no opyard."""

import argparse
import itertools
import json
import sys
import unicodedata
from pathlib import Path
from typing import Any

import transformers
from safetensors.torch import save_file

import torch

PROMPT = "When the first trains came to the valley, the people who lived there began to"
LANGUAGE_MODELS = {"distilgpt2": "distilbert/distilgpt2", "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct"}


class LanguageModel(torch.nn.Module):  # type: ignore[misc]
    """Gives the logits of the next token. It takes and returns the attention cache as plain tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Any, cache: list[Any]) -> list[Any]:
        layers = transformers.DynamicCache(config=self.model.config)
        for index in range(len(cache) // 2):
            layers.update(cache[2 * index], cache[2 * index + 1], index)
        logits = self.model(tokens, cache=layers, logits_to_keep=1).logits
        return [logits, *(part for layer in layers.layers for part in (layer.keys, layer.values))]


def resnet18() -> tuple[Any, Any]:
    import timm

    image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), image


def language_model(name: str, dtype: Any = torch.float32) -> tuple[Any, Any]:
    tokens = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODELS[name])(PROMPT).input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODELS[name], dtype=dtype)
    return model.eval(), torch.tensor([tokens])


def greedy(model: Any, prompt: Any) -> Any:
    """The next 20 tokens."""
    mask = torch.ones_like(prompt)
    text = model.generate(prompt, attention_mask=mask, max_new_tokens=20, do_sample=False, eos_token_id=None)
    return text[0, prompt.shape[1] :]


@torch.no_grad()  # type: ignore[untyped-decorator]
def export_classifier(folder: Path, model: Any, image: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(model, (image,)), folder / "model.pt2")
    save_file({"input": image, "logits": model(image)}, folder / "sample.safetensors")


@torch.no_grad()  # type: ignore[untyped-decorator]
def export_language_model(folder: Path, model: Any, prompt: Any) -> None:
    """One graph serves the prompt and each later token, since both lengths are dynamic."""
    folder.mkdir(parents=True, exist_ok=True)
    plain = LanguageModel(model)
    logits, *cache = plain(prompt, [])
    shapes = {1: torch.export.Dim.DYNAMIC}, [{2: torch.export.Dim("past")}] * len(cache)
    example = prompt[:, :3].clone(), [part.contiguous() for part in cache]
    torch.export.save(torch.export.export(plain, example, dynamic_shapes=shapes), folder / "model.pt2")
    sample = {"input": prompt, "logits": logits, "tokens": greedy(model, prompt).clone()}
    save_file(sample, folder / "sample.safetensors")


def export_tokenizer(folder: Path, tokenizer: Any) -> None:
    """SmolLM2's byte-pair encoding, as the tables that tokenizer.h reads."""
    encoding = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
    ids = encoding["vocab"]
    # In the vocabulary, a byte that is no visible character is written as one from 256 on.
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    hidden = [byte for byte in range(256) if byte not in visible]
    byte_of = {chr(byte): byte for byte in visible} | {chr(256 + i): byte for i, byte in enumerate(hidden)}
    texts = [bytes(byte_of[letter] for letter in token) for token in sorted(ids, key=ids.get)]

    def kind(letter: str) -> str:
        is_space = letter.isspace() and letter not in "\x1c\x1d\x1e\x1f"
        return " " if is_space else unicodedata.category(letter)[0]

    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": "\0"}], add_generation_prompt=True, tokenize=False
    )
    before, after = (tokenizer(part).input_ids for part in chat.split("\0"))
    kinds = "".join(kind(chr(code)) for code in range(sys.maxunicode + 1))
    tables = {
        "texts": torch.frombuffer(bytearray(b"".join(texts)), dtype=torch.uint8),
        "starts": torch.tensor([0, *itertools.accumulate(map(len, texts))]),
        "merges": torch.tensor([[ids[a], ids[b], ids[a + b]] for a, b in encoding["merges"]]),
        "kinds": torch.frombuffer(bytearray(kinds.encode()), dtype=torch.uint8),
        "before": torch.tensor(before),
        "after": torch.tensor(after),
        "stop": torch.tensor([tokenizer.eos_token_id]),
    }
    save_file(tables, folder / "tokenizer.safetensors")


def main() -> None:
    everything = ["resnet18", *LANGUAGE_MODELS]
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path)
    cli.add_argument("--only", nargs="+", choices=everything, default=everything)
    options = cli.parse_args()
    for name in options.only:
        if name == "resnet18":
            export_classifier(options.folder / name, *resnet18())
        else:
            export_language_model(options.folder / name, *language_model(name))
        if name == "smollm2":
            export_tokenizer(
                options.folder / name, transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODELS[name])
            )


if __name__ == "__main__":
    main()
