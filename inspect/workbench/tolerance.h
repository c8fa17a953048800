#pragma once

// How far an element of a right kernel's result can be from the reference's.

#include <vector>

#include "inspect/workbench/comparison.h"

namespace opyard::workbench {

/// Other answers of the reference, for one output.
struct Witnesses {
  struct Nearby {
    double steps;  ///< About how many units in the last place the inputs were moved.
    Numbers numbers;
  };

  Numbers wide;  ///< Computed in float64. Empty if that is no wider, or is refused.
  std::vector<Nearby> nearby;
  /// With a large number for each NaN among the inputs, and with its negative. Empty if there is no NaN.
  std::vector<Numbers> without_nan;
};

class Tolerance {
 public:
  /// It borrows `due`, the reference's numbers for an output of this dtype.
  Tolerance(const Comparison& comparison, ScalarType dtype, const Numbers& due);

  /// Within what any element may be off by.
  bool is_near(double given, double due) const;

  bool has_witnesses() const { return has_witnesses_; }
  void hear(Witnesses witnesses);
  /// Whether the witnesses show that the reference itself is no surer of this element.
  bool excuses(std::size_t position, double given) const;

 private:
  double spread_at(std::size_t position) const;
  bool excuses_special(std::size_t position, double given) const;

  const Numbers* due_;
  Values values_;
  bool is_exact_;
  Precision result_;
  double epsilon_ = 0;   ///< That of the coarsest dtype of the call.
  double relative_ = 0;  ///< The error that is always allowed, as a part of the element plus the scale.
  double scale_ = 0;
  bool spreads_ = true;   ///< The output is larger than every input.
  double terms_ = 1;      ///< About how many inputs go into one element.
  double of_spread_ = 0;  ///< How many times the reference's own spread is allowed.
  bool has_witnesses_ = false;
  Witnesses witnesses_;
  double usual_spread_ = 0;
};

}  // namespace opyard::workbench
