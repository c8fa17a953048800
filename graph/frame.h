#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "graph/program.h"
#include "graph/schedule.h"
#include "layers/interrupt.h"

namespace opyard::detail::tracer {

/// One replay: its variables, and the making of its calls.
class Frame {
 public:
  Frame(const Program& program, const Schedule& schedule, Device device);

  /// Makes the calls of the body, once its inputs and the constants are set.
  void run() { run_steps(schedule_.blocks[0]); }
  /// Makes just the call of this step of the body, and keeps its arguments.
  void run_alone(std::size_t step);

  std::vector<Value> values;  ///< By variable.

 private:
  /// A result that is not what the program has. It says which call gave it.
  class Divergence;

  void run_steps(const ScheduledBlock& scheduled);
  void run_call(const Block& block, const Step& step);
  void run_other_call(const Call& call, const Step& step, std::span<const ValueView> args);
  std::vector<Value> run_block(std::size_t index, std::span<const Value> inputs);
  std::vector<Value> run_control(const Call& call, const Step& step, std::vector<Value> args);
  std::vector<Value> run_scan(const Call& call, const Step& step, std::vector<Value> args);

  /// What it gives borrows, until the next use of this function.
  std::span<const ValueView> make_anew(std::size_t first_source, std::size_t count);
  // These move `next` past what they have made.
  std::span<const ValueView> make_all(const Source*& next, std::size_t count);
  ValueView make(const Source*& next);
  ValueView make_other(const Source& source, const Source*& next);
  ValueView make_container(const Source& source, const Source*& next);
  ValueView literal(const Operand& operand) const;

  void take(const Operand& expected, Value&& result, const Call& call);
  void check(const Variable& expected, const Value& result) const;
  [[noreturn, gnu::cold]] void diverge(std::string_view got, std::string_view recorded,
                                       std::string_view advice) const;
  /// Rethrows the current exception.
  [[noreturn, gnu::cold]] void locate_error(const Block& block, std::size_t position) const;

  const Program& program_;
  const Schedule& schedule_;
  Device device_;
  bool skips_reads_;
  Interruptible* interruptible_ = Interruptible::current();
  // The arguments of one call, and the elements of its lists.
  std::vector<ValueView> cells_;
  std::vector<std::byte> elements_;
  std::vector<Tensor> numbers_;
  std::size_t cells_used_ = 0;
  std::size_t elements_used_ = 0;
  std::vector<Value> results_;
};

}  // namespace opyard::detail::tracer
