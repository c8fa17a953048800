#include "layers/contracts/operands.h"

#include <algorithm>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/kernel/overlap.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail {
namespace {

/// From "a", "a|b" or "a -> *".
void add_alias_sets(std::string_view mark, std::vector<std::string_view>& sets) {
  constexpr std::string_view separators = " |->";
  for (std::size_t start = 0; (start = mark.find_first_not_of(separators, start)) != std::string_view::npos;)
    start += sets.emplace_back(mark.substr(start, mark.find_first_of(separators, start) - start)).size();
}

/// `place` has the name of `value`, and the marks of what holds it.
void collect(const ValueView& value, const Type& type, Operand place, Operands& operands) {
  if (value.tag() != Tag::Tensor && !value.is_in(tag_sets::nested)) return;
  // Any and unions do not say which of their parts a value is.
  const bool has_parts = !type.elements.empty() && type.kind != TypeKind::Union;
  place.written |= has_parts ? type.marked_written : type.writes();
  add_alias_sets(type.alias, place.alias_sets);
  if (type.kind == TypeKind::Optional) {
    collect(value, type.elements[0], std::move(place), operands);
  } else if (value.tag() == Tag::Tensor) {
    if (type.kind == TypeKind::Union) {
      for (const Type& choice : type.elements) add_alias_sets(choice.alias, place.alias_sets);
    }
    place.tensor = value.tensor();
    place.is_marked_itself = type.kind == TypeKind::Tensor && !type.alias.empty();
    operands.push_back(std::move(place));
  } else {
    for (std::size_t i = 0; i < element_count(value); ++i) {
      Operand item = place;
      item.name += fmt::format("[{}]", i);
      collect(element_at(value, i), has_parts ? type.elements[i % type.elements.size()] : type,
              std::move(item), operands);
    }
  }
}

}  // namespace

Operands arguments_of(const Schema& schema, std::span<const ValueView> args) {
  Operands operands;
  for (std::size_t i = 0; i < schema.arguments.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    collect(args[i], argument.type, {.name = fmt::format("argument '{}'", argument.name)}, operands);
  }
  return operands;
}

Operands results_of(const Schema& schema, std::span<const Value> results) {
  Operands operands;
  for (std::size_t i = 0; i < schema.returns.size(); ++i) {
    const Argument& result = schema.returns[i];
    const std::string name = result.name.empty() ? std::to_string(i) : fmt::format("'{}'", result.name);
    collect(results[i], result.type, {.name = "result " + name}, operands);
  }
  return operands;
}

bool has_bytes(const Tensor& tensor) {
  return tensor.is_strided() && tensor.numel() > 0 && tensor.device().type() != DeviceType::Meta;
}

Tensor without_repeats(const Tensor& tensor) {
  std::vector<std::int64_t> sizes(tensor.sizes().begin(), tensor.sizes().end());
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.stride(dim) == 0) sizes[dim] = std::min<std::int64_t>(sizes[dim], 1);
  }
  return make_view(tensor, sizes, tensor.strides(), tensor.storage_offset());
}

std::vector<std::uintptr_t> addresses_of(const Tensor& tensor) {
  std::vector<std::uintptr_t> addresses{reinterpret_cast<std::uintptr_t>(tensor.raw_data())};
  for (std::int64_t dim = tensor.dim(); dim-- > 0;) {
    const std::size_t inner = addresses.size();
    const std::size_t step = tensor.stride(dim) * element_size(tensor.dtype());
    addresses.resize(inner * tensor.size(dim));
    for (std::size_t i = inner; i < addresses.size(); ++i) addresses[i] = addresses[i - inner] + step;
  }
  return addresses;
}

std::vector<bool> covered_elements(const Tensor& tensor, const Tensor& other) {
  if (!has_bytes(tensor) || !has_bytes(other) || tensor.device() != other.device() ||
      !may_overlap(tensor, other)) {
    return {};
  }
  std::vector<std::uintptr_t> starts = addresses_of(other);
  std::ranges::sort(starts);
  std::vector<bool> covered;
  for (const std::uintptr_t address : addresses_of(tensor)) {
    const auto first = std::ranges::upper_bound(
        starts, address, {}, [&](std::uintptr_t start) { return start + element_size(other.dtype()); });
    covered.push_back(first != starts.end() && *first < address + element_size(tensor.dtype()));
  }
  return covered;
}

std::string dtype_and_shape(const Tensor& tensor) {
  return fmt::format("{}{}", opyard::to_string(tensor.dtype()), opyard::to_string(tensor.sizes()));
}

void report_breach(const BoxedCall& call, std::string_view fault, std::string_view advice) {
  fail<DispatchError>("{}: the kernel for {} {}.\n  Its schema: {}\n  {}", call.op().name(),
                      call.keys().below().to_string(), fault, call.op().schema().to_string(), advice);
}

}  // namespace opyard::detail
