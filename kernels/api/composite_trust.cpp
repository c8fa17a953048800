// Autograd watches other libraries' composite kernels for elements that they read with no operator. The
// built-in ones read none, so their calls are spared that watch.

#include <opyard/detail/composite_hook.h>
#include <opyard/library.h>

OPYARD_LIBRARY_IMPL(aten, CompositeImplicitAutograd, m) {
  static_cast<void>(m);  // A block runs before the tables of its library are built.
  static const char in_this_library = 0;
  opyard::detail::trust_composites_of(&in_this_library);
}
