#include "core/dispatcher/slot.h"

#include <algorithm>

#include <opyard/dispatcher/operator.h>

#include "core/value/type_check.h"

namespace opyard {
namespace detail {
namespace {

bool is_written_tensor(const Type& type) { return type.kind == TypeKind::Tensor && type.marked_written; }

/// The argument whose mark a result repeats, as in `f(Tensor(a!) x) -> Tensor(a!)`; -1 unless just one does.
std::int16_t source_of(const Type& result, const Schema& schema) {
  if (!is_written_tensor(result)) return -1;
  std::int16_t source = -1;
  for (std::size_t i = 0; i < schema.arguments.size(); ++i) {
    const Type& type = schema.arguments[i].type;
    if (!is_written_tensor(type) || type.alias.substr(0, type.alias.find(' ')) != result.alias) continue;
    if (source != -1) return -1;
    source = static_cast<std::int16_t>(i);
  }
  return source;
}

std::uint64_t wire_code_for(const Slot& slot) {
  if (slot.writes || slot.schema.variadic_arguments || slot.result_count > 1 ||
      slot.argument_count > max_coded_arguments)
    return 0;
  std::uint64_t code =
      with_digit(0, slot.result_count == 0 ? WireDigit::NoResult : wire_digit(slot.result(0).type.kind));
  for (const Argument& argument : slot.schema.arguments)
    code = with_digit(code, wire_digit(argument.type.kind));
  return code;
}

}  // namespace

Slot::Slot(Schema declared, const Table* initial) : schema(std::move(declared)) {
  argument_count = static_cast<std::uint16_t>(schema.arguments.size());
  result_count = static_cast<std::uint16_t>(schema.variadic_returns ? 1 : schema.returns.size());
  for (std::uint16_t i = 0; i < argument_count; ++i) {
    plain.push_back(plain_tags(argument(i).type));
    if (argument(i).type.writes()) written.push_back(i);
  }
  for (std::size_t i = 0; i < result_count; ++i) {
    plain.push_back(plain_tags(result(i).type));
    returned_arguments.push_back(source_of(result(i).type, schema));
  }
  table.store(initial, std::memory_order_relaxed);  // Nobody can see the slot yet.
  tags = plain.data();
  writes = !written.empty();
  returned = returned_arguments.data();
  if (result_count > 0) first_result_tags = plain[argument_count];
  wire_code = wire_code_for(*this);
}

const Argument& Slot::argument(std::size_t index) const {
  static const auto* const variadic = new Argument{"..."};
  return index < argument_count ? schema.arguments[index] : *variadic;
}

const Argument& Slot::result(std::size_t index) const {
  static const auto* const variadic = new Argument{"...", Type{.kind = TypeKind::List, .elements = {Type{}}}};
  return schema.variadic_returns ? *variadic : schema.returns[index];
}

}  // namespace detail

std::string_view Operator::name() const noexcept { return schema().name; }

const Schema& Operator::schema() const noexcept { return detail::slot_of(*slot_).schema; }

std::span<const std::string_view> Operator::tags() const noexcept {
  // Acquire, to see the names in a list that another thread has just published.
  const detail::TagList* const list = detail::slot_of(*slot_).operator_tags.load(std::memory_order_acquire);
  if (list == nullptr) return {};
  return *list;
}

bool Operator::has_tag(std::string_view tag) const noexcept { return std::ranges::count(tags(), tag) != 0; }

}  // namespace opyard
