"""Named tensors in a safetensors file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._core import Device
from ._errors import ArgumentError, type_name
from ._tensor import Operand, Tensor
from ._values import tensor_from


def _texts(items: Iterable[object], role: str) -> list[str]:
    texts = []
    for item in items:
        if not isinstance(item, str):
            raise ArgumentError(f"{role} must be a str, got the {type_name(item)} {item!r}")
        if not item.isascii() and item.encode(errors="replace").decode() != item:
            raise ArgumentError(f"{role} must fit UTF-8, and {item!r} does not")
        texts.append(item)
    return texts


def _mapping(given: object, role: str) -> Mapping[object, object]:
    if not isinstance(given, Mapping):
        raise ArgumentError(f"save_safetensors: `{role}` must be a dict, got {type_name(given)}")
    return given


def _detached(value: Any) -> object:
    """A file keeps no gradient, so PyTorch's parameters lose nothing."""
    return (
        value.detach() if not isinstance(value, Tensor) and getattr(value, "requires_grad", False) else value
    )


def save_safetensors(
    tensors: Mapping[str, Operand], path: str | os.PathLike[str], metadata: Mapping[str, str] | None = None
) -> None:
    """Writes the elements of dense tensors or arrays. If it fails, an earlier file at `path` is whole."""
    named, notes = _mapping(tensors, "tensors"), _mapping({} if metadata is None else metadata, "metadata")
    names = _texts(named, "save_safetensors: a tensor's name")
    values = [tensor_from(_detached(named[name]), f"save_safetensors: {name!r}") for name in names]
    keys = _texts(notes, "save_safetensors: a key of the metadata")
    texts = _texts(notes.values(), "save_safetensors: a value of the metadata")
    _core.save_safetensors(dict(zip(names, values, strict=True)), path, dict(zip(keys, texts, strict=True)))


def load_safetensors(
    path: str | os.PathLike[str], device: Device | str = "cpu", *, names: Iterable[str] | None = None
) -> dict[str, Tensor]:
    """The file's tensors, or those of `names`, sorted by name. With "meta" it reads only the header."""
    wanted = None
    if names is not None:
        wanted = _texts([names] if isinstance(names, str) else names, "load_safetensors: a tensor's name")
    return _core.load_safetensors(path, Device(str(device)), wanted)
