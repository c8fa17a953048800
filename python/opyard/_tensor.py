"""The tensor's Python face: arithmetic, methods and conversions, all of them calls of `aten` operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MethodType
from typing import Any, TypeAlias, cast

from . import _arithmetic, _core, _dlpack, _indexing, _pickling
from ._arrays import Array
from ._conversion import converted
from ._core import Device, DType
from ._errors import ArgumentError, Error
from ._ops import aten
from ._values import dtype_from, gradient_list

Operand: TypeAlias = "Tensor | Array"
Binary: TypeAlias = "Callable[[Tensor, Operand | float], Tensor]"
Unary: TypeAlias = "Callable[[Tensor], Tensor]"

# What to write for PyTorch's methods that are no operators.
_INSTEAD = {
    "bool": "to(opyard.bool)",
    "half": "to(opyard.float16)",
    "float": "to(opyard.float32)",
    "double": "to(opyard.float64)",
    "int": "to(opyard.int32)",
    "long": "to(opyard.int64)",
}


def _binary(name: str, **options: str) -> Binary:
    return _arithmetic.binary(name, **options)


def _reflected(overload: str, *, commutes: bool = False, **options: str) -> Binary:
    return _arithmetic.reflected(overload, commutes=commutes, **options)


def _with_reflection(name: str) -> tuple[Binary, Binary]:
    return _binary(name), _reflected(name, commutes=True)


def _unary(name: str) -> Unary:
    op = _core.find_operator(f"aten::{name}")
    return lambda self: op(self)


def _with_sizes(name: str) -> Callable[..., Tensor]:
    """A method that takes its list of ints either as one argument or as several. `view` takes a dtype too."""
    op = _core.find_operator(f"aten::{name}")

    def method(self: Tensor, /, *sizes: int | Sequence[int] | DType, **options: object) -> Any:
        if sizes and not isinstance(sizes[0], (list, tuple, DType)):
            return op(self, list(sizes), **options)
        return op(self, *sizes, **options)

    method.__name__, method.__doc__ = name, op.__doc__
    return method


def _is_method(op: _core.Operator) -> bool:
    firsts = (argument for overload in op.overloads for argument in overload.schema.arguments[:1])
    return any(first.name in ("self", "input") and first.type == "Tensor" for first in firsts)


class _Forwarded:
    """An operator as a method, under which it keeps its docstring."""

    def __init__(self, op: _core.Operator) -> None:
        self.op = op

    def __get__(self, tensor: Tensor | None, owner: type) -> Callable[..., Any]:
        return self.op if tensor is None else MethodType(self.op, tensor)


class Tensor(_core.TensorBase):
    """A strided tensor, from `opyard.tensor`, `opyard.from_dlpack` or an operator.

    Every `aten` operator that takes a tensor first is a method: `x.relu()`, `x.add_(y, alpha=2)`.
    """

    __slots__ = ("__weakref__",)
    __module__ = "opyard"
    __array_priority__ = 1000  # NumPy then leaves `array * x` to us.

    def __getattr__(self, name: str) -> Callable[..., Any]:
        name = name.removeprefix("aten::")  # A pickled method comes back by its operator's name.
        op = None if name.startswith("__") else getattr(aten, name, None)
        if op is None or not _is_method(op):
            advice = f". Use `{_INSTEAD[name]}`." if name in _INSTEAD else f", and aten::{name} is no method"
            raise AttributeError(f"a Tensor has no attribute {name!r}{advice}")
        setattr(Tensor, name, _Forwarded(op))
        return MethodType(op, self)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *(name for name in dir(aten) if _is_method(getattr(aten, name)))})

    __add__, __radd__ = _with_reflection("add")
    __mul__, __rmul__ = _with_reflection("mul")
    __and__, __rand__ = _with_reflection("bitwise_and")
    __or__, __ror__ = _with_reflection("bitwise_or")
    __xor__, __rxor__ = _with_reflection("bitwise_xor")
    __sub__ = _binary("sub")
    __truediv__ = _binary("div")
    __floordiv__ = _binary("div", rounding_mode="floor")
    __mod__ = _binary("remainder")
    __pow__ = _binary("pow")
    __matmul__ = _binary("matmul")

    __rsub__ = _reflected("sub.Tensor")
    __rfloordiv__ = _reflected("div.Tensor_mode", rounding_mode="floor")
    __rmod__ = _reflected("remainder.Tensor")
    __rpow__ = _reflected("pow.Scalar")

    def __rtruediv__(self, other: Array | float) -> Tensor:
        # As in C++ and PyTorch. The number need not fit the tensor's dtype.
        quotient: Tensor = (
            aten.mul(aten.reciprocal(self), other)
            if type(other) in _arithmetic.NUMBERS or _arithmetic.is_number(other)
            else _arithmetic.after_array("div", other, self)
        )
        return quotient

    def __rmatmul__(self, other: Array) -> Tensor:
        product: Tensor = _arithmetic.after_array("matmul", other, self)
        return product

    __iadd__ = _binary("add_")
    __isub__ = _binary("sub_")
    __imul__ = _binary("mul_")
    __itruediv__ = _binary("div_")
    __ifloordiv__ = _binary("div_", rounding_mode="floor")
    __imod__ = _binary("remainder_")
    __ipow__ = _binary("pow_")
    __iand__ = _binary("bitwise_and_")
    __ior__ = _binary("bitwise_or_")
    __ixor__ = _binary("bitwise_xor_")

    __lt__ = _binary("lt")
    __le__ = _binary("le")
    __gt__ = _binary("gt")
    __ge__ = _binary("ge")
    __eq__ = _binary("eq")  # type: ignore[assignment]
    __ne__ = _binary("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__

    __neg__ = _unary("neg")
    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_not")

    view = _with_sizes("view")
    reshape = _with_sizes("reshape")
    expand = _with_sizes("expand")
    permute = _with_sizes("permute")
    repeat = _with_sizes("repeat")
    tile = _with_sizes("tile")
    broadcast_to = _with_sizes("broadcast_to")
    sum_to_size = _with_sizes("sum_to_size")
    resize_ = _with_sizes("resize_")

    def size(self, dim: int | None = None) -> Any:
        """`shape`, or the size of one dimension. A replay of a trace checks what this has read."""
        return tuple(map(self.size, range(self.ndim))) if dim is None else aten.size(self, dim)

    def stride(self, dim: int | None = None) -> Any:
        """`strides`, or the stride of one dimension."""
        return self.strides if dim is None else aten.stride(self, dim)

    @property
    def data(self) -> Tensor:
        """`detach()`. Assigning to it is `set_data`."""
        detached: Tensor = aten.data(self)
        return detached

    @data.setter
    def data(self, new_data: Tensor) -> None:
        aten.set_data(self, new_data)

    @property
    def output_nr(self) -> int:
        """Which result of its recorded call it is."""
        return int(aten.output_nr(self))

    @property
    def _version(self) -> int:
        return _core.storage_version(self)

    @property
    def T(self) -> Tensor:  # noqa: N802
        """A view with the dimensions in reverse."""
        return self.permute(list(reversed(range(self.ndim))))

    @property
    def mT(self) -> Tensor:  # noqa: N802
        """A view with the last two dimensions swapped."""
        return cast(Tensor, aten.mT(self))

    @property
    def mH(self) -> Tensor:  # noqa: N802
        """The conjugate of `mT`."""
        return cast(Tensor, aten.mH(self))

    @property
    def real(self) -> Tensor:
        """A view of the real parts."""
        return cast(Tensor, aten.real(self))

    @property
    def imag(self) -> Tensor:
        """A view of the imaginary parts of a complex tensor."""
        return cast(Tensor, aten.imag(self))

    def to(
        self,
        *where: DType | Device | str,
        dtype: DType | str | None = None,
        device: Device | str | None = None,
    ) -> Tensor:
        """This tensor if it has that dtype and device, and otherwise a copy that has."""
        for given in where:
            item = DType.__members__.get(given, given) if isinstance(given, str) else given
            if isinstance(item, DType) and dtype is None:
                dtype = item
            elif isinstance(item, Device | str) and device is None:
                device = item
            elif not isinstance(item, DType | Device | str):
                raise ArgumentError(f"to takes opyard's dtypes and devices or their names, not {item!r}")
            else:
                raise ArgumentError(f"to takes at most one dtype and one device, and then got {item!r}")
        return converted(self, dtype_from(dtype), device)

    def cpu(self) -> Tensor:
        return self.to("cpu")

    @property
    def requires_grad(self) -> bool:
        """Whether the calls that take it are recorded, so that gradients can flow back to it."""
        return _core.requires_grad(self)

    @requires_grad.setter
    def requires_grad(self, required: bool) -> None:
        _core.set_requires_grad(self, required)

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        self.requires_grad = requires_grad
        return self

    @property
    def grad(self) -> Tensor | None:
        """The sum of the gradients that `backward` has brought to this leaf. None clears it."""
        return _core.grad_of(self)

    @grad.setter
    def grad(self, gradient: Operand | None) -> None:
        _core.set_grad(self, gradient)

    def backward(
        self, gradient: Operand | None = None, *, retain_graph: bool | None = None, create_graph: bool = False
    ) -> None:
        """`opyard.backward` of this tensor."""
        _core.backward([self], gradient_list(gradient), bool(retain_graph), create_graph)

    def item(self) -> Any:
        """The only element, as a bool, an int, a float or a complex."""
        return aten.item(self)

    def _detached_item(self) -> Any:
        """For a truth value, an integer or text, through which no gradient flows."""
        return (self.detach() if self.requires_grad else self).item()

    def __bool__(self) -> bool:
        return bool(self._detached_item())

    def __int__(self) -> int:
        return int(self._detached_item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        # NumPy asks this of an index first, and would take a mask or a vector for a position.
        if self.ndim > 0 or self.dtype is DType.bool:
            raise ArgumentError(
                f"only a 0-dim tensor of integers is an int, not one of {self.dtype.name} and shape "
                f"{self.shape}. Use item()."
            )
        return operator.index(self._detached_item())

    def __format__(self, spec: str) -> str:
        return format(self._detached_item(), spec) if spec and self.ndim == 0 else super().__format__(spec)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise ArgumentError("a tensor of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        rows = range(len(self))
        _core.note_size(self, 0)
        return map(self.__getitem__, rows)

    def __contains__(self, value: Operand | float) -> bool:
        return bool(aten.any(aten.eq(self, value)))

    def __getitem__(self, index: object) -> Tensor:
        selected: Tensor = _indexing.read(self, index)
        return selected

    def __setitem__(self, index: object, value: Operand | complex) -> None:
        _indexing.write(self, index, value)

    def __repr__(self) -> str:
        try:
            text = _core.tensor_text(self)
        except Error:  # Its backend has gone, or cannot give the elements.
            text = f"tensor(<unreadable>, shape={list(self.shape)}, dtype={self.dtype.name}, "
            text += f"device={self.device})"
        if self.dtype is DType.bool:
            text = text.replace("true", "True").replace("false", "False")
        return f"{text[:-1]}, requires_grad=True)" if self.requires_grad else text

    def __reduce__(self) -> _pickling.Recipe:
        return _pickling.recipe(self)

    def __copy__(self) -> Tensor:
        alias: Tensor = _pickling.shallow_copy(self)
        return alias

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        made: Tensor = _pickling.deep_copy(self, memo)
        return made

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.export(self, stream, max_version, dl_device, copy)

    def numpy(self) -> Any:
        """A NumPy array over the same memory."""
        import numpy

        return numpy.from_dlpack(self)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Any:
        array = self.numpy()
        result = array if dtype is None and not copy else array.astype(dtype or array.dtype, copy=bool(copy))
        if copy is False and result is not array:
            raise ValueError(f"an array of {dtype} would be a copy")
        return result

    def __array_function__(
        self, function: Any, types: Sequence[type], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Any:
        """NumPy would call the method of the function's name, and `nonzero` or `sum` differs from its own."""
        import numpy

        def plain(value: object) -> object:
            is_read = isinstance(value, Tensor) and function not in (numpy.shape, numpy.ndim)
            return numpy.asarray(value) if is_read else value

        others = tuple(kind for kind in types if not issubclass(kind, Tensor))
        options = {name: plain(value) for name, value in kwargs.items()}
        return numpy.empty(0).__array_function__(function, others, tuple(map(plain, args)), options)


_core.set_tensor_class(Tensor)
_arithmetic.operand_types.add(Tensor)
