"""Every built-in operator, given a dtype or a Scalar that it may not compute in, is right or says so."""

import contextlib

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning")]

from test_torch_differential import (  # noqa: E402
    OVERLOADS,
    Sample,
    described,
    listed,
    made_unique,
    our_operator,
    sampler,  # noqa: F401
    their_operator,
)

# Each with a dtype that holds its numbers here, for the calls that PyTorch has no kernel for.
WIDER = {
    torch.uint16: torch.int64,
    torch.uint32: torch.int64,
    torch.uint64: torch.int64,
    torch.float8_e4m3fn: torch.float32,
    torch.float8_e5m2: torch.float32,
    torch.complex64: torch.complex128,
    torch.complex128: torch.complex128,
}
SCALARS = {1.5 + 2j: ("complex", "1.5+2j"), 2**63: ("uint64", str(2**63), str(2.0**63))}
SAMPLES = 2
THEIR_REFUSALS = (RuntimeError, IndexError, ValueError, TypeError, OverflowError)


def mapped(change, value):
    """`change` is applied to tensors and dtypes."""
    if isinstance(value, dict):
        return {key: mapped(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [mapped(change, item) for item in value]
    return change(value) if isinstance(value, torch.Tensor | torch.dtype) else value


def converted(value, dtype):
    if isinstance(value, torch.dtype):
        return dtype
    if dtype.is_complex:
        return value.to(dtype) * (1 - 0.5j)
    return (value if dtype.is_signed else value.double().abs()).to(dtype)


def widened(value):
    return WIDER.get(value, value) if isinstance(value, torch.dtype) else value.to(widened(value.dtype))


def complex_of(value):
    """For `lerp`, in which opyard promotes and PyTorch wants one dtype."""
    return value.to(torch.complex128)


def copied(value):
    return value if isinstance(value, torch.dtype) else value.clone()


def for_opyard(value):
    if isinstance(value, list):
        return [for_opyard(item) for item in value]
    if isinstance(value, torch.dtype | torch.memory_format):
        kind = opyard.DType if isinstance(value, torch.dtype) else opyard.MemoryFormat
        return kind[str(value).removeprefix("torch.")]
    if isinstance(value, torch.device):
        return opyard.Device(str(value))
    return opyard.from_dlpack(value.clone()) if isinstance(value, torch.Tensor) else value


def run_ours(name, arguments):
    return listed(our_operator(name)(**{key: for_opyard(value) for key, value in arguments.items()}))


def dtype_of(value):
    first = next((item for item in listed(value) if item is not None), None)
    return first if isinstance(first, torch.dtype) else getattr(first, "dtype", None)


def plain_calls(name):
    """Arguments with elements, in the standard dtypes, that both libraries take."""
    for number in range(200):
        sample = Sample(name, number)
        try:
            if sample.exists:
                sample.add_outs()
                their_operator(name)(**mapped(copied, sample.theirs))
                results = run_ours(name, sample.theirs)
                if number >= 100 or all(x.numel() > 0 for x in results if isinstance(x, opyard.Tensor)):
                    yield sample.theirs
        except (opyard.ArgumentError, *THEIR_REFUSALS):
            continue


def variants(name, arguments):
    """Changed arguments, each with the words of which a refusal must have one."""
    declared = {argument.name: argument.type for argument in our_operator(name).schema.arguments}
    typed = [key for key in arguments if dtype_of(arguments[key]) is not None]
    alike = [key for key in typed if dtype_of(arguments[key]) == dtype_of(arguments[typed[0]])]
    groups = {tuple(alike), *((key,) for key in typed)} - {()}
    for dtype in WIDER:
        # Beside float64, complex64 is promoted before it is refused.
        words = ("complex" if dtype.is_complex else str(dtype).removeprefix("torch."),)
        for keys in sorted(groups):
            changed = mapped(
                lambda x, dtype=dtype: converted(x, dtype), {key: arguments[key] for key in keys}
            )
            yield arguments | changed, (*words, "j), which does not fit")
        for key in (key for key in arguments if declared[key] == "ScalarType?" and arguments[key] is None):
            yield arguments | {key: dtype}, words
    for key in (key for key in arguments if declared[key] in ("Scalar", "Scalar?")):
        for number, words in SCALARS.items():
            yield arguments | {key: number}, (*words, f"'{key}")


def their_results(name, arguments):
    """With whether their dtypes count. opyard casts to `out` in more operators than PyTorch does."""
    sample = next(sample for number in range(200) if (sample := Sample(name, number)).exists)
    inputs = {key: value for key, value in arguments.items() if key not in sample.outs}
    for op, given, is_exact in (
        (their_operator(name), arguments, True),
        (their_operator(name), mapped(widened, arguments), False),
        *([(their_operator(name), mapped(complex_of, arguments), False)] if "lerp" in name else []),
        (sample.functional, inputs, False),
        (sample.functional, mapped(widened, inputs), False),
    ):
        with contextlib.suppress(*THEIR_REFUSALS):
            return listed(op(**mapped(copied, given))), is_exact
    return None, False


def pytorch_is_wrong(name, arguments):
    """It takes the diagonal of a Cholesky factor for real, and lets the powers in a norm overflow.

    It also leaves `out` unwritten in `ihfftn` over one dimension, and fails on a complex `dtype` for `norm`.
    """
    if name.startswith("norm.") and arguments.get("dtype", torch.float32).is_complex:
        return True
    if name == "fft_ihfftn.out":
        return len(arguments["s"] or arguments["dim"] or arguments["self"].shape) == 1
    if name.startswith("cholesky_inverse"):
        return arguments["self"].is_complex()
    return ("norm" in name or name == "dist") and 2**63 in (arguments.get("ord"), arguments.get("p"))


def fault_of(name, arguments, ours):
    has_values = not {"uninitialized", "nondeterministic_seeded"} & set(our_operator(name).tags)
    theirs, is_exact = their_results(name, arguments)
    if theirs is None:
        return "only PyTorch refuses it" if has_values and not pytorch_is_wrong(name, arguments) else None
    if not ours or ours[0] is None:  # It gives an empty list, or only writes to one.
        return None
    compared = []
    for result, expected in zip(ours, theirs, strict=True):
        if not isinstance(expected, torch.Tensor):
            if expected is not None and result != expected:
                return f"{result} for {expected}"
            continue
        found = torch.from_dlpack(result)
        if found.shape != expected.shape or (is_exact and found.dtype != expected.dtype):
            return f"{described(found)} for {described(expected)}"
        is_half = {torch.float16, torch.bfloat16} & set(map(dtype_of, arguments.values()))
        # A last place of float32 can tip the rounding to float8.
        is_rounded = found.dtype.is_floating_point and found.element_size() == 1
        is_rounded &= found.dtype != expected.dtype or name == "nextafter.out"
        tolerance = 0.25 if is_rounded else 5e-2 if is_half else 1e-4
        compared.append((*(x.to(found.dtype).to(torch.complex128) for x in (found, expected)), tolerance))
    if not has_values or not compared or pytorch_is_wrong(name, arguments):
        return None
    *sides, tolerances = zip(*compared, strict=True)
    sides = [made_unique(name, list(side), torch.ops.aten) for side in sides]
    for exact, wanted, tolerance in zip(*sides, tolerances, strict=True):
        if not torch.allclose(exact, wanted, tolerance, tolerance, equal_nan=True):
            return f"{exact.flatten()[:4].tolist()} for {wanted.flatten()[:4].tolist()}"
    return None


@pytest.mark.parametrize("name", OVERLOADS)
def test_an_operator_is_right_or_names_what_it_refuses(name):
    calls = [arguments for arguments, _ in zip(plain_calls(name), range(SAMPLES), strict=False)]
    assert calls
    report = []
    for arguments, words in (variant for call in calls for variant in variants(name, call)):
        try:
            fault = fault_of(name, arguments, run_ours(name, arguments))
        except opyard.OutOfMemoryError:  # The range up to 2**63.
            continue
        except opyard.ArgumentError as error:
            fault = None if any(word in str(error) for word in words) else str(error)
        if fault:
            report.append(f"{', '.join(f'{key}={described(x)}' for key, x in arguments.items())}: {fault}")
    assert not report, "\n".join(report)
