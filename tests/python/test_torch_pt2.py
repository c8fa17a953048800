"""What torch.export.save writes runs as PyTorch runs the model, before and after run_decompositions."""

import collections
import dataclasses
import math
import pickle

import pytest

import opyard

torch = pytest.importorskip("torch")
higher_order = pytest.importorskip("torch._higher_order_ops")
leaves = pytest.importorskip("torch.utils._pytree").tree_leaves
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")]

Dim = torch.export.Dim
F = torch.nn.functional
ROWS = ({0: Dim.DYNAMIC},)


class Model(torch.nn.Module):
    def __init__(self, step):
        super().__init__()
        torch.manual_seed(0)
        self.step = step
        self.layer = torch.nn.Linear(4, 4)
        self.norm = torch.nn.BatchNorm1d(4)
        self.register_buffer("total", torch.zeros(4))
        self.register_buffer("cache", torch.zeros(16, 4), persistent=False)
        self.register_buffer("length", torch.tensor(0))

    def forward(self, x):
        return self.step(self, x)


@pytest.fixture(params=["as exported", "decomposed"])
def convert(request, tmp_path):
    def load(model, args, kwargs=None, **options):
        program = torch.export.export(model, args, kwargs, **options)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.pt2"
        torch.export.save(program.run_decompositions() if request.param == "decomposed" else program, path)
        return opyard.Graph.load(path)

    return load


def run(graph, inputs):
    return [torch.from_dlpack(output.detach()) for output in graph.run(inputs)]


def as_tensors(result):
    kinds = {int: torch.int64, float: torch.float64, bool: torch.bool}
    return [
        x if torch.is_tensor(x) else torch.tensor(x, dtype=kinds[type(x)])
        for x in leaves(result)
        if x is not None
    ]


def arithmetic(self, x):
    n = x.shape[0]
    return (
        *(n // 2, -n // 4, -n % 3, n**2, n / 4, n << 2, math.trunc(n / 4), n > 3, None, 7),
        *(torch.sym_max(n, 4), torch.sym_min(n, 4), torch.sym_sqrt(n), torch.sym_ite(n > 3, n, n + 9)),
        x * n / (n + 0.5),
        x.new_ones(n * 2 + 1, 2),
        F.layer_norm(x, [4]) * n**-0.5,
    )


def numbers_for_tensors(self, x):
    narrow, small = x.sum().bfloat16(), (x > 0).sum().to(torch.uint8)
    return (
        narrow * 0.1,
        1 - narrow,
        small + 3,
        small / 300,
        x.long() * 0.5,
        (x > 0) + 1,
        x.double() * 0.1,
        x * 1j,
    )


def data_dependent(self, x):
    count = (x > 0).sum().item()
    torch._check(count >= 1)
    return x.nonzero(), x[x > 0] * x.max().item(), torch.arange(count), torch.unique(x.round())


def branches(self, x):
    def nested(x):
        return torch.cond(x.shape[0] > 3, lambda x: x * x.shape[0], lambda x: x.sin(), (x,))

    return torch.cond(x.sum() > 0, lambda x: self.layer(x), nested, (x,)), torch.cond(
        x.sum() > 0, nested, torch.cos, (x,)
    )


def loops(self, x):
    step = lambda i, x: (i + 1, self.layer(x))  # noqa: E731
    never = higher_order.while_loop(lambda x: x.sum() > 1e9, lambda x: (x * 2,), (x,))
    return higher_order.while_loop(lambda i, x: i < x.shape[0], step, (torch.tensor(0), x)), never


def scans(self, x):
    return higher_order.scan(lambda c, row: (c + row, c * row), torch.ones(4), x), higher_order.map(
        torch.exp, x
    )


def autocast(self, x):
    with torch.autocast("cpu", torch.bfloat16):
        low = F.layer_norm(self.layer(x), [4], self.norm.weight, self.norm.bias)
        mixed = low + x, torch.cat([low, x]), F.mse_loss(low, x), low * x.sum(), low.view(torch.int16)[:, :0]
        with torch.autocast("cpu", enabled=False):
            exact = self.layer(x)
    return low, mixed, exact


def cache(self, x):
    self.cache.index_copy_(0, self.length + torch.arange(x.shape[0]), x)
    self.length += x.shape[0]
    return self.cache.sum(0), self.length * 1


def replaced_buffer(self, x):
    self.total = self.total + x.sum(0)
    return self.total * 1


def shifted_buffers(self, x):
    oldest = self.norm.running_mean + 0
    self.norm.running_mean.copy_(self.total)
    self.total.copy_(x[1])
    return oldest


def written_input(self, x):
    x[0].mul_(2)
    return x + 1


@torch.library.custom_op("pt2_test::add_into", mutates_args=["target"])
def add_into(source: torch.Tensor, target: torch.Tensor, times: int = 1) -> torch.Tensor:
    target.add_(source * times)
    return source * 2


add_into.register_fake(lambda source, target, times=1: source * 2)


def custom_writes(self, x):
    y = x * 1
    return (
        add_into(x, y, 3),
        add_into(x[0], y[1]),
        add_into(x[:1], y[1:2]),
        add_into(x[0], self.total),
        y,
        self.total * 1,
    )


@pytest.fixture
def custom_operator():
    def kernel(source, target, times=1):
        target.add_(source * times)
        return source * 2

    with opyard.Library("pt2_test") as library:
        library.define("add_into(Tensor source, Tensor(a!) target, int times=1) -> Tensor")
        library.impl("add_into", kernel)
        yield


STEPS = {
    function.__name__: function
    for function in (
        *(arithmetic, numbers_for_tensors, data_dependent, branches, loops, scans, autocast),
        *(cache, replaced_buffer, shifted_buffers, written_input, custom_writes),
    )
} | {
    "training_norm": lambda self, x: (
        self.norm(x),
        self.norm.running_var * 1,
        self.norm.num_batches_tracked * 1,
    ),
    "views": lambda self, x: (
        x.reshape(-1),
        x.contiguous().view(-1, 2),
        (x.t() * 2).unfold(1, 2, 1),
        x.diagonal(),
    ),
    "effects": lambda self, x: torch.linalg.inv(x.t() @ x + torch.eye(4)),
    "special_values": lambda self, x: (
        x.clamp(-math.inf, math.inf),
        x.masked_fill(x > 0, math.nan),
        x[:, [0, 2]],
    ),
}


@pytest.mark.usefixtures("custom_operator")
@pytest.mark.parametrize("name", STEPS)
def test_other_sizes_give_what_the_model_does_also_in_opyards_format(convert, name):
    loaded = convert(Model(STEPS[name]), (torch.rand(4, 4),), dynamic_shapes=({0: Dim.AUTO},))
    stored = pickle.loads(pickle.dumps(loaded))
    assert str(stored) == str(loaded)
    for graph in loaded, stored:
        model = Model(STEPS[name])
        for rows, sign in (6, 1), (4, -1), (5, 1):
            ours = torch.rand(rows, 4) * sign
            ours[0, 0] = 0.25
            theirs = ours.clone()
            got, expected = run(graph, [ours]), as_tensors(model(theirs))
            torch.testing.assert_close((got, ours), (expected, theirs), equal_nan=True, rtol=1e-5, atol=1e-5)


@pytest.mark.usefixtures("custom_operator")
def test_the_first_form_of_a_functionalized_call_runs(convert):
    def step(self, x):
        y = x * 1
        return add_into(x, y, 3), y

    with pytest.importorskip("torch._export.config").patch(enable_auto_functionalized_v2_for_export=False):
        graph = convert(Model(step), (torch.rand(4, 4),))
    x = torch.rand(4, 4)
    torch.testing.assert_close(run(graph, [x]), [x * 2, x * 4])


def test_a_region_that_is_called_twice_runs(convert):
    region = torch.compiler.nested_compile_region(lambda x: x.sin() * 2)
    graph, x = (
        convert(Model(lambda self, x: region(region(x))), (torch.rand(4, 4),), strict=True),
        torch.rand(4, 4),
    )
    torch.testing.assert_close(run(graph, [x]), [(x.sin() * 2).sin() * 2])


def test_inputs_of_other_strides_are_right_or_refused(convert):
    x = torch.rand(4, 6).t()
    for example in torch.rand(4, 4), torch.rand(4, 4).t():
        graph = convert(Model(STEPS["views"]), (example,), dynamic_shapes=({0: Dim.AUTO},))
        for given in x[:4], x[:4].contiguous(), torch.rand(5, 4)[1:]:
            torch.testing.assert_close(run(graph, [given]), list(STEPS["views"](None, given)))
    before = x.clone()
    with pytest.raises(opyard.ArgumentError, match="writes to it"):
        convert(Model(written_input), (torch.rand(4, 4),), dynamic_shapes=ROWS).run([x])
    assert torch.equal(x, before)


def test_an_input_is_not_copied_away_from_one_that_is_written(convert):
    class Writes(torch.nn.Module):
        def forward(self, x, y):
            return x.add_(1) + y

    graph, both = convert(Writes(), (torch.ones(3, 3), torch.ones(3, 3))), torch.zeros(3, 3)
    with pytest.raises(opyard.ArgumentError, match=r"(?s)input 'y'.*writes to it"):
        graph.run([both, both.t()])
    assert run(graph, [both, torch.zeros(3, 3).t()])[0].unique().tolist() == [1]


def test_a_kernel_may_give_other_strides_than_pytorchs(convert):
    model = Model(lambda self, x: (x.exp().view(-1), x.exp().as_strided([2, 2], [4, 2], 1)))
    graph, x = convert(model, (torch.rand(4, 4),)), torch.rand(4, 4)
    with opyard.Library("aten") as library:
        library.impl("exp", lambda x: (x.expm1() + 1).t().contiguous().t(), "CPU")
        torch.testing.assert_close(run(graph, [x]), list(model(x)))


Pair = collections.namedtuple("Pair", "left right")
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="pt2_test.Pair")


@dataclasses.dataclass
class Batch:
    tokens: torch.Tensor
    mask: torch.Tensor


torch.export.register_dataclass(Batch, serialized_type_name="pt2_test.Batch")


class Nested(torch.nn.Module):
    def forward(self, pair, parts, *more, batch, count, mode="sum", **rest):
        rows = (
            pair.left
            + pair.right
            + parts["a"][0]
            + parts[7]
            + more[0]
            + batch.tokens * batch.mask
            + rest["last"]
        )
        return {"rows": [rows * count, None], "mode": mode}


@pytest.mark.parametrize("strict", [False, True])
def test_inputs_go_by_name_nested_or_flat(tmp_path, strict):
    def arguments(rows, count):
        x = list(torch.rand(8, rows).unbind())
        x = [item.clone() for item in x]
        keywords = {"batch": Batch(x[5], x[6]), "count": count, "mode": "sum", "last": x[7]}
        return x, (Pair(x[0], x[1]), {"a": [x[2]], 7: x[3]}, x[4]), keywords

    x, args, kwargs = arguments(3, 4)
    shapes = torch.export.ShapesCollection()
    for item in x:
        shapes[item] = ROWS[0]
    specs = shapes.dynamic_shapes(Nested(), args, kwargs) | {"count": Dim.DYNAMIC}
    torch.export.save(
        torch.export.export(Nested(), args, kwargs, dynamic_shapes=specs, strict=strict), tmp_path / "m.pt2"
    )
    graph = opyard.Graph.load(tmp_path / "m.pt2")
    names = [
        "pair.left",
        "pair.right",
        "parts['a'][0]",
        "parts[7]",
        "more_0",
        "batch.tokens",
        "batch.mask",
        "count",
        "last",
    ]
    assert (list(graph.inputs), graph.output_names) == (names, ["output['rows'][0]"])

    x, args, kwargs = arguments(5, 6)
    expected = Nested()(*args, **kwargs)["rows"][:1]
    named = {"more_0": args[2], "parts": dict(reversed(args[1].items())), "pair": args[0], **kwargs}
    for inputs in named, [*args, *kwargs.values()], [*x[:7], 6, x[7]]:
        torch.testing.assert_close(run(graph, inputs), expected)
    for change, message in (
        ({"mode": "mean"}, "input 'mode' is 'mean', but the graph was exported for 'sum'"),
        ({"last": torch.rand(4)}, "dimension 0 of input 'last' is 4"),
        ({"count": -1}, "input 'count' is -1"),
        ({"parts": {7: x[3]}}, r"input 'parts\['a'\]\[0\]' of the graph is missing"),
        ({"lost": x[0]}, "no input 'lost'"),
    ):
        with pytest.raises(opyard.ArgumentError, match=message):
            graph.run(named | change)


def test_a_branch_on_a_size_is_a_guard(convert):
    model = Model(lambda self, x: x + 1 if x.shape[0] % 3 == 0 else x - 1)
    graph = convert(model, (torch.rand(4, 4),), dynamic_shapes=ROWS)
    assert run(graph, [torch.zeros(5, 4)])[0].unique().tolist() == [-1]
    with pytest.raises(
        opyard.ArgumentError, match=r"dimension 0 of input 'x' is 6, but .* x.size\(\)\[0\] % 3 != 0"
    ):
        graph.run([torch.zeros(6, 4)])
    with pytest.raises(opyard.ArgumentError, match="dimension 1 of input 'x' is 5"):
        graph.run([torch.zeros(5, 5)])


def test_an_assertion_on_data_fails_in_the_run(convert):
    graph = convert(Model(data_dependent), (torch.rand(4, 4),))
    with pytest.raises(
        opyard.ArgumentError, match=r"(?s)>= 1.*In call \d+ of the graph, aten::_assert_scalar"
    ):
        graph.run([-torch.rand(4, 4)])


def gradients(self, x):
    with torch.no_grad():
        scale = self.layer(x).abs().mean()
    y = torch.cond(x.sum() > 0, lambda x: self.layer(x), torch.sin, (x,))
    return (self.norm(y) * x * scale).square().sum()


def test_gradients_reach_inputs_and_parameters(convert):
    model, x = Model(gradients), torch.rand(6, 4, requires_grad=True)
    model.norm.bias.requires_grad_(False)
    state = convert(model, (torch.rand(4, 4),), dynamic_shapes=ROWS).new_state()
    ours, parameters = opyard.from_dlpack(x.detach()).requires_grad_(), state.parameters()
    state.run([ours])[0].backward()
    # A decomposed graph no longer says where the model turned gradients off.
    is_marked = "with no gradient" in str(state.graph).partition("aten::abs")[2].partition("\n")[0]
    model.step = (
        gradients
        if is_marked
        else lambda self, x: (self.norm(self.layer(x)) * x * self.layer(x).abs().mean()).square().sum()
    )
    model(x).backward()
    assert not parameters["norm.bias"].requires_grad
    got = {
        name: torch.from_dlpack(p.grad) for name, p in [*parameters.items(), ("x", ours)] if p.requires_grad
    }
    expected = {name: p.grad for name, p in [*model.named_parameters(), ("x", x)] if p.requires_grad}
    torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-4)


def test_weights_keep_their_dtypes_strides_and_ties(convert):
    class Stored(torch.nn.Module):
        def __init__(self):
            super().__init__()
            flat = torch.arange(24.0)
            self.first, self.second = (
                torch.nn.Parameter(flat[:12].view(3, 4).t()),
                torch.nn.Parameter(flat[12::2]),
            )
            self.tied = self.first
            self.plain = torch.tensor([1, 2], dtype=torch.int16)
            for dtype in torch.bfloat16, torch.float16, torch.bool, torch.complex64, torch.uint8:
                self.register_buffer(str(dtype)[6:] + "_values", torch.arange(3).to(dtype))
            self.register_buffer("none", torch.zeros(0, 2))

        def forward(self):
            return self.first, self.second, self.tied, self.plain * 1, *self.buffers()

    graph = convert(Stored(), ())
    for _ in range(2):
        outputs = run(graph, [])
        torch.testing.assert_close(outputs, list(Stored()()))
        outputs[0].zero_()
    assert list(graph.new_state().parameters()) == ["first", "second"]


def test_what_only_a_pickle_describes_is_refused(tmp_path):
    two_tensor = pytest.importorskip("torch.testing._internal.two_tensor")
    model = Model(lambda self, x: x + self.total)
    model.total = two_tensor.TwoTensor(torch.ones(4), torch.ones(4))
    torch.export.save(torch.export.export(model, (torch.ones(4),)), tmp_path / "subclass.pt2")
    torch.save(model.layer.state_dict(), tmp_path / "weights.pt2")
    for name, message in ("subclass", "'total': it is pickled"), ("weights", "it is from torch.save"):
        with pytest.raises(opyard.Error, match=message):
            opyard.Graph.load(tmp_path / f"{name}.pt2")
