#include <opyard/tensor/tensor.h>

#include <opyard/detail/attachment.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>

namespace opyard {
namespace {

unsigned functionality_of(Key key) { return detail::highest_bit(detail::KeyAccess::bits(key)); }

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

Object* Tensor::attachment(Key key) const { return detail::attachment_of(impl(), functionality_of(key)); }

void Tensor::set_attachment(Key key, Ref<Object> state) const {
  detail::attach(impl(), functionality_of(key), std::move(state));
}

void detail::throw_undefined_tensor() { fail<ArgumentError>("the tensor is undefined"); }

void detail::throw_wrong_dtype(ScalarType held, ScalarType asked) {
  fail<ArgumentError>("expected a tensor of {}, got one of {}", to_string(asked), to_string(held));
}

}  // namespace opyard
