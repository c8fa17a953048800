"""opyard's error classes. Each but OutOfMemoryError stands for the C++ class of its name."""

import builtins


class Error(RuntimeError):
    """The base of everything that opyard raises."""


class SchemaError(Error, ValueError):
    """A schema that does not parse. `column` counts characters, from 1."""

    def __init__(self, message: str, column: int = 0) -> None:
        super().__init__(message)
        self.column = column


class RegistrationError(Error):
    """A registration that was refused. The registry is as it was before."""


class LookupError(Error, builtins.LookupError):
    """An operator, key or device that does not exist, or no longer does."""


class ArgumentError(Error, TypeError, ValueError):
    """Arguments that do not fit what they were given to."""


class DispatchError(Error):
    """A call with no kernel to run, one nested too deeply, or one whose kernel broke its schema."""


class PluginError(Error):
    """A plugin that did not load. The registry is as it was before."""


class GradientError(Error):
    """A gradient that would be wrong, or a call that would make one so."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation that failed, on any device. In C++ it is an Error or a std::bad_alloc."""


def type_name(value: object) -> str:
    """With its package, which tells PyTorch's Tensor from opyard's."""
    kind = type(value)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}".removeprefix("builtins.")


def describe(error: BaseException) -> bytes:
    """The message that C++ code sees of an exception from a Python kernel."""
    try:
        text = str(error)
    except Exception:
        text = "its message cannot be printed"
    if not isinstance(error, Error):
        text = f"{type(error).__name__}: {text}"
    return text.encode(errors="backslashreplace")
