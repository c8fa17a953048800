#pragma once

// A tensor's list of layer state, for the built-in layers, which know their bits.

#include <opyard/base/object.h>
#include <opyard/detail/spare_memory.h>
#include <opyard/tensor/tensor_impl.h>

namespace opyard::detail {

struct Attachment final : InSpareMemory<Attachment> {
  explicit Attachment(unsigned bit) noexcept : functionality(bit) {}

  unsigned functionality;
  Ref<Object> state;
  Attachment* next = nullptr;
};

/// The link that points to the attachment for `functionality`, or the null one at the end of the list.
inline Attachment*& link_to_attachment(TensorImpl& tensor, unsigned functionality) noexcept {
  Attachment** link = &tensor.attachments;
  while (*link != nullptr && (*link)->functionality != functionality) link = &(*link)->next;
  return *link;
}

inline Object* attachment_of(TensorImpl& tensor, unsigned functionality) noexcept {
  const Attachment* const found = link_to_attachment(tensor, functionality);
  return found == nullptr ? nullptr : found->state.get();
}

inline void attach(TensorImpl& tensor, unsigned functionality, Ref<Object> state) {
  Attachment*& link = link_to_attachment(tensor, functionality);
  if (link == nullptr) link = new Attachment(functionality);
  link->state = std::move(state);
}

}  // namespace opyard::detail
