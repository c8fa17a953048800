#pragma once

// The types that the operator methods of Tensor name.

// IWYU pragma: begin_exports
#include <string_view>
#include <tuple>
#include <vector>

#include <opyard/ops/elements.h>
#include <opyard/ops/index.h>
#include <opyard/ops/parameters.h>
#include <opyard/value/generator.h>
#include <opyard/value/scalar.h>
// IWYU pragma: end_exports
