#include "graph/program.h"

#include <cmath>

#include <opyard/detail/bind.h>
#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

namespace opyard::detail::tracer {

std::string Variable::type() const {
  if (object_class) return terminal_safe(*object_class);
  return fmt::format("{}{}", opyard::to_string(dtype), opyard::to_string(geometry.sizes));
}

void check_name(std::string_view name) {
  if (name.empty() || name == "__metadata__" || terminal_safe(name) != name)
    fail<ArgumentError>("'{}' cannot be a name in a graph. Use other, printable text.", terminal_safe(name));
}

bool addresses_storage(Operator op) { return op.has_tag("addresses_storage"); }

bool accesses_files(Operator op) { return op.has_tag("accesses_files"); }

std::optional<Value> default_of(const Argument& argument) {
  const Binding binding = bind(Schema{.arguments = {argument}}, {}, {}, nullptr);
  return binding.fault.empty() ? std::optional<Value>(binding.values[0]) : std::nullopt;
}

bool same_literal(ValueView a, ValueView b) {
  if (a.tag() != b.tag() || element_count(a) != element_count(b)) return false;
  if (a.tag() == Tag::Float) {
    return detail::raw(a).as.integer == detail::raw(b).as.integer ||
           (std::isnan(a.to<double>()) && std::isnan(b.to<double>()));
  }
  if (a.tag() == Tag::Complex) {
    const Complex<double> x = a.to<Scalar>().to_complex();
    const Complex<double> y = b.to<Scalar>().to_complex();
    return same_literal(x.real(), y.real()) && same_literal(x.imag(), y.imag());
  }
  for (std::size_t i = 0; i < element_count(a); ++i) {
    if (!same_literal(element_at(a, i), element_at(b, i))) return false;
  }
  return a.is_in(tag_sets::containers) || a == b;
}

Operand literal_operand(ValueView value) {
  if (!value.is_in(tag_sets::nested)) return {.literal = value};
  Operand operand{.kind = Operand::Kind::Container, .container = value.tag()};
  for (const ValueView& item : value.items()) operand.items.push_back(literal_operand(item));
  return operand;
}

}  // namespace opyard::detail::tracer
