#include "layers/tracer/operators.h"

#include <algorithm>
#include <vector>

#include <opyard/library.h>
#include <opyard/ops/random.h>

namespace opyard::detail::tracer {
namespace {

/// In the order of Property.
constexpr std::string_view readers[] = {"opyard_trace::size", "opyard_trace::strides",
                                        "opyard_trace::storage_offset", "opyard_trace::is_contiguous"};

bool holds_generator(const Type& type) {
  return type.name == "Generator" || std::ranges::any_of(type.elements, holds_generator);
}

}  // namespace

bool is_built_in(Operator op) { return op.name().starts_with("aten::"); }

bool draws_numbers(Operator op) {
  return op.has_tag("always_draws") ||
         std::ranges::any_of(op.schema().arguments, holds_generator, &Argument::type);
}

bool touches_part(Operator op) {
  return op.has_tag("view") || op.has_tag("inplace_view") || op.has_tag("partial_access");
}

bool overwrites(Operator op, const Argument& argument) {
  if (!argument.type.writes()) return false;
  if (op.has_tag("overwrites")) return true;
  if (is_built_in(op)) return argument.keyword_only;
  return argument.name == "out" || argument.name == "output" || argument.name == "result";
}

Operator reader_of(Property property) { return find_operator(readers[static_cast<std::size_t>(property)]); }

bool reads_property(Operator op) { return std::ranges::count(readers, op.name()) > 0; }

}  // namespace opyard::detail::tracer

OPYARD_LIBRARY(opyard_trace, m) {
  using opyard::Tensor;
  m.def("size(Tensor self, int dim) -> int",
        [](const Tensor& self, std::int64_t dim) { return self.size(dim); });
  m.def("strides(Tensor self) -> int[]", [](const Tensor& self) {
    const opyard::IntList strides = self.strides();
    return std::vector<std::int64_t>(strides.begin(), strides.end());
  });
  m.def("storage_offset(Tensor self) -> int", [](const Tensor& self) { return self.storage_offset(); });
  m.def("is_contiguous(Tensor self) -> bool", [](const Tensor& self) { return self.is_contiguous(); });
  m.def("generator(int seed) -> Generator",
        [](std::int64_t seed) { return opyard::Generator(static_cast<std::uint64_t>(seed)); });
  m.def("manual_seed(int seed) -> ()",
        [](std::int64_t seed) { opyard::manual_seed(static_cast<std::uint64_t>(seed)); });
}
