"""An operator dispatcher with a runtime registry."""

from . import _core, _pickling, _shutdown, views
from ._check_op import CheckReport, check_op
from ._choices import KernelInfo, kernels_of, order_kernels, use_kernel
from ._core import (
    Argument,
    Call,
    Device,
    DType,
    Generator,
    Graph,
    GraphState,
    Layout,
    MemoryFormat,
    Opaque,
    Operator,
    Plugin,
    Profile,
    Profiler,
    ProfileRow,
    RecordedCall,
    Schema,
    clear_choices,
    find_operator,
    get_num_threads,
    is_grad_enabled,
    load_choices,
    load_plugin,
    load_safetensors_metadata,
)
from ._creation import from_dlpack, tensor
from ._errors import (
    ArgumentError,
    DispatchError,
    Error,
    GradientError,
    OutOfMemoryError,
    PluginError,
    RegistrationError,
    SchemaError,
)
from ._errors import LookupError as LookupError
from ._gradients import Formula, backward, grad
from ._inline import load_inline
from ._layers import check_contracts, enable_grad, exclude_keys, include_keys, no_grad
from ._library import Library, Registration, fallthrough
from ._ops import call, ops
from ._prefix import cmake_dir, include_dir
from ._safetensors import load_safetensors, save_safetensors
from ._tensor import Tensor
from ._tracing import Trace, trace
from ._values import manual_seed, set_num_threads

__version__ = _core.version

bool = DType.bool
uint8 = DType.uint8
int8 = DType.int8
int16 = DType.int16
int32 = DType.int32
int64 = DType.int64
float16 = DType.float16
bfloat16 = DType.bfloat16
float32 = DType.float32
float64 = DType.float64
uint16 = DType.uint16
uint32 = DType.uint32
uint64 = DType.uint64
float8_e4m3fn = DType.float8_e4m3fn
float8_e5m2 = DType.float8_e5m2
complex64 = DType.complex64
complex128 = DType.complex128

# Without `bool` and `LookupError`, which would hide Python's own.
__all__ = [
    "Argument",
    "ArgumentError",
    "Call",
    "CheckReport",
    "DType",
    "Device",
    "DispatchError",
    "Error",
    "Formula",
    "Generator",
    "GradientError",
    "Graph",
    "GraphState",
    "KernelInfo",
    "Layout",
    "Library",
    "MemoryFormat",
    "Opaque",
    "Operator",
    "OutOfMemoryError",
    "Plugin",
    "PluginError",
    "Profile",
    "ProfileRow",
    "Profiler",
    "RecordedCall",
    "Registration",
    "RegistrationError",
    "Schema",
    "SchemaError",
    "Tensor",
    "Trace",
    "backward",
    "bfloat16",
    "call",
    "check_contracts",
    "check_op",
    "clear_choices",
    "cmake_dir",
    "complex64",
    "complex128",
    "enable_grad",
    "exclude_keys",
    "fallthrough",
    "find_operator",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "get_num_threads",
    "grad",
    "include_dir",
    "include_keys",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_grad_enabled",
    "kernels_of",
    "load_choices",
    "load_inline",
    "load_plugin",
    "load_safetensors",
    "load_safetensors_metadata",
    "manual_seed",
    "no_grad",
    "ops",
    "order_kernels",
    "save_safetensors",
    "set_num_threads",
    "tensor",
    "trace",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "use_kernel",
    "views",
]

for _error in Error, *Error.__subclasses__():
    _error.__module__ = __name__
_pickling.register()
_shutdown.guard_exit()
