// A conditional override of aten::add.Tensor: sums of uint8 pixels stop at 255 instead of wrapping around.
// Every other call goes to the kernel that was there before.
//
//   call_op --plugin saturating_add add '{"dtype": "uint8", "data": [200]}' '{"dtype": "uint8", "data":
//   [99]}'

#include <opyard/library.h>

using opyard::Tensor;

namespace {

bool is_image(const Tensor& tensor) {
  return tensor.dtype() == opyard::ScalarType::UInt8 && tensor.is_contiguous();
}

bool adds_images(std::span<const opyard::ValueView> args) {
  const Tensor& self = args[0].tensor();
  const Tensor& other = args[1].tensor();
  return is_image(self) && is_image(other) && self.sizes() == other.sizes() && args[2] == 1;
}

Tensor saturating_add(opyard::Next<Tensor> next, const Tensor& self, const Tensor& other,
                      opyard::Scalar alpha) {
  Tensor sum = next(self, other, alpha);
  const auto* before = self.data<std::uint8_t>();
  auto* after = sum.data<std::uint8_t>();
  for (std::int64_t i = 0; i < sum.numel(); ++i) {
    if (after[i] < before[i]) after[i] = 255;  // Only a sum that wrapped is less than one of its terms.
  }
  return sum;
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.impl("add.Tensor", saturating_add, {.name = "saturating_add", .priority = 10, .when = adds_images});
}
