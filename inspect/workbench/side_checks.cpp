#include "inspect/workbench/side_checks.h"

#include <algorithm>

#include <opyard/detail/format.h>
#include <opyard/tensor/memory.h>

namespace opyard::workbench {

bool keeps_geometry(const Args& before, const Args& after) {
  return std::ranges::equal(tensors_in(before), tensors_in(after), [](const Tensor& a, const Tensor& b) {
    return a.sizes() == b.sizes() && a.strides() == b.strides() && a.storage_offset() == b.storage_offset() &&
           a.storage_bytes() == b.storage_bytes();
  });
}

std::optional<Mismatch> check_arguments(Operator op, const Case& made, const Args& placed) {
  const Tensors before = tensors_in(made.args);
  const Tensors after = tensors_in(placed);
  const bool may_write_anywhere = op.has_tag("addresses_storage") || op.has_tag("inplace_view");
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Operand& operand = made.operands[i];
    const bool is_kept = keeps_geometry({before[i]}, {after[i]});
    if (operand.is_written && (!is_kept || may_write_anywhere)) continue;
    if (!is_kept)
      return Mismatch{
          "contract",
          fmt::format("it changed the shape or the strides of {}, which the schema says is only read",
                      operand.name)};
    const Tensor storage = dense_copy(storage_of(after[i]));
    if (have_same_bytes(storage, storage_of(before[i]))) continue;
    if (!operand.is_written && !have_same_bytes(dense_copy(after[i]), dense_copy(before[i])))
      return Mismatch{"contract",
                      fmt::format("it wrote to {}, which the schema says is only read", operand.name)};
    if (operand.is_written)
      copy_into(make_view(storage, before[i].sizes(), before[i].strides(), before[i].storage_offset()),
                before[i]);
    if (!have_same_bytes(storage, storage_of(before[i])))
      return Mismatch{"bounds",
                      fmt::format("it wrote between the elements of {}. Is a stride ignored?", operand.name)};
  }
  return std::nullopt;
}

std::optional<Mismatch> check_against_wide(const Answer& got, Comparison comparison) {
  if (std::ranges::none_of(tensors_in(*comparison.args), is_inexact, &Tensor::dtype)) return std::nullopt;
  const std::optional<Args> args = widened(*comparison.args);
  Answer wide = (args ? comparison.answer_for(*args) : std::nullopt).value_or(Answer());
  if (wide.size() != got.size()) return std::nullopt;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Tensor& own = got[i].tensor;
    Tensor& other = wide[i].tensor;
    if (!own.defined() || !other.defined() || own.sizes() != other.sizes() ||
        !is_floating_point(own.dtype()) || !is_floating_point(other.dtype()))
      return std::nullopt;
    other = tensor_with(numbers_in(other), own.sizes(), own.dtype());
  }
  comparison.wanted_from = "the same call in float64";
  return compare(got, wide, comparison);
}

std::optional<Mismatch> check_outs_are_set(const Case& made, const Args& placed) {
  const Tensors before = tensors_in(made.args);
  const Tensors after = tensors_in(placed);
  // Indices may name only some of its elements.
  if (std::ranges::any_of(
          before, [](const Tensor& tensor) { return !is_inexact(tensor.dtype()) || tensor.numel() == 0; }))
    return std::nullopt;
  for (std::size_t i = 0; i < before.size(); ++i) {
    // Otherwise an element may get its old value by chance.
    const bool is_telling = precision_of(before[i].dtype()).epsilon < 1e-6 &&
                            is_floating_point(before[i].dtype()) && before[i].numel() <= 1000 &&
                            (i == 0 || !before[i].is_same(before[0]));
    if (!made.operands[i].is_out || !is_telling || before[i].sizes() != after[i].sizes()) continue;
    const Numbers old = numbers_in(dense_copy(before[i]));
    const auto same = std::ranges::mismatch(old, numbers_in(dense_copy(after[i])), std::not_equal_to()).in1;
    if (same != old.end())
      return Mismatch{"unwritten",
                      fmt::format("element {} of {} was never written",
                                  index_text(before[i], same - old.begin()), made.operands[i].name)};
  }
  return std::nullopt;
}

}  // namespace opyard::workbench
