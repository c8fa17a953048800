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

}  // namespace

Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  check_weight(input, weight);
  if (bias) check_dtype(input, "bias", *bias);

  const std::int64_t features = input.size(-1);
  Dims sizes(input.sizes().first(input.sizes().size() - 1));
  std::int64_t rows = 1;
  for (const std::int64_t size : sizes) rows *= size;
  if (weight.dim() == 2) sizes.push_back(weight.size(0));

  const Tensor left = input.dim() == 2 ? input : opyard::reshape(input, {rows, features});
  const Tensor right = weight.dim() == 2 ? opyard::t(weight) : opyard::view(weight, {features, 1});
  Tensor product = opyard::mm(left, right);
  // PyTorch adds a bias to the matrix when it can, so one row of biases also suits a 1-dim input.
  if (bias && !broadcasts_to(bias->sizes(), sizes) && input.dim() == 1 &&
      broadcasts_to(bias->sizes(), product.sizes())) {
    return opyard::view(opyard::add(product, *bias), sizes);
  }
  if (product.sizes() != IntList(sizes)) product = opyard::view(product, sizes);
  if (!bias) return product;
  if (!broadcasts_to(bias->sizes(), sizes)) {
    refuse(op, "'bias' has shape {}, which does not broadcast to the result's shape, {}",
           to_string(bias->sizes()), to_string(sizes));
  }
  return opyard::add(product, *bias);
}

}  // namespace opyard::kernels::composite
