"""Recurrent networks, a mixture of experts and the optimisers, in strict mode and held against PyTorch."""

import contextlib
import copy

import pytest

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

nn, functional = torch.nn, torch.nn.functional


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_agrees(run, model, grad_mode=contextlib.nullcontext):
    """Runs copies of `model` in both libraries, and gives the names of the operators that opyard ran."""
    with grad_mode():
        theirs = run(copy.deepcopy(model))
    own = copy.deepcopy(model)
    with grad_mode(), bridge.Mode(strict=True) as mode:
        ours = run(own)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
    return {name.removeprefix("aten::") for name in mode.report.opyard}


def with_gradients(model, results):
    if not torch.is_grad_enabled():
        return results
    sum((x * x).mean() for x in results).backward()
    return results, [weight.grad for weight in model.parameters()]


DEEP = {"num_layers": 2, "bidirectional": True, "batch_first": True}


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("is_packed", [False, True], ids=["padded", "packed"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("LSTM", {}),
        ("LSTM", DEEP),
        ("LSTM", {"proj_size": 3, "bias": False}),
        ("GRU", {}),
        ("GRU", DEEP),
        ("RNN", DEEP),
    ],
)
def test_a_recurrent_network_agrees(kind, options, is_packed, grad_mode):
    sequences = torch.randn(4, 4, 5)
    batch_first = options.get("batch_first", False)

    def run(model):
        if is_packed:
            packed = nn.utils.rnn.pack_padded_sequence(sequences, [2, 4, 1, 2], batch_first, False)
            output, state = model(packed)
            output, _ = nn.utils.rnn.pad_packed_sequence(output, batch_first, total_length=5)
        else:
            output, state = model(sequences)
        return with_gradients(model, [output, *(state if kind == "LSTM" else [state])])

    ran = assert_agrees(run, getattr(nn, kind)(5, 6, **options), grad_mode)
    # Only there does PyTorch leave the layers in one piece.
    if grad_mode is torch.inference_mode:
        name = "rnn_tanh" if kind == "RNN" else kind.lower()
        assert f"{name}.{'data' if is_packed else 'input'}" in ran


def test_an_lstm_from_the_mode_has_its_backward_pass_outside_it():
    model, sequences = nn.LSTM(5, 6), torch.randn(4, 3, 5)
    expected = torch.autograd.grad(model(sequences)[0].sum(), model.parameters())
    with bridge.Mode(strict=True):
        with bridge.Mode(strict=True):
            pass
        loss = model(sequences)[0].sum()
    assert torch.backends.mkldnn.enabled
    torch.testing.assert_close(torch.autograd.grad(loss, model.parameters()), expected)


class Experts(nn.Module):
    """Each token goes to the two of four gated networks that its router prefers."""

    def __init__(self, width, is_grouped):
        super().__init__()
        self.is_grouped = is_grouped
        self.router = nn.Linear(width, 4, bias=False)
        self.up = nn.Parameter(torch.randn(4, 4 * width, width) / 4)
        self.down = nn.Parameter(torch.randn(4, width, 2 * width) / 4)

    @staticmethod
    def gated(sums):
        gate, value = sums.chunk(2, -1)
        return functional.silu(gate) * value

    def forward(self, tokens):
        weights, chosen = self.router(tokens).softmax(-1).topk(2)
        weights = weights / weights.sum(-1, keepdim=True)
        mixed = torch.zeros_like(tokens)
        if self.is_grouped:
            order = chosen.flatten().argsort(stable=True)
            ends = functional.one_hot(chosen.flatten(), 4).sum(0).cumsum(0, dtype=torch.int32)
            hidden = self.gated(torch._grouped_mm(tokens[order // 2], self.up.mT, ends))
            answers = torch._grouped_mm(hidden, self.down.mT, ends)
            return mixed.index_add_(0, order // 2, answers * weights.flatten()[order, None])
        for expert, mask in enumerate(functional.one_hot(chosen, 4).permute(2, 1, 0)):
            rank, token = torch.where(mask)
            hidden = self.gated(functional.linear(tokens[token], self.up[expert]))
            mixed.index_add_(
                0, token, functional.linear(hidden, self.down[expert]) * weights[token, rank, None]
            )
        return mixed


class MixtralLayer(nn.Module):
    """Four heads of queries share two of keys and values, and positions rotate them."""

    def __init__(self, width, is_grouped):
        super().__init__()
        self.norms = nn.ModuleList([nn.RMSNorm(width), nn.RMSNorm(width)])
        self.heads = nn.Linear(width, 2 * width, bias=False)
        self.merge = nn.Linear(width, width, bias=False)
        self.experts = Experts(width, is_grouped)

    def forward(self, x):
        heads = self.heads(self.norms[0](x)).unflatten(-1, (8, -1)).transpose(1, 2)
        half = heads.size(-1) // 2
        angles = torch.outer(torch.arange(x.size(1)), 100 ** (-torch.arange(half) / half)).repeat(1, 2)
        query, key, value = heads.split([4, 2, 2], 1)
        query, key = (
            part * angles.cos() + torch.cat([-part[..., half:], part[..., :half]], -1) * angles.sin()
            for part in (query, key)
        )
        seen = functional.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return x + self.experts(self.norms[1](x).flatten(0, 1)).view_as(x)


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
@pytest.mark.parametrize("is_grouped", [False, True], ids=["loop", "grouped"])
def test_a_small_mixtral_agrees(is_grouped, grad_mode):
    layers = [MixtralLayer(16, is_grouped) for _ in range(2)]
    model = nn.Sequential(nn.Embedding(30, 16), *layers, nn.RMSNorm(16), nn.Linear(16, 30, bias=False))
    tokens = torch.randint(30, (2, 7))

    def run(model):
        logits = model(tokens)
        loss = functional.cross_entropy(logits[:, :-1].flatten(0, 1), tokens[:, 1:].flatten())
        return with_gradients(model, [logits, loss])

    assert ("_grouped_mm" in assert_agrees(run, model, grad_mode)) == is_grouped


def small_network():
    return nn.Sequential(nn.Linear(5, 20), nn.Tanh(), nn.Linear(20, 2))


@pytest.mark.parametrize("way", ["default", "foreach", "fused"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("AdamW", {}),
        ("Adam", {"amsgrad": True, "maximize": True}),
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adagrad", {"lr_decay": 0.1}),
    ],
)
def test_an_optimizer_agrees_with_gradient_clipping(kind, options, way):
    x, y = torch.randn(8, 5), torch.randn(8, 2)
    chosen = {} if way == "default" else {way: True}
    foreach = None if way == "default" else True

    def run(model):
        optimizer = getattr(torch.optim, kind)(
            model.parameters(), 0.01, weight_decay=0.1, **options, **chosen
        )
        norms = []
        for _ in range(3):
            optimizer.zero_grad(set_to_none=way == "default")
            functional.mse_loss(model(x), y).backward()
            norms.append(nn.utils.clip_grad_norm_(model.parameters(), 0.25, foreach=foreach))
            nn.utils.clip_grad_value_(model.parameters(), 0.03, foreach=foreach)
            optimizer.step()
        return norms, list(model.parameters()), optimizer.state_dict()["state"]

    ran = assert_agrees(run, small_network())
    assert (f"_fused_{kind.lower()}_" in ran) == (way == "fused")


@pytest.mark.parametrize("kind", ["Adadelta", "Adamax", "ASGD", "NAdam", "RAdam", "RMSprop", "Rprop"])
def test_another_optimizer_agrees_on_lists(kind):
    x = torch.randn(8, 5)

    def run(model):
        optimizer = getattr(torch.optim, kind)(model.parameters(), foreach=True)
        for _ in range(2):
            model(x).square().mean().backward()
            optimizer.step()
        return list(model.parameters())

    assert_agrees(run, small_network())


@pytest.mark.parametrize("fused", [False, True])
def test_a_scaled_loss_skips_the_step_that_overflows(fused):
    x = torch.randn(8, 5)

    def run(model):
        optimizer = torch.optim.AdamW(model.parameters(), 0.01, fused=fused)
        scaler = torch.amp.GradScaler("cpu", init_scale=16, growth_interval=2)
        scales = []
        for factor in 1, torch.inf, 1, 1:
            optimizer.zero_grad()
            scaler.scale(model(x).square().mean() * factor).backward()
            scaler.step(optimizer)
            scaler.update()
            scales.append(scaler.get_scale())
        assert scales == [16, 8, 8, 16]
        return list(model.parameters())

    assert_agrees(run, small_network())
