#pragma once

// Which calls to make. A kernel may take few of those that can be drawn, so the first round looks for calls
// that it does take, and the later ones vary those.

#include <functional>
#include <vector>

#include "inspect/workbench/runner.h"

namespace opyard::workbench {

class Planner {
 public:
  Planner(const Bench& bench, const Subject& subject);

  /// Small, ordinary calls in each dtype.
  std::vector<Spec> first_calls(std::size_t source, bool is_likely);
  /// For a kernel that may want large or round sizes, in the dtypes that none of `passed` has.
  std::vector<Spec> rounder_calls(std::size_t source, const std::vector<Trial>& passed);
  /// A few that share their sizes, or all but one, as the calls that would meet in a cache do.
  std::vector<Spec> repeated_calls(const std::vector<Trial>& passed);
  /// With other strides, elements and sizes.
  std::vector<Spec> variations(const std::vector<Trial>& passed);
  /// Large enough for threads.
  std::vector<Spec> large_calls(const std::vector<Trial>& passed);
  std::vector<Spec> gradient_calls(const std::vector<Trial>& passed);

 private:
  /// Calls that are being planned in one dtype.
  struct Batch {
    std::vector<Spec>* specs;
    const std::vector<Trial>* passed;
    ScalarType dtype;
  };
  enum class LargeKind : std::uint8_t {
    LongRow,
    Square,
    ManyRows,
    WholeVectors,
    AnyLong,
    Transposed,
    Million
  };

  std::vector<ScalarType> dtypes_of(std::size_t source) const;
  Spec fresh(Spec spec);
  /// One of these trials with that dtype, with the sizes that it drew, and ordinary elements and strides.
  std::optional<Spec> seed_from(const std::vector<Trial>& passed, ScalarType dtype, bool needs_sizes = false);
  void stretch(Spec& spec, std::int64_t size);
  bool suits(Values values, ScalarType dtype) const;
  /// Adds `count` calls, times the effort: each is a seed that `change` is given with its number.
  void vary(const Batch& batch, int count, bool needs_sizes, const std::function<void(Spec&, int)>& change);
  void vary_strides_and_values(const Batch& batch, int rounds);
  void vary_sizes(const Batch& batch, int rounds, bool is_main);
  /// `most` bounds the product of the sizes.
  void enlarge(Spec& spec, LargeKind kind, double most);
  void add_tiled_calls(const Batch& batch, int count, double most);

  const CheckOptions* options_;
  const Subject* subject_;
  samples::Draw draw_;
  std::uint64_t next_ = 0;
};

}  // namespace opyard::workbench
