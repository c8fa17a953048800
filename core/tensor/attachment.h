#pragma once

#include <opyard/base/object.h>

namespace opyard::detail {

/// One link in a tensor's list of layer state.
struct Attachment {
  unsigned functionality;
  Ref<Object> state;
  Attachment* next;
};

}  // namespace opyard::detail
