#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <opyard/tensor/memory.h>

#include "graph/optimizer/formulas.h"
#include "graph/optimizer/fused_product.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// Of a stride, a padding, a dilation, groups and a weight's size. Below it, no arithmetic on them overflows.
constexpr std::int64_t largest_setting = 1 << 22;

using Channels = std::vector<double>;

/// `x * scale + shift`, for each channel of a product's result.
struct ChannelAffine {
  explicit ChannelAffine(std::int64_t count) : scale(count, 1), shift(count, 0) {}

  void multiply(const Channels& factors) {
    for (std::size_t i = 0; i < scale.size(); ++i) {
      scale[i] *= factors[i];
      shift[i] *= factors[i];
    }
  }
  void add(const Channels& terms, double sign = 1) {
    for (std::size_t i = 0; i < shift.size(); ++i) shift[i] += sign * terms[i];
  }
  /// With an infinity or a NaN, the order of the arithmetic would show.
  bool is_finite() const {
    const auto fits = [](double x) { return std::abs(x) <= std::numeric_limits<float>::max(); };
    return std::ranges::all_of(scale, fits) && std::ranges::all_of(shift, fits);
  }

  Channels scale;
  Channels shift;
};

/// Empty if all are `usual`.
std::vector<float> unless_all(const Channels& values, double usual) {
  if (std::ranges::all_of(values, [&](double x) { return x == usual; })) return {};
  return {values.begin(), values.end()};
}

/// Whether the graph takes and updates a cache. It then spends most of its time on one token, and its
/// products read the weights where they are.
bool is_decoder(const Dataflow& flow) {
  const auto may_be_cache = [&](VariableId id) { return flow.variable(id).geometry.sizes.size() >= 3; };
  if (std::ranges::any_of(flow.updated(), may_be_cache)) return true;
  std::vector<bool> holds_input(flow.program().variables.size());
  for (const VariableId id : flow.program().body.inputs) holds_input[id] = true;
  for (Position position = 0; position < flow.size(); ++position) {
    const Call& call = flow.call(position);
    if (!is_among(flow.facts(position).name, {"cat", "index_copy", "index_put", "slice_scatter"})) continue;
    const std::optional<VariableId> result = flow.result_of(position);
    if (!result) continue;
    for_each_variable(call.args[0],
                      [&](VariableId id) { holds_input[*result] = holds_input[*result] || holds_input[id]; });
    if (holds_input[*result] && flow.escapes(*result)) return true;
  }
  return false;
}

/// One call of a product, and those that can be fused with it.
class ProductMatch {
 public:
  ProductMatch(const Draft& draft, Position position, VariableId result)
      : chain(draft, position, result),
        draft_(draft),
        flow_(draft.flow),
        call_(flow_.call(position)),
        name_(draft.free_name(position)) {}

  bool read_linear(bool takes_any_rows) {
    const std::size_t first = name_ == "addmm" ? 1 : 0;
    if (name_ == "addmm" && (draft_.number(call_.args[3]) != 1 || draft_.number(call_.args[4]) != 1))
      return false;
    if (name_ != "linear" && name_ != "matmul") fused->rank = name_ == "bmm" ? 3 : 2;
    if (name_ == "bmm") fused->repeated_weight = flow_.tensor_of(call_.args[1]);
    const Tensor* const matrix =
        name_ == "bmm" ? repeated_matrix() : draft_.float_constant(call_.args[first + 1]);
    if (matrix == nullptr || matrix->dim() != 2 || !read_input(call_.args[first])) return false;

    const Variable& input = flow_.variable(fused->input);
    double rows = 1;
    for (std::size_t dim = 0; dim + 1 < input.geometry.sizes.size(); ++dim)
      rows *= static_cast<double>(input.geometry.sizes[dim]);
    if (input.symbolic_shape.empty() ? rows < least_packed_rows : !takes_any_rows) return false;
    constants.weight = name_ == "linear"
                           ? *matrix
                           : make_view(*matrix, {matrix->size(1), matrix->size(0)},
                                       {matrix->stride(1), matrix->stride(0)}, matrix->storage_offset());
    return read_rest(name_ == "addmm" ? call_.args.data() : argument_of(call_, "bias"));
  }

  bool read_convolution() {
    const Tensor* const weight = draft_.float_constant(call_.args[1]);
    if (weight == nullptr || !read_input(call_.args[0])) return false;
    const bool is_general = name_ == "convolution";
    fused->rank = weight->dim();
    if (is_general ? weight->dim() != 3 && weight->dim() != 4 : weight->dim() != (name_ == "conv1d" ? 3 : 4))
      return false;
    constants.weight = *weight;
    if (weight->dim() == 3) {
      const IntList sizes = weight->sizes();
      const IntList strides = weight->strides();
      constants.weight =
          make_view(*weight, {sizes[0], sizes[1], 1, sizes[2]},
                    {strides[0], strides[1], strides[1], strides[2]}, weight->storage_offset());
    }
    ConvolutionOptions& options = constants.options.emplace();
    std::array<std::int64_t, 2> unused{};
    const double groups = draft_.number(*argument_of(call_, "groups")).value_or(0);
    if (groups < 1 || groups > largest_setting) return false;
    options.groups = static_cast<std::int64_t>(groups);
    if (is_general &&
        (literal_of(call_, "transposed") != ValueView(false) || !read_setting("output_padding", 0, unused)))
      return false;
    return read_setting("stride", 1, options.stride) && read_setting("dilation", 1, options.dilation) &&
           read_padding(options) && read_rest(&call_.args[2]);
  }

  Chain chain;
  std::unique_ptr<FusedProduct> fused = std::make_unique<FusedProduct>();
  ProductConstants constants;

 private:
  bool read_input(const Operand& operand) {
    fused->input = operand.variable;
    return flow_.tensor_of(operand) && flow_.variable(operand.variable).dtype == ScalarType::Float32;
  }

  /// The constant matrix from which views lead to the second operand of a `bmm`.
  const Tensor* repeated_matrix() const {
    const Operand* operand = &call_.args[1];
    for (int views = 0; views < 4 && flow_.tensor_of(*operand); ++views) {
      const Tensor* const found = draft_.float_constant(*operand);
      if (found != nullptr && found->dim() == 2) return found;
      const std::optional<Position> producer = flow_.producer(operand->variable);
      if (!producer || !is_among(flow_.facts(*producer).name, {"view", "expand"})) break;
      operand = flow_.call(*producer).args.data();
    }
    return nullptr;
  }

  bool read_setting(std::string_view name, std::int64_t least, std::array<std::int64_t, 2>& setting) const {
    const ValueView given = literal_of(call_, name).value_or(ValueView());
    if (given.tag() != Tag::IntList) return false;
    const auto values = given.to<IntList>();
    const auto count = static_cast<std::size_t>(fused->rank.value() - 2);
    if (values.size() != 1 && values.size() != count) return false;
    for (std::size_t i = 0; i < count; ++i) setting[2 - count + i] = values[i % values.size()];
    return std::ranges::all_of(values, [&](std::int64_t x) { return x >= least && x <= largest_setting; });
  }

  bool read_padding(ConvolutionOptions& options) const {
    const std::optional<ValueView> given = literal_of(call_, "padding");
    if (given == ValueView("valid")) return true;
    if (given != ValueView("same")) return read_setting("padding", 0, options.padding);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const std::int64_t reach =
          std::min(constants.weight.sizes()[2 + axis] - 1, largest_setting) * options.dilation[axis];
      if (options.stride[axis] != 1 || reach % 2 != 0 || reach > largest_setting) return false;
      options.padding[axis] = reach / 2;
    }
    return true;
  }

  /// The bias, which may be absent, and what follows the product.
  bool read_rest(const Operand* bias) {
    const auto is_usual = [](std::int64_t size) { return size > 0 && size <= largest_setting; };
    if (!std::ranges::all_of(constants.weight.sizes(), is_usual)) return false;
    ChannelAffine affine(channels());
    if (bias != nullptr) {
      const std::optional<Channels> terms = vector_of(*bias, 0);
      if (!terms) return false;
      affine.add(*terms);
      if (!affine.is_finite()) return false;
    }
    // An activation goes first, since it may start with a sum.
    while (!read_activation()) {
      const std::optional<Position> next = chain.next();
      if (!next || fused->residual ||
          !(read_affine(*next, affine) || read_reshape(*next) || read_residual(*next)))
        break;
      chain.take_next();
    }
    fused->result = chain.end();
    constants.scale = unless_all(affine.scale, 1);
    constants.shift = unless_all(affine.shift, 0);
    return true;
  }

  bool read_activation() {
    fused->activation = take_activation(chain);
    return fused->activation.kind != FusedActivation::Kind::None;
  }

  std::int64_t channels() const { return constants.weight.size(0); }
  const std::vector<std::int64_t>& end_sizes() const { return flow_.variable(chain.end()).geometry.sizes; }

  /// The elements of a constant of the shape [channels], or for None `absent`.
  std::optional<Channels> vector_of(const Operand& operand, std::optional<double> absent) const {
    if (operand.kind == Operand::Kind::Literal && operand.literal.is_none() && absent)
      return Channels(channels(), *absent);
    const Tensor* const tensor = draft_.float_constant(operand);
    if (tensor == nullptr || tensor->sizes() != IntList{channels()}) return std::nullopt;
    return elements_of(*tensor, tensor->stride(0));
  }

  Channels elements_of(const Tensor& tensor, std::int64_t stride) const {
    Channels values(channels());
    const auto* const data = tensor.data<float>();
    for (std::int64_t i = 0; i < channels(); ++i) values[i] = data[i * stride];
    return values;
  }

  /// The values of a constant that broadcasts to the chain's end, and varies only with the channel.
  std::optional<Channels> broadcast_of(const Operand& operand) const {
    if (const std::optional<double> number = draft_.number(operand)) return Channels(channels(), *number);
    const Tensor* const tensor = draft_.float_constant(operand);
    const auto rank = constants.options ? fused->rank.value() : std::ssize(end_sizes());
    if (tensor == nullptr || tensor->dim() > rank) return std::nullopt;
    if (tensor->numel() == 1) return elements_of(*tensor, 0);
    const std::int64_t from_end = constants.options ? rank - 1 : 1;
    if (tensor->numel() != channels() || tensor->dim() < from_end || tensor->size(-from_end) != channels())
      return std::nullopt;
    return elements_of(*tensor, tensor->stride(-from_end));
  }

  /// It changes `affine` only if it returns true.
  bool read_affine(Position position, ChannelAffine& affine) const {
    ChannelAffine changed = affine;
    const bool is_norm = is_among(draft_.free_name(position), {"batch_norm", "native_batch_norm",
                                                               "_native_batch_norm_legit_no_training"});
    if (!(is_norm ? read_batch_norm(flow_.call(position), changed) : read_arithmetic(position, changed)) ||
        !changed.is_finite())
      return false;
    affine = std::move(changed);
    return true;
  }

  bool read_batch_norm(const Call& call, ChannelAffine& affine) const {
    const std::optional<ValueView> training = literal_of(call, "training");
    // Its channels are dimension 1.
    if ((training != ValueView() && training != ValueView(false)) ||
        (!constants.options && end_sizes().size() != 2))
      return false;
    const std::optional<Channels> weight = vector_of(call.args[1], 1);
    const std::optional<Channels> bias = vector_of(call.args[2], 0);
    const std::optional<Channels> mean = vector_of(call.args[3], std::nullopt);
    std::optional<Channels> variance = vector_of(call.args[4], std::nullopt);
    const double epsilon = draft_.number(*argument_of(call, "eps")).value_or(-1);
    if (!weight || !bias || !mean || !variance || !(epsilon > 0)) return false;
    for (double& x : *variance) x = 1 / std::sqrt(x + epsilon);
    affine.add(*mean, -1);
    affine.multiply(*variance);
    affine.multiply(*weight);
    affine.add(*bias);
    return true;
  }

  /// The operand beside the chain's end, of a call that is this operator of two, with no option.
  const Operand* other_operand(Position position, std::string_view name) const {
    const Call& call = flow_.call(position);
    if (draft_.free_name(position) != name || literal_of(call, "rounding_mode") != ValueView())
      return nullptr;
    if (const Operand* const alpha = argument_of(call, "alpha");
        alpha != nullptr && draft_.number(*alpha) != 1)
      return nullptr;
    if (flow_.tensor_of(call.args[0]) == chain.end()) return &call.args[1];
    return name == "add" || name == "mul" ? call.args.data() : nullptr;
  }

  bool read_arithmetic(Position position, ChannelAffine& affine) const {
    const std::string_view name = draft_.free_name(position);
    const Operand* const other =
        is_among(name, {"add", "sub", "mul", "div"}) ? other_operand(position, name) : nullptr;
    std::optional<Channels> values = other != nullptr ? broadcast_of(*other) : std::nullopt;
    if (!values) return false;
    if (name == "div") std::ranges::for_each(*values, [](double& x) { x = 1 / x; });
    if (name == "mul" || name == "div") {
      affine.multiply(*values);
    } else {
      affine.add(*values, name == "add" ? 1 : -1);
    }
    return true;
  }

  bool read_reshape(Position position) {
    if (constants.options || !Reshaping::accepts(draft_, position)) return false;
    const std::vector<std::int64_t>& sizes = flow_.variable(flow_.result_of(position).value()).geometry.sizes;
    if (sizes.empty() || sizes.back() != channels()) return false;
    fused->reshaping.append(flow_.call(position));
    return true;
  }

  bool read_residual(Position position) {
    const Operand* const other = other_operand(position, "add");
    if (other == nullptr || !flow_.tensor_of(*other)) return false;
    const Variable& added = flow_.variable(other->variable);
    // With other symbols, it may be broadcast in a replay.
    if (added.dtype != ScalarType::Float32 || added.geometry.sizes != end_sizes() ||
        added.symbolic_shape.empty() != flow_.variable(chain.end()).symbolic_shape.empty())
      return false;
    fused->residual = other->variable;
    return true;
  }

  const Draft& draft_;
  const Dataflow& flow_;
  const Call& call_;
  std::string_view name_;
};

}  // namespace

void fuse_products(Draft& draft) {
  if (product_packers() == nullptr) return;
  const Dataflow& flow = draft.flow;
  const bool takes_any_rows = !is_decoder(flow);
  std::map<ProductConstants, std::shared_ptr<const PackedWeight>> weights;  // Layers may share theirs.
  for (Position position = 0; position < flow.size(); ++position) {
    if (draft.free_name(position).empty()) continue;
    const std::string_view name = aten_name(flow.call(position));
    const bool is_linear = is_among(name, {"linear", "addmm", "mm", "matmul", "bmm"});
    if (!is_linear &&
        !is_among(name, {"conv1d", "conv1d.padding", "conv2d", "conv2d.padding", "convolution"}))
      continue;
    const std::optional<VariableId> result = flow.result_of(position);
    if (!result || flow.variable(*result).dtype != ScalarType::Float32) continue;
    ProductMatch match(draft, position, *result);
    if (!(is_linear ? match.read_linear(takes_any_rows) : match.read_convolution())) continue;
    std::shared_ptr<const PackedWeight>& weight = weights[match.constants];
    if (!weight) weight = std::make_shared<PackedWeight>(std::move(match.constants), flow.program().mapped);
    match.fused->weight = weight;
    draft.add({match.chain.calls(), std::move(match.fused), !is_linear});
  }
}

}  // namespace opyard::detail::tracer::optimizer
