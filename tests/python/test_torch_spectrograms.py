"""`torch.stft` and `torch.istft` in strict mode, with the frames of a speech model's front end."""

import pytest

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch


def spectrogram_and_gradients(signal, n_fft, **options):
    signal = signal.clone().requires_grad_()
    window = torch.hann_window(400).requires_grad_()
    spectrum = torch.stft(signal, n_fft, 160, 400, window, return_complex=True, **options)
    loss = (spectrum.abs() ** 2 + 1).log().mean()
    return spectrum, *torch.autograd.grad(loss, (signal, window))


@pytest.mark.parametrize("n_fft", [400, 512, 401])
@pytest.mark.parametrize("options", [{}, {"center": False, "normalized": True, "onesided": False}], ids=str)
def test_stft_and_its_gradients_are_pytorchs(n_fft, options):
    signal = torch.randn(3, 8000, generator=torch.Generator().manual_seed(0))
    theirs = spectrogram_and_gradients(signal, n_fft, **options)
    with bridge.Mode(strict=True) as mode:
        ours = spectrogram_and_gradients(signal, n_fft, **options)
    assert mode.report.opyard["aten::_fft_r2c"] == 1
    for found, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-4 * expected.abs().max().item())


def test_istft_restores_the_signal_and_passes_its_gradient_back():
    signal, weights = torch.randn(2, 3, 8000, generator=torch.Generator().manual_seed(0))
    signal.requires_grad_()
    with bridge.Mode(strict=True) as mode:
        window = torch.kaiser_window(512)
        spectrum = torch.stft(signal, 512, 128, window=window, return_complex=True)
        restored = torch.istft(spectrum, 512, 128, window=window, length=8000)
        restored.backward(weights)
    assert mode.report.opyard["aten::_fft_c2r"] == 1
    torch.testing.assert_close(restored, signal, rtol=0, atol=1e-5)
    torch.testing.assert_close(signal.grad, weights, rtol=0, atol=1e-5)
