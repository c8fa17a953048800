"""Where opyard differs from PyTorch on purpose. Each entry quotes the page that says so."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import torch

# PyTorch takes no gradient of these arguments.
CONSTANTS = re.compile("save_.*|mean|rstd|attn_mask|logsumexp|out|total_weight|buffer")
FFTS = "fft", "ifft", "rfft", "irfft", "hfft", "ihfft"


@dataclass
class Difference:
    names: str  # Of operators without their overloads, or "*".
    aspect: str
    page: str
    quote: str
    when: Callable = lambda arguments: True

    def covers(self, name, aspect, arguments):
        return aspect == self.aspect and bool({"*", name} & set(self.names.split())) and self.when(arguments)


def has_expanded(arguments):
    return any(torch.is_tensor(x) and 0 in x.stride() for x in arguments.values())


def has_odd_unit_stride(arguments):
    """Whether a dimension of size 1 has another stride than in a new tensor."""
    tensors = arguments.get("tensors") or [arguments["input"], arguments["weight"]]
    strides = [zip(x.shape, x.stride(), torch.empty(x.shape).stride(), strict=True) for x in tensors]
    is_image = "input" in arguments and arguments["input"].dim() > 3
    return not is_image and any(size == 1 and a != b for each in strides for size, a, b in each)


def has_gaps(arguments):
    x = arguments["self"]
    return torch.empty_like(x).stride() != x.stride()


def has_no_result(arguments):
    names = [argument.name for argument in torch.ops.aten.convolution.default._schema.arguments]
    return torch.convolution(*map(arguments.get, names)).numel() == 0


def has_no_freedom(arguments):
    x, correction = arguments["self"], arguments.get("correction", arguments.get("unbiased"))
    terms = torch.ones(x.shape).sum(arguments.get("dim"))
    return bool((terms <= (1 if correction is None else correction)).all())


def loses_in_half(arguments):
    """Whether PyTorch's own product is far from the one that it gives in float32."""
    dtype = arguments["dtype"] or arguments["self"].dtype
    if dtype not in (torch.float16, torch.bfloat16):
        return False
    arguments = {name: value for name, value in arguments.items() if name != "out"}
    wide = arguments | {"self": arguments["self"].to(dtype).float(), "dtype": None}
    own, exact = torch.ops.aten.prod(**arguments), torch.ops.aten.prod(**wide).to(dtype)
    return not torch.allclose(own, exact, 4 * torch.finfo(dtype).eps, 0)


def has_pole(arguments):
    """Whether `self` has a negative whole number or, after a call in place, PyTorch's value at one."""
    x = arguments["self"].detach().double()
    return bool((((x < 0) & (x == x.round())) | (x > 1e12)).any())


def wraps_into_unsigned(arguments):
    """Whether a single negative integer meets an unsigned dtype."""
    values = [value for name, value in arguments.items() if name not in ("dim", "out")]
    singles = [x.item() if torch.is_tensor(x) and x.dim() == 0 else x for x in values]
    has_unsigned = any(str(getattr(x, "dtype", x)).startswith("torch.uint") for x in values)
    return has_unsigned and any(type(x) is int and x < 0 for x in singles)


def transposes_to_nothing(arguments):
    return getattr(torch, f"conv_transpose{arguments['weight'].dim() - 2}d")(**arguments).numel() == 0


def has_scale_for_kept_size(arguments):
    """Whether a resizing is given a scale If a dimension keeps or doubles its size or doubles."""
    images = arguments.get("self", arguments.get("input"))
    sizes = (arguments.get("input_size") or images.shape)[2:]
    scales = arguments.get("scale_factors") or [x for key, x in arguments.items() if key.startswith("scales")]
    outputs = arguments["output_size"] or [int(n * scale) for n, scale in zip(sizes, scales, strict=True)]
    return any(
        scale and output in (n, 2 * n) and output != n * scale
        for n, output, scale in zip(sizes, outputs, scales, strict=False)
    )


def has_repeated_index(arguments):
    planes = arguments["indices"].flatten(-len(arguments["output_size"]))
    return bool((planes.sort().values.diff() == 0).any())


# PyTorch's own results and gradients disagree on whether such a scale counts.
UNSURE_OF_SCALES = (
    "upsample_nearest1d upsample_nearest3d upsample_bicubic2d "
    "_upsample_bilinear2d_aa _upsample_bicubic2d_aa _upsample_lanczos2d_aa"
)

DIFFERENCES = [
    Difference(
        "linalg_solve linalg_solve_ex _linalg_solve_ex",
        "strides",
        "linalg",
        "a batch of vectors from `solve` is contiguous",
        lambda a: a["B"].dim() == 1 or a["B"].shape == a["A"].shape[:-1],
    ),
    Difference(
        "linalg_lstsq",
        "strides",
        "linalg",
        "A solution of `lstsq` is dense",
        lambda a: a["self"].shape[-2] > a["self"].shape[-1],
    ),
    Difference("cholesky_inverse", "gradients", "linalg", "is zero in the triangle that is not read"),
    Difference(
        "linalg_cholesky linalg_cholesky_ex",
        "gradients",
        "linalg",
        "A complex `cholesky` passes back no gradient from the imaginary parts of its diagonal",
        lambda a: a["self"].is_complex(),
    ),
    Difference(
        "linalg_matrix_exp matrix_exp",
        "values",
        "linalg",
        "`matrix_exp` of float16 and bfloat16 is computed in float32",
        lambda a: a["self"].element_size() == 2,
    ),
    Difference(
        "conj _conj conj_physical mH adjoint matrix_H",
        "strides",
        "dtypes",
        "is a new, dense tensor",
        has_gaps,
    ),
    Difference(
        "pow",
        "gradients",
        "dtypes",
        "0 to a complex power",
        lambda a: (
            torch.as_tensor(a["exponent"]).is_complex() and bool((torch.as_tensor(a["self"]) == 0).any())
        ),
    ),
    Difference(
        "eq ne lt le gt ge div floor_divide fmod remainder pow maximum minimum max min clamp isin "
        "searchsorted bucketize divide clip clamp_min clamp_max fmax fmin gcd lcm "
        "greater greater_equal less less_equal not_equal __lshift__ __rshift__ __ilshift__ __irshift__ "
        "bitwise_left_shift bitwise_right_shift",
        "values",
        "elementwise",
        "PyTorch wraps the number first",
        wraps_into_unsigned,
    ),
    Difference(
        "fill masked_fill index_fill index_put where scatter constant_pad_nd linspace logspace "
        "minimum min clamp clip clamp_max fmin threshold",
        "refusal",
        "elementwise",
        "PyTorch wraps the number first",
        wraps_into_unsigned,
    ),
    Difference(
        "index_put",
        "refusal",
        "dtypes",
        "`index_put` can accumulate only in the standard and complex dtypes",
        lambda a: a["accumulate"] and bool(re.search("float8|uint(16|32|64)", str(a["self"].dtype))),
    ),
    Difference(
        "polygamma special_polygamma", "values", "elementwise", "At a negative whole number", has_pole
    ),
    Difference(
        "digamma polygamma special_polygamma",
        "gradients",
        "elementwise",
        "At a negative whole number",
        has_pole,
    ),
    Difference(
        "igamma igammac",
        "gradients",
        "elementwise",
        "for a shape of 1 at 0",
        lambda a: bool(((a["self"] == 1) & (a["other"] == 0)).any()),
    ),
    Difference(
        "_prelu_kernel_backward",
        "gradients",
        "backward_operators",
        "`_prelu_kernel_backward` counts 0 as negative",
        lambda a: bool((a["self"] == 0).any()),
    ),
    Difference("*", "strides", "operators", "With an expanded input, the order", has_expanded),
    Difference(
        "copy select_scatter slice_scatter diagonal_scatter",
        "strides",
        "views_and_copies",
        "give a dense result",
        has_gaps,
    ),
    Difference(
        "as_strided_scatter", "gradients", "views_and_copies", "PyTorch gives the gradient of the wrong part"
    ),
    Difference(
        "index _unsafe_index",
        "strides",
        "indexing",
        "The result of `index` is contiguous",
        lambda a: not all(x is None or x.is_contiguous() for x in [a["self"], *a["indices"]]),
    ),
    Difference(
        "convolution convolution_backward conv3d conv_transpose3d",
        "strides",
        "convolution",
        "A 3-D convolution of a channels-last input",
        lambda a: a["weight"].dim() == 5,
    ),
    Difference(
        "convolution convolution_backward",
        "refusal",
        "convolution",
        "a transposed convolution whose padding leaves no result",
        has_no_result,
    ),
    Difference(
        "convolution_backward",
        "shape",
        "backward_operators",
        "A gradient that `output_mask` leaves out has the shape `[0]`",
        lambda a: not all(a["output_mask"]),
    ),
    Difference(
        "conv1d conv_transpose1d convolution stack",
        "strides",
        "operators",
        "a dimension of size 1 has an unusual stride",
        has_odd_unit_stride,
    ),
    Difference(
        "mse_loss",
        "gradients",
        "norms_and_losses",
        "The gradient of a mean `mse_loss`",
        lambda a: a["self"].shape != a["target"].shape,
    ),
    *(
        Difference(
            names, aspect, "images", "If a dimension keeps or doubles its size", has_scale_for_kept_size
        )
        for names, aspect in [
            (UNSURE_OF_SCALES, "gradients"),
            (" ".join(f"{name}_backward" for name in UNSURE_OF_SCALES.split()), "values"),
            ("upsample_nearest1d_backward upsample_nearest3d_backward", "gradients"),
            ("upsample_nearest3d", "values"),
        ]
    ),
    Difference(
        "reflection_pad3d replication_pad3d reflection_pad3d_backward replication_pad3d_backward "
        "max_pool3d max_pool3d_with_indices max_pool3d_with_indices_backward",
        "strides",
        "images",
        "The result for a volume with no batch is contiguous",
        lambda a: a["self"].dim() == 4,
    ),
    Difference(
        "grid_sampler_2d_backward grid_sampler_3d_backward",
        "gradients",
        "images",
        "may take its second derivative from the other side",
        lambda a: a["interpolation_mode"] == a["padding_mode"] == 2,
    ),
    Difference(
        "max_unpool2d max_unpool3d",
        "gradients",
        "images",
        "that stays gets a gradient",
        has_repeated_index,
    ),
    Difference(
        "fractional_max_pool2d fractional_max_pool3d",
        "values",
        "images",
        "places its windows in float32",
        lambda a: a["self"].element_size() == 2,
    ),
    Difference(
        "_fft_c2c _fft_r2c _fft_c2r stft "
        + " ".join(f"fft_{name}{suffix}" for name in FFTS for suffix in ("", 2, "n")),
        "strides",
        "fft",
        "The result of a transform is contiguous",
    ),
    Difference(
        "fft_ihfftn",
        "values",
        "fft",
        "`fft_ihfftn` along one dimension writes to `out`",
        lambda a: "out" in a and len(a["dim"] or a["s"] or a["self"].shape) == 1,
    ),
    Difference("ctc_loss _ctc_loss", "gradients", "norms_and_losses", "PyTorch's adds `exp(log_probs)`"),
    Difference("_ctc_loss", "values", "norms_and_losses", "where PyTorch's is not set"),
    Difference(
        "nll_loss_backward nll_loss2d_backward",
        "gradients",
        "norms_and_losses",
        "add up to 0, its gradient is 0",
        lambda a: a["reduction"] == 1 and a["total_weight"] == 0,
    ),
    Difference("_standard_gamma_grad _dirichlet_grad", "values", "random", "with about three digits"),
    Difference(
        "_pad_circular",
        "refusal",
        "images",
        "can repeat only what is left after negative amounts",
        lambda a: min(a["pad"]) < 0,
    ),
    Difference(
        "grid_sampler_2d_backward grid_sampler_3d_backward",
        "values",
        "images",
        "PyTorch sums the slopes of a cubic",
        lambda a: a["input"].element_size() == 2 and a["interpolation_mode"] == 2,
    ),
    Difference(
        "instance_norm",
        "gradients",
        "norms_and_losses",
        "PyTorch's gradients of `instance_norm` are wrong",
        lambda a: len(a["input"]) == 1,
    ),
    Difference(
        "conv_transpose1d conv_transpose2d conv_transpose3d",
        "refusal",
        "convolution",
        "a transposed convolution whose padding leaves no result",
        transposes_to_nothing,
    ),
    Difference(
        "max_pool1d",
        "strides",
        "images",
        "The result of `max_pool1d` is contiguous",
        lambda a: a["self"].requires_grad,
    ),
    Difference(
        "cumsum cumprod",
        "refusal",
        "reductions",
        "`cumsum_` and `cumprod_` refuse bool",
        lambda a: a["self"].dtype == torch.bool,
    ),
    Difference(
        "var std var_mean std_mean",
        "gradients",
        "reductions",
        "With an empty list of dimensions",
        lambda a: a.get("dim") == [],
    ),
    Difference(
        "_embedding_bag _embedding_bag_forward_only embedding_bag",
        "shape",
        "distances_and_bags",
        "For a sum, PyTorch often leaves `offset2bag` empty",
        lambda a: a["mode"] == 0 or a["include_last_offset"],
    ),
    Difference(
        "median nanmedian",
        "refusal",
        "reductions",
        "of an empty integer tensor are errors",
        lambda a: a["self"].numel() == 0 and not a["self"].is_floating_point(),
    ),
    Difference("std std_mean", "gradients", "reductions", "With no degrees of freedom", has_no_freedom),
    Difference(
        "index_put _unsafe_index_put",
        "gradients",
        "autograd",
        "that stays gets a gradient",
        lambda a: not a["accumulate"],
    ),
    Difference(
        "native_layer_norm_backward native_batch_norm_backward",
        "gradients",
        "backward_operators",
        "treats the statistics that it is given as constants",
    ),
    Difference(
        "embedding_dense_backward",
        "gradients",
        "backward_operators",
        "respects `scale_grad_by_freq`",
        lambda a: a["scale_grad_by_freq"],
    ),
    Difference(
        "einsum",
        "strides",
        "products",
        "If an operand has a size of 0 or 1, `einsum` may",
        lambda a: any(size <= 1 for x in a["tensors"] for size in x.shape),
    ),
    Difference(
        "_foreach_maximum _foreach_minimum",
        "gradients",
        "optimizers",
        "PyTorch halves the gradient of an element that equals the Scalar",
        lambda a: "other" not in a,
    ),
    Difference("gru_cell", "strides", "recurrent", "The results of a cell are contiguous"),
    Difference(
        "adaptive_avg_pool1d",
        "refusal",
        "images",
        "refuses an empty width",
        lambda a: a["self"].shape[-1] == 0,
    ),
    Difference(
        "prod",
        "values",
        "reductions",
        "A product of float16 or bfloat16 is computed in float32",
        loses_in_half,
    ),
]
