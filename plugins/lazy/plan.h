#pragma once

// The compiler: from the pending calls to the steps that run them.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lazy/node.h"

namespace opyard::lazy {

/// The elements that a pass takes at a time. A few such blocks fit a core's own cache, and the kernels
/// start no threads for one.
inline constexpr std::int64_t block_size = 16384;
/// How many a thread takes at a time.
inline constexpr std::int64_t blocks_a_turn = 4;

/// A tensor that a pass uses, of which it holds one block at a time.
struct Register {
  std::size_t node;  ///< With `operand`, its first use.
  std::size_t operand;
  std::size_t last_node;
  bool is_written = false;
  bool is_stored = false;  ///< It is made in the pass and needed after it.
};

/// One call of a kernel, or a pass over memory for several element-wise calls.
struct Step {
  bool is_pass() const { return !registers.empty(); }

  std::vector<std::size_t> nodes;
  bool is_vector_pass = false;
  std::vector<Register> registers = {};
  std::vector<std::size_t> uses = {};  ///< The register of each operand of each node, in turn.
};

/// It refers to nodes by position, and so serves any calls of the same operators and shapes, whatever their
/// memory and their numbers.
struct Plan {
  std::vector<Step> steps;
  std::vector<std::size_t> dropped;
  std::string text;
};

class PlanCache {
 public:
  /// Compiles one unless it is known. The plan is good until the next call.
  const Plan& plan_for(std::span<const Node> nodes);

  std::int64_t compiled() const { return compiled_; }
  std::size_t size() const { return plans_.size(); }

 private:
  static constexpr std::size_t capacity = 64;

  struct Entry {
    Plan plan;
    std::int64_t last_use = 0;
  };

  std::map<std::vector<std::int64_t>, Entry> plans_;
  std::int64_t uses_ = 0;
  std::int64_t compiled_ = 0;
};

/// The two ways to run a pass, each in the file of its name.
void run_kernel_pass(const Step& step, std::span<const Node> nodes);
void run_vector_pass(const Step& step, std::span<const Node> nodes);

}  // namespace opyard::lazy
