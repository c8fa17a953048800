#include <opyard/tensor/tensor.h>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>

#include "core/tensor/attachment.h"

namespace opyard {
namespace {

using detail::Attachment;

unsigned functionality_of(Key key) { return detail::highest_bit(detail::KeyAccess::bits(key)); }

/// The link that points to the attachment for `functionality`, or the null one at the end of the list.
Attachment*& link_to(detail::TensorImpl& tensor, unsigned functionality) {
  Attachment** link = &tensor.attachments;
  while (*link != nullptr && (*link)->functionality != functionality) link = &(*link)->next;
  return *link;
}

}  // namespace

Tensor Tensor::base() const { return detail::TensorAccess::lend(impl().base); }

void Tensor::set_key(Key key, bool present) const {
  using detail::layout_bits;
  std::uint64_t& keys = impl().keys;
  const std::uint64_t backend = detail::KeyAccess::bits(key) & detail::backend_bits;
  if ((keys & backend) != backend) {
    detail::fail<ArgumentError>("a tensor on {} cannot carry the key {}", device().to_string(), key.name());
  }
  const std::uint64_t bit = detail::bit_at(functionality_of(key));
  if (present && (bit & layout_bits) != 0) keys &= ~layout_bits;
  keys = present ? keys | bit : keys & ~bit;
  if ((keys & layout_bits) == 0) keys |= detail::bit_at(detail::dense_bit);
}

Object* Tensor::attachment(Key key) const {
  const Attachment* found = link_to(impl(), functionality_of(key));
  return found == nullptr ? nullptr : found->state.get();
}

void Tensor::set_attachment(Key key, Ref<Object> state) const {
  const unsigned functionality = functionality_of(key);
  Attachment*& link = link_to(impl(), functionality);
  if (link == nullptr) link = new Attachment{functionality, nullptr, nullptr};
  link->state = std::move(state);
}

void detail::throw_undefined_tensor() { fail<ArgumentError>("the tensor is undefined"); }

void detail::throw_wrong_dtype(ScalarType held, ScalarType asked) {
  fail<ArgumentError>("expected a tensor of {}, got one of {}", to_string(asked), to_string(held));
}

}  // namespace opyard
