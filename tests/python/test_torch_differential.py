"""Sampled calls of every built-in operator, held against PyTorch on values, strides and gradients."""

import os
import re
from pathlib import Path

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning")]

from known_differences import CONSTANTS, DIFFERENCES  # noqa: E402

SEED = int(os.environ.get("OPYARD_TEST_SEED", "0"))
CALLS = int(os.environ.get("OPYARD_TEST_CALLS", "30"))
OVERLOADS = [op["name"].removeprefix("aten::") for op in opyard.views.listing("aten::*").data["operators"]]
# The only failures of PyTorch's backward that excuse a call. Its scatter fails for a long `src`, and others
# fail for empty, cropped or strided inputs, or for a real one beside a complex one.
NO_BACKWARD = re.compile(
    r"derivative for \S+ is not implemented|ScatterBackward0 returned an invalid gradient"
    "|derivative of linalg.qr depends on Q|not differentiable when mode='complete'|output 0 of LinalgInvEx"
    # These are for a result that was not asked for, and so has one dimension.
    r"|Got 1-D tensor|triu: input tensor must have at least 2|range of \[-1, 0\], but got -2"
    r"|U.dim\(\) >= 2 && Vh.dim\(\) >= 2|exceeds dimension size \(0\)"
    "|cannot reshape tensor of 0 elements|to have non-zero size|Calculated output H"
    "|view size is not compatible|input_is_complex == grad_is_complex|grad_input must be contiguous"
    "|Invalid strides/sizes|multiple of 16 bytes|inconsistent range for TensorList|Unsupported memory format"
    r"|^select\(\)"
)
TOLERANCES = {torch.bfloat16: 5e-2, torch.float16: 8e-3, torch.float32: 3e-5, torch.float64: 1e-7}
TOLERANCES |= {torch.complex64: 3e-5, torch.complex128: 1e-7}


def base_of(name):
    """`add`, for `add_.Tensor`."""
    return re.sub(r"(?<!_)_$", "", name.partition(".")[0])


class ProductInDtype:
    """Stands in for `mm.dtype` and its like, which PyTorch has only on a GPU."""

    def __init__(self, op):
        self._schema = op._schema

    def __call__(self, /, **arguments):
        left, right, dtype = arguments["self"], arguments["mat2"], arguments["out_dtype"]
        widens = dtype == torch.float32 and left.dtype in (torch.float16, torch.bfloat16)
        if left.dtype != right.dtype or not (widens or dtype == left.dtype):
            raise RuntimeError("the product cannot have this dtype")
        product = getattr(torch, self._schema.name.removeprefix("aten::"))
        return product(left.to(dtype), right.to(dtype), out=arguments.get("out"))


class PlainCopy(ProductInDtype):
    """Stands in for `pin_memory`, which PyTorch has only beside a GPU."""

    def __call__(self, /, **arguments):
        return arguments["self"].clone(memory_format=torch.contiguous_format)


def their_operator(name):
    packet, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, packet), overload or "default")
    if packet.endswith("pin_memory"):
        return PlainCopy(op)
    return ProductInDtype(op) if packet in ("mm", "bmm") and overload.startswith("dtype") else op


def our_operator(name):
    return opyard.find_operator(f"aten::{name}" if "." in name else f"aten::{name}.default")


def listed(value):
    return [leaf for item in value for leaf in listed(item)] if isinstance(value, list | tuple) else [value]


def is_inexact(theirs):
    return theirs.is_floating_point() or theirs.is_complex()


def for_torch(value):
    """A tensor keeps its memory."""
    if isinstance(value, opyard.Tensor):
        return torch.from_dlpack(value)
    if isinstance(value, opyard.Device):
        return torch.device(str(value))
    if isinstance(value, opyard.DType | opyard.MemoryFormat):
        return getattr(torch, value.name)
    return [for_torch(item) for item in value] if isinstance(value, list) else value


class Sample:
    """One call, with equal arguments for each library. It has none if the sizes drawn leave no call."""

    def __init__(self, name, number):
        self.seed = SEED + 1000 * number
        self.ours, self.theirs = {}, {}
        draw = opyard.ops.samples.draw
        functional, values, constant, self.has_computed_dtype = draw(f"aten::{name}", number, SEED)
        self.exists = functional is not None
        if not self.exists:
            return
        self.functional = their_operator(functional.removeprefix("aten::"))
        names = [argument.name for argument in their_operator(name)._schema.arguments]
        self.outs = names[len(values) :]
        self.constants = {key for key, is_constant in zip(names, constant, strict=False) if is_constant}
        self.ours = dict(zip(names, values, strict=False))
        self.theirs = dict(zip(names, for_torch(draw(f"aten::{name}", number, SEED)[1]), strict=False))

    def add_outs(self):
        """Some of PyTorch's kernels write to `out` as if it had the strides that they would give it."""
        if self.outs:
            copies = {key: x.clone() if torch.is_tensor(x) else x for key, x in self.theirs.items()}
            for key, model in zip(self.outs, listed(self.functional(**copies)), strict=True):
                self.theirs[key] = torch.zeros_like(model)
                self.ours[key] = opyard.from_dlpack(torch.zeros_like(model))

    def require_gradients(self):
        for key in self.theirs:
            if key not in self.constants and not CONSTANTS.fullmatch(key):
                for ours, theirs in zip(listed(self.ours[key]), listed(self.theirs[key]), strict=True):
                    if torch.is_tensor(theirs) and is_inexact(theirs):
                        ours.requires_grad_()
                        theirs.requires_grad_()


def described(value):
    if isinstance(value, torch.Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}{value.stride()}"
    return f"[{', '.join(map(described, value))}]" if isinstance(value, list) else str(value)


def tensors_in(arguments):
    return [item for value in arguments.values() for item in listed(value) if hasattr(item, "requires_grad")]


def value_fault(ours, theirs, tolerance):
    ours = torch.from_dlpack(ours.detach())
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return f"{described(ours)} for {described(theirs)}"
    if is_inexact(theirs):
        wide = torch.complex128 if theirs.is_complex() else torch.float64
        ours, tolerance = ours.to(wide), max(tolerance, TOLERANCES.get(theirs.dtype, 0))
        theirs = theirs.detach().to(wide)
        scale = theirs.abs().nan_to_num(0, 0, 0).clamp(1).mean().nan_to_num(1).item()
        wrong = ~torch.isclose(ours, theirs, tolerance, 4 * tolerance * scale, equal_nan=True)
        if theirs.is_complex():  # At a pole, which parts are NaN depends on the formula.
            wrong &= ours.isfinite() | theirs.isfinite()
    else:
        wrong = ours != theirs
    return wrong.any() and f"{ours[wrong][:3].tolist()} for {theirs[wrong][:3].tolist()}"


def result_faults(ours, theirs, tolerance, is_repeatable):
    if not isinstance(theirs, torch.Tensor):
        if theirs is None:  # Where PyTorch has no tensor, opyard has one of the shape [0].
            yield "values", ours is not None and ours.shape != (0,) and f"{ours.shape} for None"
        else:
            yield "values", (type(ours), ours) != (type(theirs), theirs) and f"{ours} for {theirs}"
        return
    layout = torch.from_dlpack(ours.detach())
    if (layout.dtype, layout.shape) != (theirs.dtype, theirs.shape):
        yield "shape", f"{described(layout)} for {described(theirs)}"
        return
    # The stride of a dimension with one element or none leads nowhere.
    pairs = zip(theirs.shape, ours.strides, theirs.stride(), strict=True)
    if theirs.numel() > 0 and any(size > 1 and a != b for size, a, b in pairs):
        yield "strides", f"{ours.strides} for {described(theirs)}"
    if is_repeatable:
        yield "values", value_fault(ours, theirs, tolerance)


def gradient_faults(sample, our_results, their_results, tolerance):
    pairs = zip(our_results, their_results, strict=True)
    ends = [(ours, theirs) for ours, theirs in pairs if getattr(theirs, "requires_grad", False)]
    if not ends:
        return
    tolerance = max(tolerance, *(TOLERANCES[theirs.dtype] for _, theirs in ends))
    weights = [
        opyard.ops.samples.draw_like(ours.detach(), sample.seed + i) for i, (ours, _) in enumerate(ends)
    ]
    our_leaves, their_leaves = (
        [x for x in tensors_in(arguments) if x.requires_grad] for arguments in (sample.ours, sample.theirs)
    )
    try:
        expected = torch.autograd.grad(
            [theirs for _, theirs in ends], their_leaves, for_torch(weights), allow_unused=True
        )
    except (RuntimeError, IndexError) as error:
        if NO_BACKWARD.search(str(error)):
            return
        raise
    # A result with no history has gradients of zero.
    recorded = [(ours, weight) for (ours, _), weight in zip(ends, weights, strict=True) if ours.requires_grad]
    found = [None] * len(our_leaves)
    if recorded:
        found = opyard.grad([x for x, _ in recorded], our_leaves, [w for _, w in recorded], allow_unused=True)
    for i, (ours, theirs, leaf) in enumerate(zip(found, expected, their_leaves, strict=True)):
        zeros = torch.zeros(leaf.shape, dtype=leaf.dtype)
        fault = value_fault(
            opyard.from_dlpack(zeros) if ours is None else ours,
            zeros if theirs is None else theirs,
            tolerance,
        )
        yield "gradients", fault and f"of leaf {i}: {fault}"


def made_unique(name, results, aten):
    """Orders eigenvalues, and gives the squared magnitudes of vectors whose phases are free.

    The results belong to the library of `aten`.
    """
    if base_of(name).endswith(("linalg_eig", "linalg_eigvals")):
        values = torch.from_dlpack(results[0].detach())
        order = (values.real + 0.37 * values.imag).argsort()
        orders = [order, order.unsqueeze(-2).expand(*order.shape, order.shape[-1])]
        own = opyard.from_dlpack if aten is opyard.ops.aten else torch.as_tensor
        results = [aten.gather(x, -1, own(index)) for x, index in zip(results, orders, strict=False)]
    if "free_phase" not in our_operator(name).tags:
        return results
    dimensions = len(results[1 if len(results) == 3 else 0].shape) + 1  # One more than the values have.
    return [aten.real(x * aten.conj(x)) * 1 if len(x.shape) == dimensions else x for x in results]


def faults_of(name, sample, differentiates):
    """The aspects compared, each with details if opyard differs. It is None if PyTorch refuses the call."""
    op = their_operator(name)
    floats = [x for x in tensors_in(sample.theirs) if is_inexact(x)]
    tolerance = max((TOLERANCES.get(x.dtype, 0) for x in floats), default=0)
    differentiates &= sample.has_computed_dtype and not op._schema.is_mutable and tolerance < 1e-3
    if differentiates:
        sample.require_gradients()
    try:
        sample.add_outs()
        theirs = listed(op(**sample.theirs))
    except (RuntimeError, IndexError, ValueError, TypeError):
        return None
    try:
        position = opyard.ops.samples.random_position()
        ours = listed(our_operator(name)(**sample.ours))
        is_random = opyard.ops.samples.random_position() != position
        is_repeatable = not is_random and "uninitialized" not in our_operator(name).tags
        # The arguments count too: both must write the same to them, or nothing.
        ours = made_unique(name, ours, opyard.ops.aten)
        theirs = made_unique(name, theirs, torch.ops.aten)
        inputs = [key for key in sample.ours if key not in sample.outs]  # Those are among the results.
        our_inputs, their_inputs = (
            {key: each[key] for key in inputs} for each in (sample.ours, sample.theirs)
        )
        pairs = zip(ours + tensors_in(our_inputs), theirs + tensors_in(their_inputs), strict=True)
        faults = [fault for pair in pairs for fault in result_faults(*pair, tolerance, is_repeatable)]
        if floats and is_repeatable and not op._schema.is_mutable:
            faults.append(("differentiated" if differentiates else "floats", None))
        if differentiates and is_repeatable:
            faults += gradient_faults(sample, ours, theirs, tolerance)
    except opyard.Error as error:
        return [("refusal", str(error))]
    return faults


@pytest.fixture(scope="module", autouse=True)
def sampler(build):
    plugin = opyard.load_plugin(build / "tests" / "fixtures" / "libpython_sampler.so")
    # Where several elements land in one place, as in `max_unpool3d`, PyTorch's threads would race.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
    plugin.unload()


@pytest.mark.parametrize("known", DIFFERENCES, ids=lambda known: known.names)
def test_a_known_difference_is_documented(known):
    page = Path(__file__).parents[2] / "docs" / f"{known.page}.md"
    assert known.quote in " ".join(page.read_text().split())


@pytest.mark.parametrize("name", OVERLOADS)
def test_an_operator_agrees_with_pytorch(name):
    assert torch._C.parse_schema(our_operator(name).__doc__) == their_operator(name)._schema
    compared, aspects, report = 0, set(), []
    for number in range(20 * CALLS):
        sample = Sample(name, number)
        if not sample.exists:
            continue
        call = ", ".join(f"{key}={described(value)}" for key, value in sample.theirs.items())
        # The period is prime, so that each dtype comes with gradients and without.
        faults = faults_of(name, sample, differentiates=number % 5 < 3)
        for aspect, details in faults or []:
            aspects.add(aspect)
            if details and not any(
                known.covers(base_of(name), aspect, sample.theirs) for known in DIFFERENCES
            ):
                report.append(f"{aspect}: {details}, in sample {number}: {name}({call})")
        compared += faults is not None and sample.has_computed_dtype
        if compared >= CALLS and ("differentiated" in aspects or "floats" not in aspects):
            break
    assert not report, "\n".join(report)
    assert compared >= CALLS, "PyTorch refuses too many of these calls"
    assert "differentiated" in aspects or "floats" not in aspects, (
        "PyTorch took no call that requires gradients"
    )
