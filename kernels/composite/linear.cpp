#include <algorithm>

#include <opyard/opyard.h>

#include "kernels/common/dims.h"
#include "kernels/common/refuse.h"
#include "kernels/composite/composite.h"

namespace opyard::kernels::composite {
namespace {

constexpr std::string_view op = "aten::linear";

void check_dtype(const Tensor& input, std::string_view name, const Tensor& tensor) {
  if (tensor.dtype() != input.dtype()) {
    refuse(op, "'input' is {} and '{}' is {}, but they must have one dtype", to_string(input.dtype()), name,
           to_string(tensor.dtype()));
  }
}

void check_weight(const Tensor& input, const Tensor& weight) {
  if (input.dim() == 0) refuse(op, "'input' must have at least one dimension");
  if (weight.dim() == 0 || weight.dim() > 2 || weight.size(-1) != input.size(-1)) {
    refuse(op, "'input' has shape {0}, so 'weight' must have shape [out_features, {1}] or [{1}], not {2}",
           to_string(input.sizes()), input.size(-1), to_string(weight.sizes()));
  }
  check_dtype(input, "weight", weight);
}

bool broadcasts_to(IntList from, IntList to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; });
}

/// Makes no call that would change nothing, since each shows in a trace.
Tensor shaped(const Tensor& tensor, IntList sizes) {
  return tensor.sizes() == sizes ? tensor : opyard::reshape(tensor, sizes);
}

}  // namespace

Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  check_weight(input, weight);
  if (bias) check_dtype(input, "bias", *bias);

  const std::int64_t features = input.size(-1);
  Dims sizes(input.sizes().first(input.sizes().size() - 1));
  std::int64_t rows = 1;
  for (const std::int64_t size : sizes) rows *= size;
  if (weight.dim() == 2) sizes.push_back(weight.size(0));

  const Tensor left = shaped(input, {rows, features});
  const Tensor right = weight.dim() == 2 ? opyard::t(weight) : opyard::view(weight, {features, 1});
  const Tensor product = opyard::mm(left, right);
  if (!bias) return shaped(product, sizes);

  // As in PyTorch, a 1-dim input counts as a matrix of one row until the bias is added.
  const IntList sum_sizes = input.dim() == 1 && weight.dim() == 2 ? product.sizes() : IntList(sizes);
  if (!broadcasts_to(bias->sizes(), sum_sizes)) {
    refuse(op, "'bias' has shape {}, which does not broadcast to the result's shape, {}",
           to_string(bias->sizes()), to_string(sizes));
  }
  return shaped(opyard::add(shaped(product, sum_sizes), *bias), sizes);
}

}  // namespace opyard::kernels::composite
