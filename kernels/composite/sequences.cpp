#include "kernels/plans/sequences.h"

#include <algorithm>

#include <opyard/aten/ops/copy.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::kernels::composite {
namespace {

/// Blocks keep the values in the cache until they are converted.
template <class Function>
void generate(const Tensor& result, const Function& value) {
  using T = decltype(value(0));
  constexpr std::int64_t block_size = 16384;
  for (std::int64_t start = 0; start < result.numel(); start += block_size) {
    const std::int64_t count = std::min(block_size, result.numel() - start);
    const Tensor block = make_tensor({count}, dtype_of<T>);
    T* const values = block.data<T>();
    for (std::int64_t i = 0; i < count; ++i) values[i] = value(start + i);
    opyard::copy_(make_view(result, {count}, {1}, start), block);
  }
}

/// Row by row, where the formula would search for the row of each place.
void generate(const Tensor& result, const formulas::TrianglePlaces& triangle) {
  const Tensor host = make_tensor(result.sizes(), ScalarType::Int64);
  auto* const places = host.data<std::int64_t>();
  for (std::int64_t row = triangle(0), next = 0; next < triangle.count; ++row) {
    const std::int64_t end = triangle.places_above(row + 1);
    for (std::int64_t column = triangle.first_column(row); next < end; ++column, ++next) {
      places[next] = row;
      places[triangle.count + next] = column;
    }
  }
  opyard::copy_(result, host);
}

}  // namespace

/// The CPU computes the elements, and `copy_` delivers them to any backend.
void run(const SequencePlan& plan, const Tensor& out) {
  if (out.numel() == 0 || out.device().type() == DeviceType::Meta) return;
  std::visit([&](const auto& formula) { generate(out, formula); }, plan.formula);
}

}  // namespace opyard::kernels::composite
