"""Usage: host.py LIBOPYARD GRAPH

What host.c does, through ctypes alone: with no header, no compiler and none of opyard's Python package.
"""

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p

ABI_VERSION = 2
INT = 2  # A tag of opyard_value.
FLOAT32 = 6
CPU = 0


class Value(ctypes.Structure):
    # ctypes cannot pass a union by value. This one is passed as its integer is.
    _fields_ = (("tag", c_uint32), ("size", c_uint32), ("bits", c_int64))

    def items(self) -> list["Value"]:
        """The elements of a list, a tuple or a dict, borrowed from it."""
        return list((Value * self.size).from_address(self.bits))

    def text(self) -> str:
        return ctypes.string_at(self.bits, self.size).decode()


class Keyword(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", Value))


class Device(ctypes.Structure):
    _fields_ = (("type", c_int32), ("index", c_int32))


class TensorInfo(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("other_fields", c_int64 * 7), ("numel", c_int64))


class Call(ctypes.Structure):
    _fields_ = (("host", c_void_p), ("user_data", c_void_p), ("args", POINTER(Value)))


Run = ctypes.CFUNCTYPE(c_int32, POINTER(Call))


class Kernel(ctypes.Structure):
    _fields_ = (
        ("run", Run),
        ("signature", c_char_p),
        ("name", c_char_p),
        ("priority", c_int32),
        ("when", c_void_p),
        ("user_data", c_void_p),
        ("destroy", c_void_p),
    )


class Host:
    """The functions of opyard_host that are used here, by their places in the table, which never change."""

    def __init__(self, path: str) -> None:
        get_host = ctypes.CDLL(path).opyard_get_host
        get_host.restype = POINTER(c_void_p)
        table = get_host(c_uint32(ABI_VERSION))
        if not table:
            raise RuntimeError(f"{path} is too old")
        last_error = ctypes.CFUNCTYPE(c_char_p)(table[2])

        def checked(place: int, *parameters: type) -> Callable[..., None]:
            function = ctypes.CFUNCTYPE(c_int32, *parameters)(table[place])

            def call(*args: object) -> None:
                if function(*args) != 0:
                    raise RuntimeError(last_error().decode())

            return call

        pointer = c_void_p
        self.fail = ctypes.CFUNCTYPE(c_int32, c_int32, c_char_p)(table[1])
        self.define = checked(3, pointer, c_char_p, c_uint32)
        self.add_kernel = checked(4, pointer, c_char_p, c_char_p, pointer)
        self.add_result = checked(12, pointer, Value)
        self.release = ctypes.CFUNCTYPE(None, pointer)(table[17])
        self.describe_tensor = checked(19, Value, pointer)
        self.make_tensor = checked(20, pointer, c_int32, c_int32, Device, pointer)
        self.load_plugin = checked(32, c_char_p, pointer)
        self.reload_plugin = checked(33, pointer)
        self.unload_plugin = checked(34, pointer)
        self.open_library = checked(35, c_char_p, c_int32, pointer)
        self.commit_library = checked(36, pointer)
        self.close_library = checked(37, pointer)
        self.call_by_name = checked(38, c_char_p, pointer, c_size_t, pointer, c_size_t, pointer)
        self.list_operators = checked(39, c_char_p, pointer)
        self.load_graph = checked(40, c_char_p, c_uint32, pointer)
        self.graph_inputs = checked(41, pointer, pointer)
        self.run_graph = checked(42, pointer, pointer, c_size_t, pointer, pointer)
        self.close_graph = checked(43, pointer)

    def call(self, name: str, *args: Value, **keywords: Value) -> Value:
        """The caller releases the result."""
        named = (Keyword * len(keywords))(*(Keyword(key.encode(), value) for key, value in keywords.items()))
        result = Value()
        self.call_by_name(
            name.encode(), (Value * len(args))(*args), len(args), named, len(named), byref(result)
        )
        return result

    def elements(self, tensor: Value) -> "ctypes.Array[c_float]":
        """The memory of a contiguous float32 tensor on the CPU."""
        info = TensorInfo()
        self.describe_tensor(tensor, byref(info))
        elements: ctypes.Array[c_float] = (c_float * info.numel).from_address(info.data)
        return elements

    def vector(self, *numbers: float) -> Value:
        tensor = Value()
        self.make_tensor(byref(c_int64(len(numbers))), 1, FLOAT32, Device(CPU, -1), byref(tensor))
        self.elements(tensor)[:] = list(numbers)
        return tensor


def print_floats(host: Host, label: str, tensor: Value) -> None:
    print(f"{label}:", *(f"{number:g}" for number in host.elements(tensor)))


def print_operators(host: Host, scope: str) -> None:
    names = Value()
    host.list_operators(scope.encode(), byref(names))
    print(f"{scope}:", *(name.text() for name in names.items()))
    host.release(byref(names))


def call_own_kernel(host: Host, x: Value) -> None:
    def square(call: "ctypes._Pointer[Call]") -> int:
        product = Value()
        try:
            product = host.call("aten::mul", call.contents.args[0], call.contents.args[0])
            host.add_result(call, product)
        except Exception as error:  # ctypes would print it, and return any status.
            return int(host.fail(1, str(error).encode()))
        finally:
            host.release(byref(product))
        return 0

    kernel = Kernel(Run(square), b"(Tensor x) -> Tensor")  # It keeps the callback alive.
    library = c_void_p()
    host.open_library(b"host.py", square.__code__.co_firstlineno, byref(library))
    try:
        host.define(library, b"host::square(Tensor x) -> Tensor", 0)
        host.add_kernel(library, b"host::square", None, byref(kernel))
        host.commit_library(library)
        result = host.call("host::square", x)
        print_floats(host, "square", result)
        host.release(byref(result))
    finally:
        host.close_library(library)


def run_model(host: Host, path: str, *inputs: Value) -> None:
    graph = c_void_p()
    host.load_graph(path.encode(), 0, byref(graph))

    expected = Value()
    host.graph_inputs(graph, byref(expected))
    print("inputs:", *(name.text() for name in expected.items()[::2]))
    host.release(byref(expected))

    outputs = Value()
    host.run_graph(graph, (Value * len(inputs))(*inputs), len(inputs), None, byref(outputs))
    print_floats(host, "output", outputs.items()[0])
    host.release(byref(outputs))
    host.close_graph(graph)


def main(library_path: str, graph_path: str) -> None:
    host = Host(library_path)
    x, y = host.vector(1, 2, 3), host.vector(10, 20, 30)

    total = host.call("aten::add", x, y, alpha=Value(INT, 0, 2))
    print_floats(host, "x + 2 y", total)
    call_own_kernel(host, x)

    plugin = c_void_p()
    host.load_plugin(b"demo", byref(plugin))
    print_operators(host, "demo")
    host.reload_plugin(plugin)
    run_model(host, graph_path, x, y)  # It calls demo::axpy.
    host.unload_plugin(plugin)
    print_operators(host, "demo")

    for tensor in (x, y, total):
        host.release(byref(tensor))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
