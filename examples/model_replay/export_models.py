"""Exports ResNet-18 and DistilGPT2, each to a folder that `replay` reads."""

import argparse
from pathlib import Path
from typing import Any

import timm
import transformers

import opyard
import opyard.torch
import torch

PROMPT = "When the first trains came to the valley, the people who lived there began to"


class LanguageModel(torch.nn.Module):  # type: ignore[misc]
    """Takes and returns the attention cache as plain tensors, which is all that a graph can."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Any, position: Any = None, *cache: Any) -> tuple[Any, ...]:
        layers = transformers.DynamicCache(config=self.model.config)
        for index in range(len(cache) // 2):
            layers.update(cache[2 * index], cache[2 * index + 1], index)
        logits = self.model(tokens, layers, position_ids=position).logits
        return logits, *(part for layer in layers.layers for part in (layer.keys, layer.values))


def resnet18() -> tuple[Any, Any]:
    image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), image


def distilgpt2() -> tuple[Any, Any]:
    tokens = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")(PROMPT).input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    return model.eval(), torch.tensor([tokens])


def greedy(model: Any, prompt: Any) -> Any:
    """The next 20 tokens."""
    text = model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=20, do_sample=False)
    return text[0, prompt.shape[1] :]


def save_tensors(path: Path, *tensors: Any) -> None:
    """As a graph with no inputs and no calls."""
    ours = [opyard.from_dlpack(tensor) for tensor in tensors]
    opyard.trace(lambda: ours, []).save(path)


@torch.no_grad()  # type: ignore[untyped-decorator]
def export_classifier(folder: Path, model: Any, image: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    opyard.torch.export(model, (image,)).save(folder / "model.json")
    save_tensors(folder / "sample.json", image, model(image))


@torch.no_grad()  # type: ignore[untyped-decorator]
def export_language_model(folder: Path, model: Any, prompt: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    plain = LanguageModel(model)
    logits, *cache = plain(prompt)
    opyard.torch.export(plain, (prompt,)).save(folder / "model.json")
    # Given its position, a step reads no size that grows with the cache.
    step = opyard.torch.export(plain, (torch.tensor([[0]]), torch.tensor([[prompt.shape[1]]]), *cache))
    step.with_any_sizes().save(folder / "step.json")
    save_tensors(folder / "sample.json", prompt, logits, greedy(model, prompt))


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("folder", type=Path)
    root = cli.parse_args().folder
    export_classifier(root / "resnet18", *resnet18())
    export_language_model(root / "distilgpt2", *distilgpt2())
