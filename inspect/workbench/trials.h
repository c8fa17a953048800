#pragma once

// The parent's side of running a subject's calls.

#include <optional>
#include <vector>

#include "inspect/workbench/runner.h"

namespace opyard::workbench {

struct TrialLimits {
  double seconds = 1e9;  ///< No call begins after these.
  std::optional<double> timeout = {};
  bool is_quiet = false;
};

/// The options' timeout, or the default for the subject's device.
double timeout_of(const Bench& bench, const Subject& subject);

/// Runs them in order, in a new process, up to the first that fails. A crash or a hang of the kernel is such
/// a failure, and one of its reference makes that call invalid. Throws Error for a fault in a description.
std::vector<Trial> run_trials(const Bench& bench, const Subject& subject, const std::vector<Spec>& specs,
                              TrialLimits limits = {});

/// Finds a small call with the fault of the last of these trials, and writes the line that repeats it.
KernelFault investigate(const Bench& bench, const Subject& subject, const std::vector<Trial>& trials);

struct Examination {
  KernelCheck check;
  std::vector<Trial> passed;
};

/// Plans and runs all the calls of a subject.
Examination examine(const Bench& bench, const Subject& subject);

}  // namespace opyard::workbench
