"""The gradients of random samples, whose mean is the gradient of the mean of their distribution."""

import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

COUNT = 40_000


def test_the_mean_of_gamma_samples_grows_as_their_shape():
    shapes = opyard.from_dlpack(torch.tensor([0.25, 1.0, 30.0]).repeat(COUNT, 1))
    shapes.requires_grad_()
    opyard.manual_seed(0)
    (slopes,) = opyard.grad([opyard.ops.aten._standard_gamma(shapes).sum()], [shapes])
    torch.testing.assert_close(torch.from_dlpack(slopes).mean(0), torch.ones(3), rtol=0, atol=0.04)


def test_dirichlet_samples_have_their_gradient_in_strict_mode():
    concentrations = torch.tensor([0.5, 2.0, 4.0], requires_grad=True)
    (expected,) = torch.autograd.grad(concentrations[0] / concentrations.sum(), concentrations)
    torch.manual_seed(0)
    with bridge.Mode(strict=True) as mode:
        samples = torch.distributions.Dirichlet(concentrations, validate_args=False).rsample([COUNT])
        samples[:, 0].mean().backward()
    assert mode.report.opyard["aten::_dirichlet_grad"] == 1
    torch.testing.assert_close(concentrations.grad, expected, rtol=0.03, atol=0)
