#pragma once

// The operator suite's tensors, and checks of them for Catch2.

#include <functional>

#include "inspect/suite/tensors.h"  // IWYU pragma: export

/// Checks that `tensor` holds exactly `expected`, once stored in its dtype. NaN equals itself.
void check_elements(const opyard::Tensor& tensor, const Numbers& expected);

/// Runs `body` once with each instruction set that the kernels are compiled for and that this CPU has.
void on_every_target(const std::function<void()>& body);
