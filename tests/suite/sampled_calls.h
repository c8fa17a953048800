#pragma once

// What holds for every operator, checked on calls from the description of its inputs.

#include <string>
#include <vector>

#include "inspect/samples/descriptions.h"
#include "suite/suite.h"

namespace opyard::suite {

/// The CPU makes each call under the contract checker. The suite's device must then give, write and alias the
/// same: with any strides, in place and with `out=`. Meta must give the same layouts. A call that the CPU
/// refuses must be refused, and write nothing. OPYARD_TEST_SEED and OPYARD_TEST_CALLS give other calls and
/// more.
void check_samples(Suite& suite, const samples::Descriptions& descriptions,
                   const std::vector<std::string>& operators);

}  // namespace opyard::suite
