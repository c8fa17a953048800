"""How to call each operator of a network's layers at random, and its gradient."""

import math

import torch
from random_arguments import Row, floats

aten = torch.ops.aten


def convolution(d, may_transpose=True):
    count, groups, transposed = len(d.shape) - 2, d.randint(1, 2), may_transpose and d.flag()
    inputs, outputs = d.sizes(2)
    weight = [inputs * groups, outputs] if transposed else [outputs * groups, inputs]
    # Some images of width 1 crash PyTorch's backward pass.
    d.shape[2:] = [max(size, 2) for size in d.shape[2:]]
    return {
        "input": d.tensor([d.shape[0], inputs * groups, *d.shape[2:]], low=-1, high=1),
        "weight": d.packed(d.tensor(weight + d.ints(count, 1, 3), low=-1, high=1)),
        "bias": d.maybe(d.tensor([outputs * groups])),
        "bias_sizes": [outputs * groups],
        "stride": d.ints(count, 1, 2),
        "padding": d.ints(count, 0, 1),
        "dilation": d.ints(count, 1, 2),
        "output_padding": [0] * count,
        "transposed": transposed,
        "groups": groups,
    }


def attention(d):
    d.shape = [size or 1 for size in d.shape]  # PyTorch would divide by 0.
    batch, heads, queries, features = d.shape
    keys, shared = d.randint(1, 9), d.choice([heads, heads, 1])
    mask = d.tensor(d.choice([[queries, keys], [batch, 1, queries, keys]]))
    is_causal = d.flag()

    def heads_of(*shape):
        tensor = d.tensor(shape, low=-1, high=1)
        return tensor if tensor.stride(-1) == 1 else tensor.clone(memory_format=torch.contiguous_format)

    return {
        "query": heads_of(*d.shape),
        "key": heads_of(batch, shared, keys, features),
        "value": heads_of(batch, shared, keys, features),
        "attn_mask": None if is_causal else d.maybe(mask),
        "is_causal": is_causal,
        "scale": d.maybe(0.3),
        "enable_gqa": True,
        "dropout_p": 0.0,
    }


def layer(d):
    batch, length, heads = *d.sizes(2), d.randint(1, 2)
    width = 4 * heads
    x = d.tensor([batch, length, width], low=-1, high=1)
    kind = d.randint(0, 2)
    mask = d.tensor([[length, length], [batch, length], [batch, heads, length, length]][kind], torch.bool)
    mask[..., 0] = False
    shapes = {"qkv_weight": [3 * width, width], "qkv_bias": [3 * width]}
    shapes |= dict.fromkeys(["proj_weight", "ffn_weight_1", "ffn_weight_2"], (width, width))
    shapes |= {f"{name}_{i}": [width] for name in ("norm_weight", "norm_bias", "ffn_bias") for i in (1, 2)}
    tensors = {
        name: d.tensor(shape, low=-0.5, high=0.5) for name, shape in (shapes | {"proj_bias": [width]}).items()
    }
    numbers = {"embed_dim": width, "num_head": heads, "num_heads": heads, "eps": 0.1, "mask_type": kind}
    return tensors | numbers | dict.fromkeys(["query", "key", "value", "src"], x) | {"mask": d.maybe(mask)}


def windows(d, count):
    return {
        "kernel_size": d.ints(count, 2, 3),
        "stride": d.ints(count, 1, 3),
        "padding": d.ints(count, 0, 1),
        "dilation": d.ints(count, 1, 1),
        "output_size": d.ints(count, 1, 6),
        "divisor_override": d.maybe(3),
    }


def resizing(d):
    return {"output_size": d.ints(2, 1, 11), "scale_factors": None, "input_size": d.shape}


def norm(d, shape):
    return {
        "weight": d.maybe(d.tensor(shape)),
        "bias": d.maybe(d.tensor(shape)),
        "eps": 0.1,
        "momentum": 0.25,
    }


def layer_norm(d):
    last = d.shape[d.randrange(len(d.shape)) :]
    return norm(d, last) | {"normalized_shape": last}


def group_norm(d):
    n, c, *rest = d.shape
    groups = d.choice([g for g in (1, 2, 3) if c % g == 0])
    # PyTorch's kernel wants what `group_norm` gives it: no gaps.
    x = d.packed(d.tensor())
    return norm(d, [c]) | {
        "input": x,
        "N": n,
        "C": c,
        "HxW": math.prod(rest),
        "group": groups,
        "num_groups": groups,
    }


def batch_norm(d):
    # PyTorch's backward pass misreads some gradients with a size of 1, and vectors with gaps.
    d.shape = [max(size, 2) for size in d.shape]
    channels, training = d.shape[1:2], d.flag() or d.overload == "no_stats"
    running = {name: d.packed(d.tensor(channels, low=0.5)) for name in ("running_mean", "running_var")}
    weight = d.maybe(d.packed(d.tensor(channels)))
    return norm(d, channels) | running | {"weight": weight} | {"training": training, "train": training}


def classes(d):
    count = d.shape[min(1, len(d.shape) - 1)]
    target = d.index(d.shape[:-1][:1] + d.shape[2:], count)
    weight = d.maybe(d.tensor([count], low=0.5))
    options = {
        "reduction": d.randint(0, 2),
        "ignore_index": d.choice([-100, 0]),
        "label_smoothing": d.choice([0, 0.25]),
    }
    return {"target": target, "weight": weight} | options


def backward(name, forward, arguments, results, *ranks):
    """The row of the gradient of `forward`. `results` names the arguments that take its results."""

    def with_results(d):
        given = arguments(d)
        args = d.arguments_of(forward, given)
        made = forward(
            **{key: value.clone() if key.startswith("running") else value for key, value in args.items()}
        )
        made = made if isinstance(made, tuple) else (made,)
        saved = {key: result for keys, result in zip(results, made, strict=False) for key in keys.split()}
        gradient = d.tensor(made[0].shape)
        return (
            given
            | args
            | saved
            | {
                "grad_output": gradient,
                "grad_out": gradient,
                "input_dtype": d.dtype,
                "output_mask": [
                    True,
                    args.get("weight") is not None,
                    args.get("bias") is not None and args.get("weight") is not None,
                ],
            }
        )

    return floats(name, with_results, *ranks)


ROWS = [
    floats("convolution", convolution, 3, 4, 4, 5),
    floats("conv1d", lambda d: convolution(d, may_transpose=False), 3),
    floats("conv2d", lambda d: convolution(d, may_transpose=False), 4),
    floats("scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu", attention, 4),
    floats("_native_multi_head_attention _transformer_encoder_layer_fwd", layer),
    floats("max_pool1d avg_pool1d adaptive_avg_pool1d", lambda d: windows(d, 1), 2, 3),
    floats(
        "max_pool2d max_pool2d_with_indices avg_pool2d adaptive_avg_pool2d _adaptive_avg_pool2d",
        lambda d: windows(d, 2),
        3,
        4,
        4,
    ),
    Row("reflection_pad1d replication_pad1d", lambda d: {"padding": d.ints(2, 0, 2)}, (2, 3)),
    Row("reflection_pad2d replication_pad2d", lambda d: {"padding": d.ints(4, 0, 1)}, (3, 4)),
    floats("upsample_nearest2d upsample_bilinear2d", resizing, 4),
    floats("layer_norm native_layer_norm rms_norm", layer_norm, 1, 2, 3, 4),
    floats("group_norm native_group_norm", group_norm, 2, 3, 4, 4),
    floats(
        "batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training",
        batch_norm,
        2,
        3,
        4,
        4,
    ),
    floats("mse_loss", lambda d: {"reduction": d.randint(0, 2)}),
    floats("nll_loss nll_loss_forward", classes, 1, 2, 2),
    floats("cross_entropy_loss", classes, 1, 2, 3, 4),
    backward("_softmax_backward_data", aten._softmax.default, lambda d: {"half_to_float": False}, ["output"]),
    backward(
        "_log_softmax_backward_data",
        aten._log_softmax.default,
        lambda d: {"half_to_float": False},
        ["output"],
    ),
    backward(
        "mse_loss_backward",
        aten.mse_loss.default,
        lambda d: {"target": d.tensor(), "reduction": d.randint(0, 2)},
        [],
    ),
    backward("nll_loss_backward", aten.nll_loss_forward.default, classes, ["", "total_weight"], 1, 2, 2),
    backward("convolution_backward", aten.convolution.default, convolution, [], 3, 4, 4, 5),
    backward(
        "_scaled_dot_product_flash_attention_for_cpu_backward",
        aten._scaled_dot_product_flash_attention_for_cpu.default,
        attention,
        ["out", "logsumexp"],
        4,
    ),
    backward(
        "native_layer_norm_backward",
        aten.native_layer_norm.default,
        layer_norm,
        ["", "mean", "rstd"],
        1,
        2,
        3,
        4,
    ),
    backward(
        "native_group_norm_backward",
        aten.native_group_norm.default,
        group_norm,
        ["", "mean", "rstd"],
        2,
        3,
        4,
    ),
    backward(
        "native_batch_norm_backward",
        aten.native_batch_norm.default,
        batch_norm,
        ["", "save_mean", "save_invstd"],
        2,
        3,
        4,
    ),
    backward(
        "max_pool2d_with_indices_backward",
        aten.max_pool2d_with_indices.default,
        lambda d: windows(d, 2),
        ["", "indices"],
        3,
        4,
    ),
    *(
        backward(f"{name}_backward", getattr(aten, name).default, arguments, [], 4)
        for name, arguments in {
            "avg_pool2d": lambda d: windows(d, 2),
            "_adaptive_avg_pool2d": lambda d: windows(d, 2),
            "upsample_nearest2d": resizing,
            "upsample_bilinear2d": resizing,
            "reflection_pad2d": lambda d: {"padding": d.ints(4, 0, 1)},
            "replication_pad2d": lambda d: {"padding": d.ints(4, 0, 2)},
        }.items()
    ),
]
