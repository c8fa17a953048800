#pragma once

// A recorded call, and the memory that it reads and writes.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

namespace opyard::lazy {

/// What stands behind one storage on the device. State is kept here and not on tensors, so that views, which
/// the core makes without asking, share it. The graph's lock guards all but the atomics.
struct Buffer {
  explicit Buffer(std::size_t size) : bytes(size) {}

  /// Allocates `cells` at the first call, so a value that never leaves a fused pass never takes memory.
  std::byte* data();

  const std::size_t bytes;
  Tensor cells;                         ///< On the CPU. The buffer starts at its first element.
  std::string failure;                  ///< Why it has no value, if a call that it depends on failed.
  bool is_awaited = false;              ///< A pending call uses it.
  bool is_stale = false;                ///< A pending call writes it.
  std::atomic<bool> is_pinned = false;  ///< It has cells, which a pending call keeps alive.
  std::atomic<bool> is_held = true;     ///< Its storage lives, so the program may still read it.
};

enum class Role : std::uint8_t { Read, Written, Made };

/// A tensor of a call. It does not own the storage, which can therefore tell when the program drops it.
struct Operand {
  /// Its elements, without a copy.
  Tensor on_cpu() const;

  std::shared_ptr<Buffer> buffer;
  std::size_t offset = 0;  ///< In bytes.
  Tensor shape;            ///< On Meta: the dtype, sizes and strides.
  Role role = Role::Read;
  std::size_t result = 0;  ///< If it is made, its position among the tensors that the call returns.
};

/// What the compiler may do with a call.
enum class Lowering : std::uint8_t {
  Nothing,      ///< Its result has no values yet, so a buffer is all that it needs.
  Now,          ///< It cannot wait: it draws random numbers, or its elements may be refused.
  Kernel,       ///< It runs later, as one call of its CPU kernel.
  Elementwise,  ///< Its kernel may run on any block of the elements, so it can be fused.
  // Element-wise too, and an instruction of a vector pass: float32 arithmetic on dense tensors of the same
  // strides.
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  Abs,
  Sqrt,
  Relu,
};

struct Node {
  /// An argument, by position or by its name in the schema. A tensor is on Meta, with the input's dtype,
  /// sizes and strides. It is None if the schema has no such argument.
  const ValueView& input(std::size_t position) const;
  const ValueView& input(std::string_view name) const;

  /// The shape of the first operand that it writes or makes. There must be one.
  const Tensor& target() const;

  /// Runs the CPU kernel on the whole of the operands.
  void run() const;

  Operator op;
  std::vector<Value> args = {};
  std::vector<Operand> operands = {};  ///< The tensors in `args` in their order, then the new results.
  Lowering lowering = Lowering::Kernel;
};

/// By the operator's tags and schema, in lowering.cpp.
Lowering lower(const Node& node);

/// What all the overloads and forms of an operator share: "aten::add" for "aten::add_.Tensor".
std::string_view family_of(std::string_view name);

/// The optimiser updates, in optimizers.cpp. Pending ones run without dispatch, since the plugin may be
/// unloaded.
bool is_update(std::string_view name);
void run_update(Operator op, std::span<const ValueView> args);

/// Runs the built-in kernel of CPU or Meta. It is no call of the program's, so no layer sees it.
void call_kernel(DeviceType backend, Operator op, std::span<const ValueView> args, std::span<Value> results);
std::vector<Value> call_kernel(DeviceType backend, Operator op, const std::vector<Value>& args);

/// "float32[2, 3]"
std::string describe(const Tensor& tensor);

}  // namespace opyard::lazy
