#pragma once

// What a kernel is written with, be it a built-in one or a plugin's. Link `opyard::toolkit`, as
// `opyard_add_plugin` does. docs/toolkit.md shows it at work.

// IWYU pragma: begin_exports
#include <opyard/kernel/accessor.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/map_elements.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>
#include <opyard/kernel/promotion.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/library.h>
// IWYU pragma: end_exports
