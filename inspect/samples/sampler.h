#pragma once

// Seeded calls of an operator, from the description of its inputs.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/dispatcher/operator.h>

#include "inspect/samples/descriptions.h"

namespace opyard::samples {

struct DescribedOperator;
struct Steering;

struct Options {
  std::uint64_t seed = 0;
  /// For finite differences: float64, with no ties, and with each argument inside its domain.
  bool smooth = false;
  /// For timing, unless 0: sizes are about this, and tensors are contiguous, alike, and inside their domains.
  std::int64_t size = 0;
  bool complex = false;                  ///< Smooth calls are in complex128 instead.
  std::optional<ScalarType> dtype = {};  ///< In place of the next of the operator's dtypes.
  Steering* steering = nullptr;
};

/// A call with new tensors on the CPU. The operator may yet refuse it, as for a dtype or an empty tensor.
struct Sample {
  Operator op;
  ScalarType dtype;             ///< That of its tensors, unless the description says otherwise.
  std::vector<Value> args;      ///< One for each argument, as `call_boxed` takes them.
  std::vector<bool> constant;   ///< For each argument, whether no gradient is due to it.
  std::vector<bool> hermitian;  ///< Likewise, whether the operator counts on its being Hermitian.

  /// The call, with the shapes and strides of its tensors.
  std::string to_string() const;
};

/// An argument for people to read, with the shapes and strides of its tensors.
std::string describe(const ValueView& value);

class Sampler {
 public:
  /// For an in-place or `out=` form, the samples are calls of its functional operator. Throws Error, with the
  /// place of the declaration, if the description is missing or does not parse.
  Sampler(const Descriptions& descriptions, std::string_view op);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// The same for the same arguments, and none if the sizes drawn leave no call. Successive numbers go
  /// through the operator's dtypes. Throws Error for a fault in the description. Thread-safe.
  std::optional<Sample> draw(std::uint64_t number, const Options& options = {}) const;

  DtypeSet dtypes() const { return dtype_set_; }

 private:
  std::string context_;
  std::vector<DescribedOperator> chain_;
  DtypeSet dtype_set_;
  std::vector<ScalarType> dtypes_;
  std::uint64_t name_hash_ = 0;
  bool is_in_place_ = false;
};

}  // namespace opyard::samples
