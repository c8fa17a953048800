"""Seeded random calls of every built-in operator, held against PyTorch on values, strides and gradients."""

import os
import re
from pathlib import Path

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning")]

import random_calls  # noqa: E402
import random_layers  # noqa: E402
from known_differences import DIFFERENCES  # noqa: E402
from random_arguments import Draw  # noqa: E402

SEED = os.environ.get("OPYARD_TEST_SEED", "0")
CALLS = int(os.environ.get("OPYARD_TEST_CALLS", "30"))
ROW_OF = {name: row for row in random_calls.ROWS + random_layers.ROWS for name in row.names.split()}
OVERLOADS = [op["name"].removeprefix("aten::") for op in opyard.views.listing("aten::*").data["operators"]]
# PyTorch takes no gradient of these arguments.
CONSTANTS = re.compile("running_.*|save_.*|mean|rstd|attn_mask|logsumexp|out|total_weight")
# PyTorch has no gradient of these operators, though they map floats to floats.
NO_GRADIENT = re.compile(
    "detach|copy|new_.*|.*_like|(hardsigmoid|silu|native_group_norm|_scaled_dot_product_flash.*)_backward"
    "|floor_divide|_native_multi_head_attention|_transformer_encoder_layer_fwd"
)
# The only failures of PyTorch's backward that excuse a call. The second is for some empty inputs.
NO_BACKWARD = re.compile(r"derivative for \S+ is not implemented|cannot reshape tensor of 0 elements")
TOLERANCES = {torch.bfloat16: 5e-2, torch.float16: 8e-3, torch.float32: 3e-5, torch.float64: 1e-7}


def base_of(name):
    """`add`, for `add_.Tensor`."""
    return re.sub(r"(?<!_)_$", "", name.partition(".")[0])


def their_operator(name):
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def our_operator(name):
    return opyard.find_operator(f"aten::{name}" if "." in name else f"aten::{name}.default")


def listed(value):
    return list(value) if isinstance(value, list | tuple) else [value]


def mirrored(value):
    """An argument for opyard. A tensor gets a copy of the whole storage, and the same place in it."""
    if isinstance(value, torch.Tensor):
        storage = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage().clone())
        view = opyard.from_dlpack(storage).as_strided(
            list(value.shape), value.stride(), value.storage_offset()
        )
        return view.detach().requires_grad_(value.requires_grad)
    if isinstance(value, torch.dtype | torch.memory_format | torch.device):
        return str(value).removeprefix("torch.")
    return [mirrored(item) for item in value] if isinstance(value, list) else value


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
    if theirs.is_floating_point():
        ours, tolerance = ours.double(), max(tolerance, TOLERANCES[theirs.dtype])
        theirs = theirs.detach().double()
        scale = theirs.nan_to_num(0, 0, 0).abs().clamp(1).mean().nan_to_num(1).item()
        wrong = ~torch.isclose(ours, theirs, tolerance, 4 * tolerance * scale, equal_nan=True)
    else:
        wrong = ours != theirs
    return wrong.any() and f"{ours[wrong][:3].tolist()} for {theirs[wrong][:3].tolist()}"


def result_faults(ours, theirs, tolerance, is_repeatable):
    if not isinstance(theirs, torch.Tensor):
        if theirs is None:  # Where PyTorch has no tensor, opyard has one of the shape [0].
            yield "values", ours.shape != (0,) and f"{ours.shape} for None"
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


def gradient_faults(draw, our_call, their_call, tolerance):
    """Each call is its arguments and its results."""
    ends = [
        pair
        for pair in zip(our_call[1], their_call[1], strict=True)
        if getattr(pair[1], "requires_grad", False)
    ]
    if not ends:
        return
    tolerance = max(tolerance, *(TOLERANCES[theirs.dtype] for _, theirs in ends))
    weights = [draw.tensor(list(theirs.shape), theirs.dtype) for _, theirs in ends]
    our_leaves, their_leaves = (
        [x for x in tensors_in(call[0]) if x.requires_grad] for call in (our_call, their_call)
    )
    try:
        expected = torch.autograd.grad(
            [theirs for _, theirs in ends], their_leaves, weights, allow_unused=True
        )
    except RuntimeError as error:
        if NO_BACKWARD.search(str(error)):
            return
        raise
    found = opyard.grad([ours for ours, _ in ends], our_leaves, mirrored(weights), allow_unused=True)
    for i, (ours, theirs, leaf) in enumerate(zip(found, expected, their_leaves, strict=True)):
        zeros = torch.zeros(leaf.shape, dtype=leaf.dtype)
        fault = value_fault(
            mirrored(zeros) if ours is None else ours, zeros if theirs is None else theirs, tolerance
        )
        yield "gradients", fault and f"of leaf {i}: {fault}"


def faults_of(name, draw, arguments):
    """The aspects compared, each with details if opyard differs. It is None if PyTorch refuses the call."""
    op, row = their_operator(name), ROW_OF[base_of(name)]
    inputs = [x for x in tensors_in(arguments) if x.is_floating_point()]
    tolerance = max((TOLERANCES[x.dtype] for x in inputs), default=0)
    differentiates = row.is_repeatable and not op._schema.is_mutable and tolerance < 1e-3 and draw.flag()
    for key, value in arguments.items():
        for x in tensors_in({key: value}):
            x.requires_grad_(differentiates and x.is_floating_point() and not CONSTANTS.fullmatch(key))
    our_arguments = {key: mirrored(value) for key, value in arguments.items()}
    try:
        theirs = listed(op(**arguments))
    except (RuntimeError, IndexError, ValueError, TypeError):
        return None
    try:
        ours = listed(our_operator(name)(**our_arguments))
        # The arguments count too: both must write the same to them, or nothing.
        pairs = zip(ours + tensors_in(our_arguments), theirs + tensors_in(arguments), strict=True)
        faults = [fault for pair in pairs for fault in result_faults(*pair, tolerance, row.is_repeatable)]
        if inputs and any(torch.is_tensor(x) and x.is_floating_point() for x in theirs):
            faults.append(("floats", None))  # It maps floats to floats, so a gradient is due.
        if differentiates:
            faults += gradient_faults(draw, (our_arguments, ours), (arguments, theirs), tolerance)
    except opyard.Error as error:
        return [("refusal", str(error))]
    return faults


def drawn_arguments(name, draw):
    op = their_operator(name)
    arguments = draw.arguments_of(op, ROW_OF[base_of(name)].arguments(draw))
    if "out" not in arguments and op._schema.arguments[-1].name == "out":
        model = op.overloadpacket(
            **{key: x.clone() if torch.is_tensor(x) else x for key, x in arguments.items()}
        )
        # Some of PyTorch's kernels write to `out` as if it had the strides that they would give it.
        arguments["out"] = torch.zeros_like(model)
    return arguments


def test_every_operator_has_a_row_and_every_row_an_operator():
    assert {base_of(name) for name in OVERLOADS} == set(ROW_OF)


@pytest.mark.parametrize("known", DIFFERENCES, ids=lambda known: known.names)
def test_a_known_difference_is_documented(known):
    page = Path(__file__).parents[2] / "docs" / f"{known.page}.md"
    assert known.quote in " ".join(page.read_text().split())


@pytest.mark.parametrize("name", OVERLOADS)
def test_an_operator_agrees_with_pytorch(name):
    assert torch._C.parse_schema(our_operator(name).__doc__) == their_operator(name)._schema
    row, compared, report = ROW_OF[base_of(name)], 0, []
    is_exempt = (
        not row.is_repeatable
        or their_operator(name)._schema.is_mutable
        or NO_GRADIENT.fullmatch(base_of(name))
    )
    aspects, lacks_gradients = set(), False
    for attempt in range(20 * CALLS):
        draw = Draw(f"{SEED} {name} {attempt}", name.partition(".")[2], row.ranks, row.dtypes)
        try:
            arguments = drawn_arguments(name, draw)
        except (RuntimeError, IndexError, ValueError, ZeroDivisionError):
            continue  # The shape has no such call.
        call = ", ".join(f"{key}={described(value)}" for key, value in arguments.items())
        faults = faults_of(name, draw, arguments)
        for aspect, details in faults or []:
            aspects.add(aspect)
            if details and not any(known.covers(base_of(name), aspect, arguments) for known in DIFFERENCES):
                report.append(f"{aspect}: {details}, in attempt {attempt}: {name}({call})")
        compared += faults is not None
        lacks_gradients = not is_exempt and "floats" in aspects and "gradients" not in aspects
        if compared >= CALLS and not lacks_gradients:
            break
    assert not report, "\n".join(report)
    assert compared >= CALLS, "PyTorch refuses too many of these calls"
    assert not lacks_gradients, "no gradient was compared"
