#pragma once

#include "inspect/samples/draw.h"
#include "inspect/workbench/spec.h"

namespace opyard::workbench {

/// A contiguous tensor with the shape and the dtype of `like`, and such elements as far as `bounds` allow.
Tensor draw_elements(const Tensor& like, Values values, const samples::Bounds& bounds, samples::Draw& draw);

}  // namespace opyard::workbench
