#pragma once

// opyard with its built-in operators. Link `opyard::ops`.
//
// Each function calls the `aten::` operator of its name through the dispatcher, and gives PyTorch's result.
// Threads may call them at once, but not while one writes what another uses. They throw ArgumentError for
// arguments that do not fit, and DispatchError if the backend has no kernel.

// IWYU pragma: begin_exports
#include <opyard/aten/functions.h>
#include <opyard/layers/autograd.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/ops/literal.h>
#include <opyard/ops/random.h>
// IWYU pragma: end_exports
