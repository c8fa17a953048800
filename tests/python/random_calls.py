"""How to call each general operator at random."""

import torch
from random_arguments import FLOATS, Row, floats

aten = torch.ops.aten


def regrouped(d):
    """Another shape with as many elements."""
    cut = d.randint(0, len(d.shape))
    shape = d.choice([[*d.shape[:cut], -1], [-1, *d.shape[cut:]], [*d.shape[:cut], 1, *d.shape[cut:]]])
    return {"size": shape, "shape": shape}


def parts(d):
    """A slice and an index along `dim`, with tensors of the shapes that they leave."""
    cut = {"dim": d.dim, "start": d.randint(-5, 3), "end": d.randint(-2, 9), "step": d.randint(1, 3)}
    x = d.tensor()
    part = d.tensor(aten.slice(x, **cut).shape)
    return {**cut, "self": x, "src": part, "grad_output": part, "input_sizes": d.shape}


def selection(d):
    part = d.tensor([size for i, size in enumerate(d.shape) if i != d.dim % len(d.shape)])
    return {
        "index": d.randint(-d.extent(), d.extent()),
        "src": part,
        "grad_output": part,
        "input_sizes": d.shape,
    }


def splits(d):
    first = d.randint(0, d.extent())
    return {
        "split_size": d.randint(1, 4),
        "chunks": d.randint(1, 4),
        "split_sizes": [first, d.extent() - first],
    }


def sizes(d):
    numbers = dict(zip(("n", "m", "row", "col", "steps", "window_length"), d.ints(6, 0, 9), strict=True))
    return {
        **numbers,
        "size": d.sizes(d.randint(0, 4)),
        "offset": d.randint(-3, 3),
        "alpha": 0.6,
        "beta": 0.3,
    }


def scatters(d):
    shape = [d.randint(min(size, 1), size) for size in d.shape]
    reduce = d.choice(["sum", "prod", "mean", "amax", "amin"])
    return {
        "index": d.index(shape, d.extent()),
        "src": d.tensor(shape),
        "reduce": reduce,
        "sparse_grad": False,
    }


def indices(d):
    count = d.randint(0, len(d.shape) - 1)
    shape = d.sizes(d.randint(1, 2))
    lists = [d.maybe(d.index(shape, size)) for size in d.shape[:count]]
    last = d.shape[count]
    lists.append(d.index(shape[-1:], last) if d.flag() else d.tensor([last], torch.bool))
    if lists[-1].dtype == torch.bool:
        lists[:-1] = [None] * count
    # Which of several writes to one element stays is left open, so they are summed or all the same.
    values = aten.index(torch.empty(d.shape), lists).shape
    accumulate = d.flag()
    return {"indices": lists, "values": d.tensor(values if accumulate else []), "accumulate": accumulate}


def product(d):
    *batch, _, depth = d.shape
    return {"mat1": d.tensor(), "mat2": d.tensor([*batch, depth, 17])}


ROWS = [
    Row("""abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor log log10 log1p log2
        neg reciprocal round rsqrt sign sin sinh sqrt tan tanh trunc relu sigmoid hardtanh add sub
        rsub mul atan2 fmod remainder pow maximum minimum clamp eq ne lt le gt ge isinf isnan
        logical_and logical_not logical_or logical_xor bitwise_and bitwise_not bitwise_or bitwise_xor
        __and__ __or__ floor_divide equal allclose"""),
    Row("isin", lambda d: {"assume_unique": False}),
    floats("silu elu leaky_relu softplus hardsigmoid hardswish", lambda d: {}),
    floats("gelu gelu_backward", lambda d: {"approximate": d.choice(["none", "tanh"])}),
    floats(
        """threshold_backward sigmoid_backward tanh_backward silu_backward hardtanh_backward
        hardsigmoid_backward hardswish_backward""",
        lambda d: {"self": d.tensor(), "output": d.tensor(), "min_val": -1, "max_val": 2.5},
    ),
    Row("div", lambda d: {"rounding_mode": d.choice([None, "trunc", "floor"])}),
    Row(
        "where masked_fill", lambda d: {"condition": d.broadcast(torch.bool), "mask": d.broadcast(torch.bool)}
    ),
    Row("sum mean prod var std amax amin max min argmax argmin any all cumsum nonzero"),
    Row(
        "sort topk",
        lambda d: {
            "self": d.distinct(d.shape, 99, d.dim).to(d.dtype),
            "k": d.randint(0, d.extent()),
            "sorted": True,
        },
        dtypes=(*FLOATS, torch.int8, torch.int64),
    ),
    floats("softmax log_softmax _softmax _log_softmax _safe_softmax", lambda d: {"half_to_float": False}),
    Row("""alias lift_fresh resolve_conj resolve_neg squeeze unsqueeze transpose flatten unbind flip
        clone contiguous copy _to_copy zero zeros_like ones_like full_like"""),
    Row("roll", lambda d: {"shifts": d.ints(1, -9, 9), "dims": d.choice([[], [d.dim]])}),
    Row("detach", lambda d: {"self": d.tensor().clone()}),
    Row("to", lambda d: {"device": torch.device("cpu")}),
    Row("fill", lambda d: {"value": d.tensor([]) if d.overload == "Tensor" else d.number()}),
    Row("item _local_scalar_dense is_nonzero", lambda d: {"self": d.tensor([1] * len(d.shape))}),
    Row("view reshape _unsafe_view", regrouped),
    Row("unflatten", lambda d: {"sizes": d.choice([[-1, 1], [2, -1], [1, -1, 3]])}),
    Row("t", ranks=(0, 1, 2, 2)),
    Row("permute", lambda d: {"dims": d.sample(range(len(d.shape)), len(d.shape))}),
    Row("expand", lambda d: {"self": d.broadcast(), "size": d.shape, "implicit": False}),
    Row(
        "as_strided",
        lambda d: {"self": d.tensor([9, 9]).contiguous(), "size": d.ints(2, 1, 4), "stride": d.ints(2, 0, 9)},
    ),
    Row(
        "diagonal tril triu", lambda d: {"offset": d.randint(-2, 2), "diagonal": d.randint(-2, 2)}, (2, 3, 4)
    ),
    Row("slice slice_scatter slice_backward", parts, (1, 2, 3, 4)),
    Row("select select_scatter select_backward", selection, (1, 2, 3, 4)),
    Row("split split_with_sizes chunk", splits),
    Row(
        "cat",
        lambda d: {
            "tensors": [
                d.tensor(d.resized(n), d.choice([d.dtype, d.dtype, torch.int8])) for n in d.ints(2, 0, 3)
            ]
        },
    ),
    Row("stack", lambda d: {"tensors": [d.tensor() for _ in range(d.randint(1, 3))]}),
    Row("repeat", lambda d: {"repeats": d.ints(len(d.shape) + d.randint(0, 1), 1, 2)}),
    Row(
        "diff",
        lambda d: {
            "n": d.randint(0, 2),
            "prepend": d.maybe(d.tensor(d.resized(2))),
            "append": d.maybe(d.tensor()),
        },
    ),
    Row("constant_pad_nd", lambda d: {"pad": d.ints(2 * d.randint(0, len(d.shape)), -1, 2)}),
    Row(
        "pad",
        lambda d: {
            "pad": d.ints(2 * len(d.shape) - 4, 0, 1),
            "mode": d.choice(["constant", "reflect", "replicate"]),
        },
        (3, 4),
    ),
    Row(
        """zeros ones full scalar_tensor eye new_zeros new_ones new_full arange linspace logspace
        tril_indices triu_indices bartlett_window blackman_window hamming_window hann_window""",
        sizes,
    ),
    Row(
        "empty empty_like new_empty rand rand_like randn randn_like randperm uniform normal bernoulli",
        sizes,
        is_repeatable=False,
    ),
    Row(
        "empty_strided",
        lambda d: {"size": d.shape, "stride": d.ints(len(d.shape), 0, 9)},
        is_repeatable=False,
    ),
    Row(
        "randint randint_like random",
        lambda d: {"size": d.shape, "low": 0, "high": 2, "from": 0, "to": 2},
        is_repeatable=False,
    ),
    Row(
        "dropout native_dropout",
        lambda d: {"p": d.choice([0, 0.5, 1])},
        dtypes=tuple(FLOATS),
        is_repeatable=False,
    ),
    Row(
        "multinomial",
        lambda d: {"self": d.tensor(low=0.5), "num_samples": d.randint(1, 3)},
        (1, 2),
        tuple(FLOATS),
        False,
    ),
    Row("gather scatter_add scatter_reduce", scatters),
    Row(
        "scatter",
        lambda d: {"index": d.distinct(d.resized(1), d.extent(), d.dim), "src": d.tensor(d.resized(1))},
    ),
    Row(
        "index_select index_add",
        lambda d: {
            "index": d.index([3], d.extent()),
            "source": d.tensor(d.resized(3)),
            "alpha": d.randint(1, 2),
        },
    ),
    Row("index index_put", indices, (1, 2, 3, 4, 4)),
    Row("masked_scatter", lambda d: {"mask": d.broadcast(torch.bool), "source": d.tensor()}),
    Row(
        "embedding",
        lambda d: {
            "indices": d.index(d.sizes(d.randint(0, 2)), d.shape[0]),
            "padding_idx": d.randint(-1, 0),
            "sparse": False,
        },
        (2,),
    ),
    floats(
        "embedding_dense_backward",
        lambda d: {"indices": d.index(d.shape[:-1], 4), "num_weights": 4, "padding_idx": d.randint(-1, 3)},
        2,
        3,
    ),
    Row("mm", product, (2,)),
    Row("bmm", product, (3,)),
    Row("addmm", lambda d: product(d) | {"self": d.tensor(d.choice([[d.shape[0], 17], [17], []]))}, (2,)),
    Row(
        "matmul",
        lambda d: {
            "other": d.tensor(d.choice([d.shape[-1:], [*d.shape[d.randint(0, 2) : -2], d.shape[-1], 3]]))
        },
        (1, 2, 3, 4),
    ),
    Row(
        "linear",
        lambda d: {"weight": d.tensor([3, d.shape[-1]]), "bias": d.maybe(d.tensor([3]))},
        (1, 2, 3, 4),
    ),
]
