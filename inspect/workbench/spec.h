#pragma once

// A call is named by a few numbers, from which any process can make it. So the parent plans and shrinks calls
// that only its children ever hold.

#include <cstdint>
#include <string>
#include <vector>

#include <opyard/check_op.h>

namespace opyard::workbench {

/// The elements of the tensors that may hold any.
enum class Values : std::uint8_t {
  Whole,    ///< From -3 to 3.
  AsDrawn,  ///< Multiples of 1/8, so that ties and zeros occur. In an example, its own.
  Fine,     ///< From -4 to 4, with every digit.
  Positive,
  Negative,
  Unit,
  Constant,
  Tiny,
  Offset,  ///< Close together, and far from 0.
  Medium,
  Large,    ///< Their exponentials overflow.
  Huge,     ///< Their squares overflow.
  Extreme,  ///< Their sums overflow.
  NaN,
  Infinite,
};

/// The strides of the tensors.
enum class Strides : std::uint8_t {
  Contiguous,
  AsDrawn,
  Transposed,
  ChannelsLast,
  Stepped,
  PaddedRows,
  Misaligned,
  Expanded,
  EmptyOut,  ///< An `out=` must be resized.
  Repeated,  ///< One tensor is given for two arguments.
};

/// Two sums that stand for an answer.
struct Digest {
  double weighted = 0;
  double magnitude = 0;
};

struct Spec {
  std::size_t source = 0;
  std::uint64_t number = 0;  ///< Decides all that the rest leaves open, but for the elements and the strides.
  ScalarType dtype = ScalarType::Float32;
  bool plain = false;  ///< See `samples::Steering`.
  std::vector<std::int64_t> sizes = {};
  Values values = Values::Fine;
  Strides strides = Strides::Contiguous;
  /// The one tensor that gets those values and strides, counted round and round. If negative, all do.
  int target = -1;
  std::uint64_t seed = 0;
  bool is_gradient = false;
  /// For a kernel with no reference: what its first and second calls gave, each alone in a new process.
  std::vector<Digest> digests = {};
  bool skips_first_call = false;  ///< It starts with the elements of the second.

  template <class Codec>
  void fields(Codec& codec) {
    codec(source, number, dtype, plain, sizes, values, strides, target, seed, is_gradient, digests,
          skips_first_call);
  }
};

struct Outcome {
  enum class Status : std::uint8_t {
    NoCall,    ///< The sizes leave none.
    Invalid,   ///< The reference refuses it.
    Declined,  ///< By the kernel's predicate.
    Refused,   ///< By the kernel, with an error.
    Passed,
    Failed,
  };

  Status status = Status::NoCall;
  std::string kind = {};     ///< Of a fault: see KernelFault.
  std::string message = {};  ///< The fault, or the refusal.
  bool is_second_call = false;
  std::string argument = {};             ///< The one whose gradient is wrong.
  std::vector<std::int64_t> sizes = {};  ///< As they were drawn.
  std::int64_t elements = 0;             ///< In the largest tensor.
  std::int64_t rank = 0;                 ///< The highest.
  bool is_strided = false;               ///< A tensor is not contiguous.
  bool is_empty = false;                 ///< A tensor is.
  double seconds = 0;                    ///< Those of the slower of the kernel and its reference.
  /// Of two calls with different elements: whether they were made, and whether their results differ.
  bool was_repeated = false;
  bool answers_differ = false;
  std::vector<Digest> digests = {};  ///< Of those calls, if it has no reference.

  template <class Codec>
  void fields(Codec& codec) {
    codec(status, kind, message, is_second_call, argument, sizes, elements, rank, is_strided, is_empty,
          seconds, was_repeated, answers_differ, digests);
  }
};

/// A spec that has been run.
struct Trial {
  Spec spec;
  Outcome outcome;
};

}  // namespace opyard::workbench

namespace opyard {

template <class Codec>
void fields(Codec& codec, KernelFault& fault) {
  codec(fault.kind, fault.message, fault.call, fault.command, fault.reference_command, fault.arguments);
}

}  // namespace opyard
