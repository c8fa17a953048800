#include <opyard/kernel/map_elements.h>

#include <algorithm>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

namespace opyard::detail {

void for_each_run(const Tensor& out, TensorList inputs, std::span<const ScalarType> dtypes,
                  const void* function, void (*loop)(const void* function, const ElementRun& run)) {
  constexpr std::string_view names[max_operands] = {"out", "inputs[0]", "inputs[1]", "inputs[2]"};
  const std::size_t count = dtypes.size();
  Dims strides[max_operands];
  std::byte* starts[max_operands] = {};
  for (std::size_t i = 0; i < count; ++i) {
    const Tensor& tensor = i == 0 ? out : inputs[i - 1];
    check_dtype(names[i], tensor.dtype(), dtypes[i]);
    OPYARD_CHECK(tensor.device().is_cpu() && tensor.is_strided(), "'{}' must be a strided tensor on the CPU",
                 names[i]);
    OPYARD_CHECK(broadcasts_to(tensor.sizes(), out.sizes()),
                 "'{}' has shape {}, which does not broadcast to {}", names[i], tensor.sizes(), out.sizes());
    OPYARD_CHECK(are_same_elements(tensor, out) || !may_overlap(tensor, out),
                 "'{}' overlaps the result. Pass a clone.", names[i]);
    strides[i] = broadcast_strides(tensor, out.sizes().size());
    starts[i] = static_cast<std::byte*>(tensor.raw_data());
  }
  check_writable("out", out);
  if (out.numel() == 0) return;

  const LoopPlan plan(out.sizes(), std::span(strides, count));
  // An input that is transposed is read in narrow tiles, whose cache lines then serve several rows.
  bool has_transposed = false;
  for (std::size_t i = 1; i < count; ++i)
    has_transposed |= plan.rows().strides[i] != 0 && plan.rows().strides[i] < plan.columns().strides[i];
  const std::int64_t columns =
      std::min<std::int64_t>(plan.columns().size, has_transposed ? 64 : grain_size / 4);
  const Tiling tiles(plan, grain_size / 4 / columns, columns);
  parallel_for_each(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    ElementRun run{.data = {}, .strides = plan.columns().strides, .count = tile.columns};
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      for (std::size_t i = 0; i < count; ++i)
        run.data[i] = starts[i] + (tile.offsets[i] + row * plan.rows().strides[i]) * element_size(dtypes[i]);
      loop(function, run);
    }
  });
}

}  // namespace opyard::detail
