#pragma once

// The tensors of a call, each with what its schema says of it, and their addresses.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>

namespace opyard::detail {

struct Operand {
  Tensor tensor;
  std::string name;  ///< "argument 'x'", "argument 'xs'[1]", "result 0"
  bool written = false;
  std::vector<std::string_view> alias_sets;  ///< All that its marks name, `*` included.
  bool is_marked_itself = false;             ///< Rather than only a list that holds it.
};

using Operands = std::vector<Operand>;

// Values that pass through a `...` are left out, since no mark could be put on them.
Operands arguments_of(const Schema& schema, std::span<const ValueView> args);
Operands results_of(const Schema& schema, std::span<const Value> results);

/// Whether it is strided and has elements in memory.
bool has_bytes(const Tensor& tensor);
/// A view of it with size 1 in each dimension along which it is expanded.
Tensor without_repeats(const Tensor& tensor);
/// Of its elements, in row-major order.
std::vector<std::uintptr_t> addresses_of(const Tensor& tensor);
/// For each element of `tensor` in that order, whether one of `other` overlaps it. Empty if none
/// does.
std::vector<bool> covered_elements(const Tensor& tensor, const Tensor& other);

/// "float32[2, 3]"
std::string dtype_and_shape(const Tensor& tensor);

/// Throws a DispatchError that names the operator and the key of the kernel below the checker.
[[noreturn]] void report_breach(const BoxedCall& call, std::string_view fault, std::string_view advice);

}  // namespace opyard::detail
