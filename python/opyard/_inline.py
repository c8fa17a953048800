"""Plugins from the text of their source."""

import os
from collections.abc import Iterable

from . import _core
from ._errors import ArgumentError, type_name


def _words(flags: str | Iterable[str | os.PathLike[str]]) -> list[str]:
    if isinstance(flags, str):
        import shlex

        try:
            return shlex.split(flags)
        except ValueError as error:
            raise ArgumentError(f"'flags' cannot be split into words: {error}") from None
    words = list(flags) if isinstance(flags, Iterable) else [flags]
    for word in words:
        if not isinstance(word, str | os.PathLike):
            raise ArgumentError(f"a flag is a str, such as '-DTILE=8', and a {type_name(word)} is none")
    return [os.fspath(word) for word in words]


def load_inline(
    source: str,
    *,
    name: str | None = None,
    language: str | None = None,
    flags: str | Iterable[str | os.PathLike[str]] = (),
) -> _core.Plugin:
    """Compiles the text of a plugin, or takes it from the cache, and loads it.

    It replaces the source that was loaded under the same `name`. With no name, it replaces an earlier one
    that defines the same operator or, if they define none, has a kernel for the same operator and key. If it
    does not compile or load, this raises PluginError, and the earlier one goes on serving.

    `language` is "c++" (the default), "c" or "cuda". `flags` are for the compiler: a list, or one str of
    several.
    """
    for role, text in ("source", source), ("name", name or ""), ("language", language or ""):
        if not isinstance(text, str):
            advice = ". For a file, use load_plugin." if role == "source" else ""
            raise ArgumentError(f"'{role}' must be a str, but it is a {type_name(text)}{advice}")
    return _core.load_inline(source, name or "", language or "", _words(flags))
