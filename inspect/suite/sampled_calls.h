#pragma once

// What holds for every operator, checked on calls from the description of its inputs.

#include <string>

#include "inspect/samples/descriptions.h"
#include "inspect/suite/suite.h"

namespace opyard::suite {

struct Sampling {
  std::uint64_t seed = 0;
  int effort = 1;  ///< Multiplies the number of calls.
};

/// The CPU makes each call under the contract checker. The suite's device must then give, write and alias the
/// same: with any strides, in place and with `out=`. Meta must give the same layouts. A call that the CPU
/// refuses must be refused, and write nothing.
void check_samples(Suite& suite, const samples::Descriptions& descriptions, const std::string& op,
                   Sampling sampling);

}  // namespace opyard::suite
