"""`opyard.ops.aten.add`: operators as attributes."""

from typing import Any

from . import _core, _errors


def name_of(op: object) -> str:
    if not isinstance(op, str | _core.Operator):
        raise _errors.ArgumentError(f"expected an Operator or its name, and got a {_errors.type_name(op)}")
    return op if isinstance(op, str) else op.name


def call(op: str | _core.Operator | None = None, /, *args: object, **kwargs: object) -> Any:
    """Calls an operator, which may be given by its name: "aten::add", or "aten::add.Tensor" for just that."""
    return _core.call(name_of(op), *args, **kwargs)


class Namespace:
    """The operators of one namespace, with all their overloads."""

    def __init__(self, name: str) -> None:
        self.__prefix = f"{name}::"

    def __getattr__(self, name: str) -> _core.Operator:
        if name == "_Namespace__prefix":  # `copy` makes one without __init__.
            raise AttributeError(name)
        try:
            found = _core.find_operator(self.__prefix + name)
        except _errors.LookupError as error:
            raise AttributeError(str(error)) from None
        setattr(self, name, found)
        return found

    def __dir__(self) -> list[str]:
        own = (name for name in _core.take_snapshot().operators if name.startswith(self.__prefix))
        return sorted({name.removeprefix(self.__prefix).partition(".")[0] for name in own})

    def __repr__(self) -> str:
        return f"<operators {self.__prefix}*>"


class Namespaces:
    """Every namespace. One may be named before a plugin fills it."""

    def __getattr__(self, name: str) -> Namespace:
        if name.startswith("__") or (name.startswith("_") and name.endswith("_")):
            raise AttributeError(name)  # Python or IPython is asking for a hook.
        found = Namespace(name)
        setattr(self, name, found)
        return found

    def __dir__(self) -> list[str]:
        return sorted({name.partition("::")[0] for name in _core.take_snapshot().operators})


ops = Namespaces()
aten = ops.aten
