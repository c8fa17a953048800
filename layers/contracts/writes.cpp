#include "layers/contracts/writes.h"

#include <algorithm>
#include <cstring>

#include <opyard/detail/format.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail {
namespace {

/// A dense copy, so that what other views keep between its elements does not count.
Tensor elements_of(const Tensor& tensor) { return copy_to(without_repeats(tensor), Device()); }

bool have_one_form(const Tensor& a, const Tensor& b) {
  return a.sizes() == b.sizes() && a.strides() == b.strides() && a.storage_offset() == b.storage_offset();
}

bool fills_its_storage(const Tensor& tensor) {
  return is_dense(tensor) && tensor.numel() * element_size(tensor.dtype()) == tensor.storage_bytes();
}

}  // namespace

WriteWatch::WriteWatch(const Operands& arguments) {
  for (const Operand& argument : arguments) {
    const Tensor& tensor = argument.tensor;
    if (argument.written) {
      writable_.push_back(tensor);
      if (tensor.is_strided()) writable_.push_back(make_alias(tensor));
    } else {
      watched_.push_back({&argument, tensor.is_strided() ? make_alias(tensor) : tensor,
                          has_bytes(tensor) ? elements_of(tensor) : Tensor(), tensor.version()});
    }
  }
}

bool WriteWatch::has_new_elements(const Watched& watched) const {
  if (!watched.elements.defined()) return false;
  // Bytes, not numbers: NaN equals itself, and the two zeros differ.
  const Tensor now = elements_of(watched.form);
  const std::size_t size = element_size(now.dtype());
  if (std::memcmp(now.raw_data(), watched.elements.raw_data(), now.numel() * size) == 0) return false;

  const std::vector<std::uintptr_t> is = addresses_of(now);
  const std::vector<std::uintptr_t> was = addresses_of(watched.elements);
  std::vector<bool> excused(is.size());
  for (const Tensor& writable : writable_) {
    const std::vector<bool> covered = covered_elements(without_repeats(watched.form), writable);
    for (std::size_t i = 0; i < covered.size(); ++i) excused[i] = excused[i] || covered[i];
  }
  for (std::size_t i = 0; i < is.size(); ++i) {
    if (!excused[i] &&
        std::memcmp(reinterpret_cast<void*>(is[i]), reinterpret_cast<void*>(was[i]), size) != 0)
      return true;
  }
  return false;
}

/// This tells of a write by an operator that left the same values, or that had no bytes to change.
bool WriteWatch::has_new_version(const Watched& watched) const {
  const Tensor& tensor = watched.form;
  // A version is the whole storage's, and other threads may be writing the rest of it.
  return tensor.version() != watched.version && (!tensor.is_strided() || fills_its_storage(tensor)) &&
         std::ranges::none_of(writable_,
                              [&](const Tensor& other) { return tensor.shares_storage_with(other); });
}

void WriteWatch::check(const BoxedCall& call) const {
  constexpr std::string_view advice = "Mark the argument as written, as in Tensor(a!), or work on a copy.";
  for (const Watched& watched : watched_) {
    const Operand& argument = *watched.argument;
    if (!have_one_form(argument.tensor, watched.form) &&
        std::ranges::none_of(writable_,
                             [&](const Tensor& other) { return other.is_same(argument.tensor); })) {
      report_breach(
          call,
          fmt::format("resized {}, from {} with strides {} to {} with strides {}", argument.name,
                      opyard::to_string(watched.form.sizes()), opyard::to_string(watched.form.strides()),
                      opyard::to_string(argument.tensor.sizes()),
                      opyard::to_string(argument.tensor.strides())),
          advice);
    }
    if (has_new_version(watched) || has_new_elements(watched))
      report_breach(call, fmt::format("wrote to {}, which the schema says is only read", argument.name),
                    advice);
  }
}

}  // namespace opyard::detail
