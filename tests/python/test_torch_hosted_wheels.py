"""The libraries of torchvision's and torchaudio's wheels, hosted with no PyTorch, against PyTorch."""

import io
import re
import subprocess
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.torch

from hosted_calls import Host, assert_same, their_operator  # noqa: E402

WHEELS = Path(__file__).parents[2] / "build/wheels"
LIBRARIES = {
    "torchvision": WHEELS / "torchvision/_C_stable.so",
    "image": WHEELS / "torchvision/image_stable.so",
    "torchaudio": WHEELS / "torchaudio/lib/libtorchaudio.so",
}


@pytest.fixture(scope="module", autouse=True)
def torchvision():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(WHEELS)
        import torchvision

        torch.ops.load_library(LIBRARIES["torchaudio"])
        yield torchvision


@pytest.fixture
def host(build):
    torch.manual_seed(0)
    return lambda namespace, *others: Host(build, LIBRARIES[namespace], *(build / path for path in others))


def boxes(count):
    return torch.rand(count, 4) * 8 + torch.tensor([0, 0, 8, 8])


def regions():
    return torch.cat([torch.tensor([[0.0], [1.0], [1.0]]), boxes(3)], 1)


@pytest.mark.parametrize("namespace", LIBRARIES)
def test_diff_lists_every_operator(build, namespace):
    command = [build / "bin/dump_registry", "diff", "--plugin", LIBRARIES[namespace]]
    listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    ours = {str(torch._C.parse_schema(text)) for text in re.findall(r"^\+ (.*)", listed, re.MULTILINE)}
    theirs = {
        str(schema) for schema in torch._C._jit_get_all_schemas() if schema.name.startswith(f"{namespace}::")
    }
    assert ours == theirs
    assert len(ours) >= 4


@pytest.mark.parametrize("count", [0, 300])
def test_nms(host, count):
    kept = host("torchvision").check(
        "torchvision::nms", boxes(count), torch.rand(count).round(decimals=1), 0.5
    )
    assert 0 < len(kept) < count or count == 0


@pytest.mark.parametrize("name", ["roi_pool", "ps_roi_pool"])
def test_pooling(host, name):
    host("torchvision").check(f"torchvision::{name}", torch.randn(2, 8, 16, 16), regions(), 1.0, 2, 2)


def test_roi_align_with_the_examples_gradient_and_meta_kernel(host):
    vision = host("torchvision", "lib/libroi_align.so", "tests/hosted/libgradient_probe.so")
    x, weights = torch.randn(2, 3, 16, 12).transpose(2, 3), torch.randn(3, 3, 4, 2)
    options = regions(), 0.9, 4, 2, -1, True
    vision.check("torchvision::roi_align", x, *options)

    ours = vision.call("probe::roi_align_gradient", weights, x, *options)
    [theirs] = torch.autograd.grad(torch.ops.torchvision.roi_align(x.requires_grad_(), *options), x, weights)
    assert_same(ours, theirs)
    assert ours.any()

    vision.command.append("--device=meta")
    assert vision.answer("torchvision::roi_align", x, *options)["returns"][0]["shape"] == [3, 3, 4, 2]


def test_deform_conv2d_and_its_backward_kernel(host):
    tensors = [torch.randn(size) for size in [(2, 4, 7, 7), (6, 2, 3, 3), (2, 18, 7, 7), (2, 9, 7, 7), (6,)]]
    options = 1, 1, 1, 1, 1, 1, 2, 1, True
    result = host("torchvision").check("torchvision::deform_conv2d", *tensors, *options)
    host("torchvision").check(
        "torchvision::_deform_conv2d_backward", torch.randn_like(result), *tensors, *options
    )


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "gif"])
@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_decoding(host, kind, orientation):
    from PIL import Image

    image, file, exif = (
        Image.fromarray(torch.randint(256, (9, 14, 3), dtype=torch.uint8).numpy()),
        io.BytesIO(),
        Image.Exif(),
    )
    exif[0x112] = orientation
    image.save(file, kind, exif=exif)
    data = torch.tensor(list(file.getvalue()), dtype=torch.uint8)
    name = f"image::decode_{kind if kind in ('png', 'jpeg') else 'image'}"
    assert host("image").check(name, data, 3, True).numel() == 9 * 14 * 3


def test_encoding_and_reading_a_file(host, tmp_path):
    data = host("image").check("image::encode_png", torch.randint(256, (3, 5, 4), dtype=torch.uint8), 6)
    (tmp_path / "é.png").write_bytes(bytes(data))
    assert_same(host("image").call("image::read_file", str(tmp_path / "é.png")), data)


def test_forced_align(host):
    lengths = torch.tensor([20]), torch.tensor([4])
    host("torchaudio").check(
        "torchaudio::forced_align",
        torch.randn(1, 20, 6).log_softmax(2),
        torch.tensor([[1, 3, 3, 5]]),
        *lengths,
        0,
    )


def test_the_loop_of_lfilter(host):
    result = host("torchaudio").check(
        "torchaudio::_lfilter_core_loop", torch.randn(2, 3, 50), torch.rand(3, 4) / 4, torch.zeros(2, 3, 53)
    )
    assert result[..., 3:].all()


def test_rnnt_loss(host):
    lengths = torch.tensor([5, 4]).int(), torch.tensor([2, 1]).int()
    targets = torch.tensor([[1, 2], [3, 0]]).int()
    host("torchaudio").check(
        "torchaudio::rnnt_loss_forward", torch.randn(2, 5, 3, 4), targets, *lengths, 0, -1.0, True
    )


@pytest.mark.parametrize(
    ("name", "args", "words"),
    [
        ("torchvision::nms", (torch.ones(3), torch.ones(3), 0.5), "boxes should be a 2d tensor"),
        (
            "torchvision::roi_align",
            (torch.ones(1, 1, 4, 4), torch.ones(1, 4), 1.0, 2, 2, 0, True),
            "rois must have",
        ),
        ("image::decode_png", (torch.ones(99, dtype=torch.uint8), 0, False), "Content is not png"),
        ("image::decode_jpeg", (torch.ones(99, dtype=torch.uint8), 0, False), "Not a JPEG file"),
        (
            "torchaudio::forced_align",
            (torch.ones(1, 2, 3), torch.tensor([[1.0]]), torch.tensor([2]), torch.tensor([1]), 0),
            "targets must be int32 or int64",
        ),
    ],
)
def test_bad_arguments_give_the_librarys_own_message(host, name, args, words):
    with pytest.raises(RuntimeError, match=words) as theirs:
        their_operator(name)(*args)
    assert host(name.partition("::")[0]).answer(name, *args)["error"] == f"{name}: {theirs.value}"
