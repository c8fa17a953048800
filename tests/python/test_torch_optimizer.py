"""What a replay of a .pt2 folds and fuses. It must give PyTorch's values, and the plain replay's strides."""

import math
import re
from pathlib import Path

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")]

nn = torch.nn
F = torch.nn.functional
AUTO = torch.export.Dim.AUTO
IMAGE, TOKENS = (2, 8, 6, 7), (2, 20, 8)


class Model(nn.Module):
    def __init__(self, step):
        super().__init__()
        torch.manual_seed(0)
        self.step = step
        self.a, self.b = nn.Conv2d(8, 8, 3, padding=1), nn.Conv2d(8, 8, 1, bias=False)
        self.depthwise = nn.Conv2d(8, 8, 3, padding="same", dilation=2, groups=8)
        self.strided = nn.Conv2d(8, 6, (3, 2), stride=(2, 1), padding=(0, 1), groups=2)
        self.line = nn.Conv1d(20, 8, 3, stride=2, padding=1)
        self.norm = nn.BatchNorm2d(8)
        self.p, self.q = nn.Linear(8, 8), nn.Linear(8, 8, bias=False)
        self.gain = nn.Parameter(torch.randn(8))
        for tensor in self.norm.weight, self.norm.bias, self.norm.running_mean, self.norm.running_var:
            tensor.data.uniform_(0.5, 2)

    def forward(self, x):
        return self.step(self, x)


@pytest.fixture(params=["as exported", "decomposed"])
def load(request, tmp_path):
    """The decomposed graph also has symbolic sizes."""

    def export(model, x):
        if request.param == "decomposed":
            program = torch.export.export(model, (x,), dynamic_shapes=[[AUTO] * x.dim()]).run_decompositions()
        else:
            program = torch.export.export(model, (x,))
        torch.export.save(program, tmp_path / "model.pt2")
        return opyard.Graph.load(tmp_path / "model.pt2")

    return export


def run(graph, x):
    return [torch.from_dlpack(output) for output in graph.run([x.clone()])]


def check(graph, model, x):
    with torch.no_grad():
        expected = torch.utils._pytree.tree_leaves(model(x.clone()))
    with opyard.Profiler():
        plain = run(graph, x)
    first = run(graph, x)
    for got, wanted in zip(first, expected, strict=True):
        rtol = 1e-4 if wanted.dtype == torch.float32 else 1e-2
        torch.testing.assert_close(got, wanted, rtol=rtol, atol=1e-5, equal_nan=True)
    assert [output.stride() for output in first] == [output.stride() for output in plain]
    for output in run(graph, x):
        output.zero_()
    torch.testing.assert_close(run(graph, x), first, rtol=0, atol=0, equal_nan=True)


def residual_block(m, x):
    y = m.a(x).relu()
    out = m.norm(m.b(F.relu_(m.norm(m.a(y)))))
    out += y
    return F.max_pool2d(out.relu_(), 2)


def two_branches(m, x):
    out = m.norm(m.a(x))
    out += m.b(x)
    return m.strided(out.relu_())


def squeeze_and_excite(m, x):
    y = F.hardswish(m.norm(m.depthwise(x)), inplace=True)
    return F.silu(m.b(y * F.hardsigmoid(m.b(y.mean((2, 3), keepdim=True))))).mean((2, 3))


def frozen_norm(m, x):
    scale = m.norm.running_var.rsqrt().view(1, -1, 1, 1)
    return F.relu6(m.a(x) * scale - m.gain[:, None, None])


def inverted_bottleneck(m, x):
    y = m.depthwise(x).permute(0, 2, 3, 1)
    y = (m.q(F.gelu(m.p(F.layer_norm(y, [8])))) * m.gain).permute(0, 3, 1, 2) + x
    return y, m.a(y), m.b(y) + x


def feed_forward(m, x):
    y = m.p(x)
    y = 0.5 * y * (1 + torch.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))
    return F.dropout(m.q(y), training=False).to(torch.float32) + x


def heads_of(x):
    return x.unflatten(-1, (2, 4)).transpose(1, 2)


def attention(m, x):
    q, k = heads_of(m.p(x)), heads_of(m.q(x))
    mask = torch.where(x[:, None, None, :, 0] > -1, 0, -math.inf)
    weights = F.dropout((q @ k.transpose(2, 3) / 2 + mask).softmax(-1), training=False)
    return weights @ heads_of(x)


def masked_attention(m, x):
    q = heads_of(m.p(x))
    out = F.scaled_dot_product_attention(q, heads_of(x), heads_of(x), x[:, None, :, :1] > 0)
    return m.q(out.transpose(1, 2).flatten(2))


def shared_heads(m, x):
    def repeated(y):
        y = heads_of(y)[:, :, None].expand(-1, -1, 3, -1, -1)
        return y.reshape(x.shape[0], 6, x.shape[1], 4)

    return F.scaled_dot_product_attention(heads_of(x).repeat(1, 3, 1, 1), repeated(m.p(x)), repeated(x))


def rms_norms(m, x):
    def normalized(y):
        wide = y.to(torch.float32)
        return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(y.dtype)

    return m.gain * normalized(x), normalized(x.bfloat16())


def positions(m, x):
    return x + torch.arange(8.0).cos(), torch.ones(3), torch.zeros(8).add_(x[0, 0]), m.gain.exp()[:2]


FUSED = [
    (residual_block, IMAGE, [r"conv\w+, \w*batch_norm\w*, relu_?\n", r"batch_norm\w*, add_?.Tensor, relu"]),
    (two_branches, IMAGE, [r"batch_norm\w*, add_?.Tensor, relu"]),
    (
        squeeze_and_excite,
        IMAGE,
        [r"norm\w*, (hardswish_|.*mul.Tensor, div)", ", (hardsigmoid|.*clamp, div)", "silu|sigmoid, mul"],
    ),
    (frozen_norm, IMAGE, ["fold %rsqrt", "mul.Tensor, sub.Tensor, (relu6|hardtanh)"]),
    (inverted_bottleneck, IMAGE, [", gelu", "(linear|view), mul.Tensor"]),
    (feed_forward, TOKENS, ["pow.*tanh.*mul.Tensor\n", "to.dtype, add.Tensor|metadata, add.Tensor"]),
    (attention, TOKENS, ["(matmul|bmm).*softmax.*(matmul|bmm)"]),
    (masked_attention, TOKENS, ["= linear\n|softmax.*where.*bmm"]),
    (shared_heads, TOKENS, ["unsqueeze, expand, reshape.*attention|softmax.*bmm"]),
    (lambda m, x: F.gelu(m.line(x)).transpose(1, 2), TOKENS, [r"conv\w+, gelu"]),
    (rms_norms, TOKENS, ["fuse %mul.* = pow.*rsqrt.*mul.*mul", "= (to.dtype|_to_copy), pow.*rsqrt.*to"]),
    (positions, TOKENS, ["fold %cos"]),
]


@pytest.mark.parametrize(("step", "shape", "patterns"), FUSED, ids=[case[0].__name__ for case in FUSED])
def test_calls_are_fused(load, step, shape, patterns):
    model, x = Model(step).eval(), torch.randn(shape)
    graph = load(model, x)
    for pattern in patterns:
        assert re.search(pattern, graph.optimizations())
    check(graph, model, x)


def writes_between(m, x):
    y = m.a(x)
    x.mul_(2)
    return y.relu() + x


def writes_through_a_view(m, x):
    y = m.a(x)
    y.flatten(1)[:, ::2] = 0
    return m.b(y)


def writes_through_a_view_before_an_activation(m, x):
    y = m.a(x)
    y[..., :2] *= 5
    z = m.b(y.sigmoid())
    z[:, 0].zero_()
    return F.silu(z)


def writes_through_a_view_inside_a_formula(m, x):
    y = m.a(x)
    gate = y.sigmoid()
    gate[:, 1].fill_(2)
    return gate * y


def masks_scores_through_a_view(m, x):
    scores = x @ x.transpose(-1, -2)
    scores[..., 0].fill_(-math.inf)
    return scores.softmax(-1) @ x


def writes_to_a_copy(m, x):
    y = x.exp()
    kept = y.clone()
    y += 1
    return kept * y


def keeps_the_residual(m, x):
    y = m.a(x)
    part = y[:, :2]
    return (m.b(x) + y).sum(1), part.sum(1), (m.b(x) + x).sum(1), x.sum(1)


def addresses_storage(m, x):
    return m.b(m.a(x).relu()).as_strided([5], [3])


def gates_a_feature_map(m, x):
    y = m.a(x)
    return m.b(y * m.p(y.mean((2, 3))).sigmoid().view(-1, 8, 1, 1))


def broadcasts(m, x):
    return m.b(x.mean((2, 3), keepdim=True)) + x, m.a(x) * m.gain[:7], m.b(x) / 0


@pytest.mark.parametrize(
    "step",
    [
        writes_between,
        writes_through_a_view,
        writes_through_a_view_before_an_activation,
        writes_through_a_view_inside_a_formula,
        masks_scores_through_a_view,
        writes_to_a_copy,
        keeps_the_residual,
        addresses_storage,
        gates_a_feature_map,
        broadcasts,
    ],
)
def test_what_could_tell_a_fusion_from_its_calls_cannot(load, step):
    model, x = Model(step).eval(), torch.randn(IMAGE)
    check(load(model, x), model, x)


def test_a_channels_last_model_stays_so(load):
    model = Model(residual_block).eval().to(memory_format=torch.channels_last)
    x = torch.randn(IMAGE).contiguous(memory_format=torch.channels_last)
    check(load(model, x), model, x)


def test_a_softmax_over_no_key_is_still_nan(load):
    model, x = Model(attention).eval(), torch.randn(TOKENS)
    graph = load(model, x)
    x[0, :, 0] = -2
    assert run(graph, x)[0].isnan().any()
    check(graph, model, x)


def test_an_error_in_a_call_on_constants_comes_with_the_run(tmp_path):
    model = Model(lambda m, x: m.p(x) + m.gain[torch.full([1], 99)])
    torch.export.save(torch.export.export(model, (torch.ones(TOKENS),)), tmp_path / "model.pt2")
    graph = opyard.Graph.load(tmp_path / "model.pt2")
    for _ in range(2):
        with pytest.raises(opyard.ArgumentError, match=r"(?s)99.*In call 3 of the graph, %index"):
            graph.run([torch.ones(TOKENS)])


def mapped_kilobytes(path):
    mapping = Path("/proc/self/smaps").read_text().partition(str(path))[2]
    return int(re.search(r"Rss:\s+(\d+)", mapping)[1])


class Wide(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(2048, 2048)

    def forward(self, x, *cache):
        return torch.cat([*cache, self.layer(x)])


@pytest.mark.parametrize(
    ("rows", "has_cache", "is_packed"), [(32, False, True), (2, False, False), (32, True, False)]
)
def test_a_weight_is_in_memory_once(tmp_path, rows, has_cache, is_packed):
    inputs = (torch.ones(rows, 2048), torch.ones(3, 2048))[: 1 + has_cache]
    shapes = {"x": {0: AUTO}} | ({"cache": ({0: AUTO},)} if has_cache else {})
    torch.export.save(torch.export.export(Wide(), inputs, dynamic_shapes=shapes), tmp_path / "model.pt2")
    graph = opyard.Graph.load(tmp_path / "model.pt2")
    graph.run(list(inputs))
    assert (mapped_kilobytes(tmp_path / "model.pt2") < 8192) == is_packed
