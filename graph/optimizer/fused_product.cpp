#include "graph/optimizer/fused_product.h"

#include <algorithm>
#include <new>

#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "graph/optimizer/layouts.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// Below it, no arithmetic on sizes overflows here.
constexpr std::int64_t most_input_elements = std::int64_t{1} << 40;

/// Whether only this handle reaches its memory, and that is opyard's.
bool is_sole_owner(const Tensor& tensor) {
  const TensorImpl& impl = TensorAccess::checked(tensor);
  return impl.owners.total() == 1 && impl.base == nullptr && impl.storage->owners.total() == 1 &&
         !impl.storage->allocator && impl.offset == 0;
}

bool lies_as(const Tensor& tensor, IntList strides) {
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (tensor.sizes()[dim] != 1 && tensor.strides()[dim] != strides[dim]) return false;
  }
  return true;
}

/// [N, C, L] as [N, C, 1, L].
Tensor as_image(const Tensor& tensor) {
  if (tensor.dim() == 4) return tensor;
  const IntList sizes = tensor.sizes();
  const IntList strides = tensor.strides();
  return make_view(tensor, {sizes[0], sizes[1], 1, sizes[2]},
                   {strides[0], strides[1], strides[0], strides[2]}, tensor.storage_offset());
}

}  // namespace

bool FusedProduct::run(std::span<Value> values, std::span<const VariableId> last_uses) const {
  const Tensor* const x = plain_floats(values[input]);
  const Tensor* const added = residual ? plain_floats(values[*residual]) : nullptr;
  if (x == nullptr || x->dim() == 0 || x->dim() != rank.value_or(x->dim()) ||
      x->numel() > most_input_elements || (residual && added == nullptr))
    return false;
  const bool is_last_use = residual && residual != input && std::ranges::count(last_uses, *residual) > 0;
  return weight->constants().options ? run_convolution(values, *x, added, is_last_use)
                                     : run_linear(values, *x, added, is_last_use);
}

template <class AsSeen>
Tensor FusedProduct::compute(IntList sizes, IntList strides, const Tensor& x, const Tensor* added,
                             bool is_last_use, const AsSeen& as_seen) const {
  if (added != nullptr && added->sizes() != sizes) return {};
  const PackedProduct* const product = weight->product();
  if (product == nullptr) return {};
  // The first use may look for more memory, and if that fails the calls need the residual as it was. Relaxed:
  // either way gives the same result.
  if (is_last_use && has_run_.load(std::memory_order_relaxed) && added->strides() == strides &&
      is_sole_owner(*added)) {
    const Tensor seen = as_seen(*added);
    product->fill(seen, x, &seen, activation);
    return *added;
  }
  try {
    Tensor made = make_strided_tensor(sizes, strides);
    const Tensor seen = as_seen(made);
    Tensor seen_residual;
    if (added != nullptr && lies_as(*added, strides)) {
      seen_residual = as_seen(*added);
    } else if (added != nullptr) {
      call("aten::copy_", {made, *added});
      seen_residual = seen;
    }
    product->fill(seen, x, added != nullptr ? &seen_residual : nullptr, activation);
    if (!has_run_.load(std::memory_order_relaxed)) has_run_.store(true, std::memory_order_relaxed);
    return made;
  } catch (const std::bad_alloc&) {
    return {};
  } catch (const Error&) {  // A tensor found no memory.
    return {};
  }
}

bool FusedProduct::repeats_weight(const Value& value, std::int64_t count) const {
  const Tensor& matrix = weight->constants().weight;
  const Tensor* const batch = plain_floats(value);
  return batch != nullptr && batch->sizes() == IntList{count, matrix.size(1), matrix.size(0)} &&
         lies_as(*batch, {0, matrix.stride(1), matrix.stride(0)}) && batch->raw_data() == matrix.raw_data();
}

bool FusedProduct::run_linear(std::span<Value> values, const Tensor& x, const Tensor* added,
                              bool is_last_use) const {
  const Tensor& matrix = weight->constants().weight;
  const std::int64_t columns = matrix.size(0);
  if (x.size(-1) != matrix.size(1) || x.numel() / x.size(-1) < least_packed_rows) return false;
  if (repeated_weight && !repeats_weight(values[*repeated_weight], x.size(0))) return false;
  if (keeps_strides && added != nullptr && !is_row_major(*added)) return false;

  Dims own_sizes(x.sizes());
  own_sizes[own_sizes.size() - 1] = columns;
  Dims sizes = own_sizes;
  if (!reshaping.apply(sizes, values) || sizes.empty() || sizes[sizes.size() - 1] != columns) return false;
  const auto as_seen = [&](const Tensor& tensor) {
    if (tensor.sizes() == own_sizes) return tensor;
    return make_view(tensor, own_sizes, row_major_strides(own_sizes), tensor.storage_offset());
  };
  Tensor made = compute(sizes, row_major_strides(sizes), x, added, is_last_use, as_seen);
  if (!made.defined()) return false;
  values[result] = std::move(made);
  return true;
}

bool FusedProduct::run_convolution(std::span<Value> values, const Tensor& x, const Tensor* added,
                                   bool is_last_use) const {
  const Tensor& kernels = weight->constants().weight;
  const ConvolutionOptions& options = weight->constants().options.value();
  if (x.size(1) != kernels.size(1) * options.groups) return false;
  Dims sizes(x.sizes());
  sizes[1] = kernels.size(0);
  for (std::size_t dim = 2; dim < sizes.size(); ++dim) {
    const std::size_t axis = dim + 2 - sizes.size();
    const std::int64_t room = sizes[dim] + (2 * options.padding[axis]) -
                              (options.dilation[axis] * (kernels.sizes()[2 + axis] - 1)) - 1;
    if (room < 0) return false;
    sizes[dim] = (room / options.stride[axis]) + 1;
  }

  // The calls give channels-last if the input or the weight is so, and a sum follows its operands.
  bool wants_rows = false;
  if (keeps_strides) {
    wants_rows = is_row_major(x) && is_row_major(kernels);
    const auto is_turned = [](const Tensor& tensor) {
      return is_channels_last(tensor) && tensor.size(1) > 1;
    };
    if (!wants_rows && (x.dim() != 4 || !(is_turned(x) || is_turned(kernels)))) return false;
    if (added != nullptr && !(wants_rows ? is_row_major(*added) : is_channels_last(*added))) return false;
  }
  Tensor made = compute(sizes, channels_last_strides(sizes), as_image(x), added, is_last_use, as_image);
  if (!made.defined()) return false;
  values[result] = wants_rows ? in_row_major(made) : std::move(made);
  return true;
}

}  // namespace opyard::detail::tracer::optimizer
