"""The models that models.py times, and their export for opyard and for ONNX Runtime."""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

import torch

sys.path.append(str(Path(__file__).parents[1] / "examples" / "model_replay"))
example = importlib.import_module("export_models")

Model = tuple[Any, dict[str, Any]]
"""A module, and its inputs in order."""


class FirstOutput(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Any) -> Any:
        return self.model(*inputs)[0]


def images(count: int = 1) -> Any:
    return torch.randn(count, 3, 224, 224, generator=torch.Generator().manual_seed(0))


def classifier(name: str) -> Model:
    model = example.transformers.AutoModelForImageClassification.from_pretrained(name)
    return FirstOutput(model).eval(), {"input": images()}


def resnet18() -> Model:
    model, image = example.resnet18()
    return model, {"input": image}


@torch.no_grad()  # type: ignore[untyped-decorator]
def mobilenetv3() -> Model:
    """With seeded weights, and the batch-norm statistics of a few images."""
    torch.manual_seed(0)
    model = importlib.import_module("timm").create_model("mobilenetv3_large_100")
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = None
            module.weight.uniform_(0.5, 1.5)
            module.bias.normal_(0, 0.2)
    model.train()(images(4))
    return model.eval(), {"input": images()}


def minilm() -> Model:
    model = example.transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    tokens = torch.randint(1000, 20000, (1, 128), generator=torch.Generator().manual_seed(0))
    return FirstOutput(model).eval(), {"input": tokens, "mask": torch.ones_like(tokens)}


def language_model(name: str, dtype: Any) -> Model:
    model, prompt = example.language_model(name, dtype)
    return example.LanguageModel(model), {"input": prompt}


MODELS: dict[str, Callable[[], Model]] = {
    "resnet50": lambda: classifier("microsoft/resnet-50"),
    "mobilenetv3": mobilenetv3,
    "minilm": minilm,
    "vit": lambda: classifier("google/vit-base-patch16-224"),
    "resnet18": resnet18,
    "distilgpt2": lambda: language_model("distilgpt2", torch.float32),
    "smollm2_bfloat16": lambda: language_model("smollm2", torch.bfloat16),
}


@functools.lru_cache(maxsize=1)
def load(name: str) -> Model:
    model, inputs = MODELS[name]()
    # As they are mapped from the file, the weights are not aligned, which would slow PyTorch down.
    for weight in model.parameters():
        weight.data = weight.data.clone()
    return model, inputs


@torch.no_grad()  # type: ignore[untyped-decorator]
def exported(name: str, root: Path) -> Path:
    """The folder with the model's .pt2 and a sample, which it writes unless they are there."""
    folder = root / name
    if (folder / "sample.safetensors").exists():
        return folder
    model, inputs = load(name)
    if isinstance(model, example.LanguageModel):
        example.export_language_model(folder, model.model, inputs["input"])
    else:
        folder.mkdir(parents=True, exist_ok=True)
        torch.export.save(torch.export.export(model, tuple(inputs.values())), folder / "model.pt2")
        save_file(inputs | {"logits": model(*inputs.values())}, folder / "sample.safetensors")
    return folder


def exported_to_onnx(name: str, root: Path) -> Path:
    """Likewise the same program for ONNX Runtime, by PyTorch's exporter with its default optimisations."""
    path: Path = exported(name, root) / "model.onnx"
    if not path.exists():
        program = torch.export.load(path.with_suffix(".pt2"))
        torch.onnx.export(program, verbose=False).save(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path
