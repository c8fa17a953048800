"""Small models of images and volumes, with random weights, in strict mode."""

import copy

import pytest

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch
nn, F = torch.nn, torch.nn.functional


class VolumeNet(nn.Module):
    """A 3-D U-Net of one level, with a classifier on its features."""

    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(
            nn.Conv3d(2, 4, 3, padding="same", padding_mode="replicate"), nn.BatchNorm3d(4), nn.ReLU()
        )
        self.lower = nn.Sequential(
            nn.MaxPool3d(2),
            nn.Conv3d(4, 6, 3, padding=1, padding_mode="circular"),
            nn.InstanceNorm3d(6, affine=True, track_running_stats=True),
            nn.ReLU(),
        )
        self.up = nn.ConvTranspose3d(6, 4, 2, stride=2)
        self.head = nn.Sequential(nn.AdaptiveAvgPool3d(2), nn.Flatten(), nn.Linear(14 * 8, 3))

    def forward(self, volumes):
        fine = self.first(volumes)
        coarse = self.lower(fine)
        resized = F.interpolate(coarse, fine.shape[2:], mode="trilinear")
        return self.head(torch.cat([fine, self.up(coarse), resized], 1))


class DinoBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.projection = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.layer_scales = nn.Parameter(torch.rand(2, width))

    def forward(self, x):
        heads = self.qkv(x).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        x = x + self.layer_scales[0] * self.projection(attended)
        return x + self.layer_scales[1] * self.mlp(x)


class Dino(nn.Module):
    """DINOv2's architecture. Its position embeddings are for 5 by 5 patches, and are resized to others."""

    def __init__(self, antialias, width=16):
        super().__init__()
        self.antialias = antialias
        self.patches = nn.Conv2d(3, width, 14, stride=14)
        self.token = nn.Parameter(torch.randn(1, 1, width))
        self.positions = nn.Parameter(torch.randn(1, 26, width))
        self.blocks = nn.Sequential(DinoBlock(width), DinoBlock(width), nn.LayerNorm(width))

    def forward(self, images):
        patches = self.patches(images)
        grid = self.positions[:, 1:].reshape(1, 5, 5, -1).permute(0, 3, 1, 2)
        grid = F.interpolate(grid, patches.shape[2:], mode="bicubic", antialias=self.antialias)
        token = (self.token + self.positions[:, :1]).expand(len(images), -1, -1)
        return self.blocks(torch.cat([token, (patches + grid).flatten(2).transpose(1, 2)], 1))


def step(model, sample):
    """The result, the gradients and the running statistics."""
    result = model(sample)
    result.sin().sum().backward()
    return [result, *(parameter.grad for parameter in model.parameters()), *model.buffers()]


def operators_of_step(model, sample):
    theirs = step(copy.deepcopy(model), sample)
    with bridge.Mode(strict=True) as mode:
        ours = step(model, sample)
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)
    assert not mode.report.pytorch
    return {name.removeprefix("aten::") for name in mode.report.opyard}


def test_a_net_of_volumes_has_pytorchs_gradients():
    torch.manual_seed(0)
    assert operators_of_step(VolumeNet(), torch.randn(2, 2, 6, 8, 10, requires_grad=True)) >= {
        "max_pool3d_with_indices_backward",
        "replication_pad3d_backward",
        "upsample_trilinear3d_backward",
        "_adaptive_avg_pool3d_backward",
    }


@pytest.mark.parametrize(
    ("antialias", "resizing"), [(False, "upsample_bicubic2d"), (True, "_upsample_bicubic2d_aa")]
)
def test_dinov2_resizes_its_position_embeddings(antialias, resizing):
    torch.manual_seed(0)
    called = operators_of_step(Dino(antialias), torch.randn(2, 3, 42, 98))
    assert called >= {resizing, f"{resizing}_backward"}
