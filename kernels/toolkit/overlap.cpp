#include <opyard/kernel/overlap.h>

#include <algorithm>
#include <functional>

#include <opyard/detail/watch.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>

namespace opyard {
namespace {

std::int64_t start_of(const Tensor& tensor) {
  return reinterpret_cast<std::intptr_t>(detail::address_of(tensor));
}

std::int64_t item_size(const Tensor& tensor) { return detail::TensorAccess::get(tensor)->item_size; }

std::int64_t end_of(const Tensor& tensor) {
  return start_of(tensor) + (tensor.is_contiguous() ? tensor.numel() : span_of(tensor)) * item_size(tensor);
}

/// A byte of one tensor is a byte of another if steps forward from the start of the first, and back from the
/// end of the second, add up to the distance between the two. This searches for such steps, longest first.
class StepSearch {
 public:
  StepSearch(const Tensor& a, const Tensor& b) {
    for (const Tensor* tensor : {&a, &b}) {
      add(1, item_size(*tensor) - 1);
      for (std::int64_t dim = 0; dim < tensor->dim(); ++dim) {
        if (tensor->size(dim) > 1) add(tensor->stride(dim) * item_size(*tensor), tensor->size(dim) - 1);
      }
    }
    std::ranges::sort(steps_, steps_ + count_, std::greater(), &Step::bytes);
    for (std::size_t i = count_; i-- > 1;)
      steps_[i - 1].rest = steps_[i].rest + steps_[i].bytes * steps_[i].most;
  }

  // NOLINTNEXTLINE(misc-no-recursion): no deeper than the tensors have dimensions.
  bool may_reach(std::int64_t distance, std::size_t first = 0) {
    if (first == count_) return distance == 0;
    const auto [bytes, most, rest] = steps_[first];
    for (std::int64_t n = std::min(most, distance / bytes); n >= 0 && distance - n * bytes <= rest; --n) {
      if (--tries_left_ < 0 || may_reach(distance - n * bytes, first + 1)) return true;
    }
    return false;
  }

 private:
  struct Step {
    std::int64_t bytes;
    std::int64_t most;  ///< How often it can be taken.
    std::int64_t rest;  ///< How far all shorter steps reach.
  };

  void add(std::int64_t bytes, std::int64_t most) {
    if (bytes == 0 || most == 0) return;
    Step* const same = std::ranges::find(steps_, steps_ + count_, bytes, &Step::bytes);
    if (same == steps_ + count_) steps_[count_++] = {bytes, 0, 0};
    same->most += most;
  }

  Step steps_[2 * max_dims + 1];
  std::size_t count_ = 0;
  int tries_left_ = 1000;
};

}  // namespace

std::int64_t span_of(const Tensor& tensor) {
  std::int64_t span = 1;
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) span += (tensor.size(dim) - 1) * tensor.stride(dim);
  return span;
}

bool may_overlap_itself(const Tensor& tensor) {
  if (tensor.is_contiguous()) return false;
  const Dims strides[] = {broadcast_strides(tensor, tensor.sizes().size())};
  std::int64_t last = 0;
  for (const std::int64_t dim : memory_order(strides)) {
    if (tensor.size(dim) > 1 && tensor.stride(dim) <= last) return true;
    last += (tensor.size(dim) - 1) * tensor.stride(dim);
  }
  return false;
}

bool is_dense(const Tensor& tensor) {
  return tensor.is_contiguous() || (span_of(tensor) == tensor.numel() && !may_overlap_itself(tensor));
}

void check_writable(std::string_view name, const Tensor& tensor) {
  OPYARD_CHECK(tensor.numel() == 0 || !may_overlap_itself(tensor),
               "'{}' has shape {} and strides {}, so its elements may share memory. Write to a clone.", name,
               tensor.sizes(), tensor.strides());
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  if (a.numel() == 0 || b.numel() == 0 || a.device() != b.device() || start_of(a) == 0) return false;
  if (start_of(a) >= end_of(b) || start_of(b) >= end_of(a)) return false;
  return start_of(a) == start_of(b) || StepSearch(a, b).may_reach(end_of(b) - 1 - start_of(a));
}

bool are_same_elements(const Tensor& a, const Tensor& b) {
  if (a.is_same(b)) return true;
  if (start_of(a) != start_of(b) || a.dtype() != b.dtype() || a.device() != b.device() ||
      a.sizes() != b.sizes())
    return false;
  for (std::size_t dim = 0; dim < a.sizes().size(); ++dim) {
    if (a.sizes()[dim] > 1 && a.strides()[dim] != b.strides()[dim]) return false;
  }
  return true;
}

}  // namespace opyard
