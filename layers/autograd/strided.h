#pragma once

// Gradients that follow from a view's strides and offset in its base, whichever operators made it.

#include "layers/autograd/node.h"

namespace opyard::autograd {

/// Its output is `view`, which shows elements of `root`.
Ref<Node> view_node(Input root, Geometry view);

/// Its output is `whole`, once the elements that its view `part` shows have been replaced.
Ref<Node> partial_write_node(Input whole, Input part);

}  // namespace opyard::autograd
