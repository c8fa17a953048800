// A fused pass in which every call was lowered to an instruction. It needs no kernel and allocates nothing on
// the way, so its strips can be short enough for the first cache, and memory is read while they compute.

#include <algorithm>
#include <cmath>

#include <opyard/kernel/element.h>

#include "common/turns.h"
#include "common/vector_clones.h"
#include "lazy/plan.h"

namespace opyard::lazy {
namespace {

constexpr std::int64_t strip_size = 128;
constexpr std::int64_t lookahead = 4 * strip_size;

/// Where the strips of a register or a constant are. One that is not in memory has a strip in each thread.
struct Place {
  float* memory = nullptr;
  float constant = 0;
};

struct Instruction {
  Lowering operation;
  std::size_t out;  ///< As positions among the places.
  std::size_t a;
  std::size_t b;
  float alpha;
};

struct Program {
  std::vector<Place> places;
  std::vector<Instruction> instructions;
};

float as_float(const ValueView& number) { return scalar_cast<float>(number.to<Scalar>()); }

/// Binds the step to the memory and the numbers of these nodes.
Program assemble(const Step& step, std::span<const Node> nodes) {
  Program program;
  for (const Register& slot : step.registers) {
    const Operand& operand = nodes[slot.node].operands[slot.operand];
    Place& place = program.places.emplace_back();
    if (operand.role == Role::Made && !slot.is_stored) continue;
    auto* const first = reinterpret_cast<float*>(operand.buffer->data() + operand.offset);
    place = operand.shape.numel() == 1 ? Place{.constant = *first} : Place{.memory = first};
  }
  std::span<const std::size_t> uses = step.uses;
  for (const std::size_t index : step.nodes) {
    const Node& node = nodes[index];
    const std::size_t count = node.operands.size();
    // An instruction with one input ignores `b`.
    std::size_t b = uses[node.input("other").tag() == Tag::Tensor ? 1 : 0];
    if (const ValueView& other = node.input("other"); other.tag() != Tag::Tensor && !other.is_none()) {
      b = program.places.size();
      program.places.push_back({.constant = as_float(other)});
    }
    const std::size_t out = uses[node.operands[0].role == Role::Written ? 0 : count - 1];
    const ValueView& alpha = node.input("alpha");
    program.instructions.push_back({node.lowering, out, uses[0], b, alpha.is_none() ? 1 : as_float(alpha)});
    uses = uses.subspan(count);
  }
  return program;
}

/// `out` may be `a` or `b`.
template <class Formula>
[[gnu::always_inline]] inline void map(float* out, const float* a, const float* b, std::int64_t count,
                                       Formula formula) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) out[i] = formula(a[i], b[i]);
}

[[gnu::always_inline]] inline void prefetch(const Program& program, std::int64_t start) {
  constexpr std::int64_t line = 64 / sizeof(float);
  for (const Place& place : program.places) {
    if (place.memory == nullptr) continue;
    for (std::int64_t i = 0; i < strip_size; i += line) __builtin_prefetch(place.memory + start + i);
  }
}

/// Runs the program on the elements from `start` to `end`. Each formula rounds as the CPU kernel does.
OPYARD_VECTOR_CLONES void execute(const Program& program, float* strips, std::int64_t start,
                                  std::int64_t end) {
  for (; start < end; start += strip_size) {
    const auto strip_of = [&](std::size_t place) {
      float* const memory = program.places[place].memory;
      return memory != nullptr ? memory + start : strips + place * strip_size;
    };
    if (start + lookahead + strip_size <= end) prefetch(program, start + lookahead);
    const std::int64_t count = std::min(strip_size, end - start);
    for (const Instruction& instruction : program.instructions) {
      float* const out = strip_of(instruction.out);
      const float* const a = strip_of(instruction.a);
      const float* const b = strip_of(instruction.b);
      const float k = instruction.alpha;
      switch (instruction.operation) {
        case Lowering::Add: map(out, a, b, count, [k](float x, float y) { return x + k * y; }); break;
        case Lowering::Subtract: map(out, a, b, count, [k](float x, float y) { return x - k * y; }); break;
        case Lowering::Multiply: map(out, a, b, count, [](float x, float y) { return x * y; }); break;
        case Lowering::Divide: map(out, a, b, count, [](float x, float y) { return x / y; }); break;
        case Lowering::Negate: map(out, a, b, count, [](float x, float) { return -x; }); break;
        case Lowering::Abs: map(out, a, b, count, [](float x, float) { return std::abs(x); }); break;
        case Lowering::Sqrt: map(out, a, b, count, [](float x, float) { return std::sqrt(x); }); break;
        case Lowering::Relu: map(out, a, b, count, [](float x, float) { return x < 0 ? 0 : x; }); break;
        default: break;
      }
    }
  }
}

}  // namespace

void run_vector_pass(const Step& step, std::span<const Node> nodes) {
  const Program program = assemble(step, nodes);
  const std::int64_t numel = nodes[step.nodes[0]].target().numel();
  plugins::parallel_turns(numel, blocks_a_turn * block_size, [&](std::int64_t start, std::int64_t end) {
    const Tensor strips = make_tensor({std::ssize(program.places), strip_size});
    auto* const own = strips.data<float>();
    for (std::size_t i = 0; i < program.places.size(); ++i)
      std::fill_n(own + i * strip_size, strip_size, program.places[i].constant);
    execute(program, own, start, end);
  });
}

}  // namespace opyard::lazy
