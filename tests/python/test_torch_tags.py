"""Holds the tags of the built-in operators to PyTorch's."""

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.torch


def tagged(tag):
    """The built-in operators with this tag here, and those with it in PyTorch, of the ones that both have."""
    ours, theirs = set(), set()
    for name in opyard.views.take_snapshot().operators:
        base, _, overload = name.removeprefix("aten::").partition(".")
        their_op = getattr(getattr(torch.ops.aten, base, None), overload or "default", None)
        if their_op is None:
            continue
        if tag in opyard.find_operator(f"aten::{base}.{overload or 'default'}").tags:
            ours.add(name)
        if their_op.is_view if tag == "view" else getattr(torch.Tag, tag) in their_op.tags:
            theirs.add(name)
    assert theirs
    return ours, theirs


@pytest.mark.parametrize("tag", ["core", "view", "inplace_view", "nondeterministic_seeded"])
def test_a_tag_is_on_the_operators_that_have_it_in_pytorch(tag):
    ours, theirs = tagged(tag)
    # PyTorch treats `set_data` by hand, and counts one form as Core ATen.
    assert ours - {"aten::set_data"} == theirs - {"aten::atan2.out"}


# PyTorch leaves these off some operators of which they are true, such as `hardswish` and `index.Tensor_out`.
@pytest.mark.parametrize("tag", ["pointwise", "reduction", "dynamic_output_shape", "data_dependent_output"])
def test_no_operator_lacks_a_tag_that_it_has_in_pytorch(tag):
    ours, theirs = tagged(tag)
    assert theirs - ours == ({"aten::equal"} if tag == "pointwise" else set())  # It gives one bool.
