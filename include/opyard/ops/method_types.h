#pragma once

// The types that the functions and methods of the built-in operators name.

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
