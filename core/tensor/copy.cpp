// Copies of whole tensors between devices. A backend moves only runs of bytes, so whatever has to be
// rearranged is rearranged on the CPU.

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include <absl/container/inlined_vector.h>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/dispatcher/layers.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/memory.h>
#include <opyard/tensor/streams.h>

#include "core/tensor/backends.h"
#include "core/tensor/pending_copies.h"
#include "core/tensor/shape.h"

namespace opyard {
namespace {

std::size_t span_bytes(const Tensor& tensor) {
  return detail::strided_extent(tensor.sizes(), tensor.strides()).span * element_size(tensor.dtype());
}

/// By address, since tensors from `from_blob` or DLPack may share memory without sharing a storage.
bool spans_overlap(const Tensor& a, const Tensor& b) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.raw_data());
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.raw_data());
  return a_start < b_start + span_bytes(b) && b_start < a_start + span_bytes(a);
}

using Dims = absl::InlinedVector<std::int64_t, detail::TensorImpl::inline_dims>;

/// A tensor's elements as equal runs of neighbours in memory.
struct Runs {
  std::int64_t length = 1;
  Dims counts;          ///< The sizes, with 1 for the dimensions that lie within a run.
  Dims packed_strides;  ///< Strides that give the same runs in dense memory.
};

Runs runs_of(const Tensor& tensor) {
  const IntList sizes = tensor.sizes();
  Dims order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t dim) { return tensor.strides()[dim]; });
  Runs runs{1, Dims(sizes.begin(), sizes.end()), Dims(sizes.size())};
  std::int64_t packed = 1;
  for (const std::int64_t dim : order) {
    if (runs.length == packed && tensor.strides()[dim] == packed)
      runs.length *= std::exchange(runs.counts[dim], 1);
    runs.packed_strides[dim] = packed;
    packed *= sizes[dim];
  }
  return runs;
}

/// Whether the elements fill their span, each in a place of its own.
bool is_dense(const Tensor& tensor) {
  return tensor.is_contiguous() || runs_of(tensor).length == tensor.numel();
}

/// Between tensors with the same strides, gaps and all.
void copy_span(const Tensor& target, const Tensor& source) {
  detail::copy_bytes(target.raw_data(), target.device(), source.raw_data(), source.device(),
                     span_bytes(source));
}

Tensor span_on_cpu(const Tensor& source) {
  Tensor copy = make_strided_tensor(source.sizes(), source.strides(), source.dtype());
  copy_span(copy, source);
  return copy;
}

/// Calls `copy(to, from)` with the addresses that each index within `counts` has in the two tensors.
template <class Copy>
void for_each_pair(const Tensor& target, const Tensor& source, IntList counts, const Copy& copy) {
  const auto item_size = static_cast<std::int64_t>(element_size(target.dtype()));
  const auto walk = [&](const auto& self, std::size_t dim, std::byte* to, const std::byte* from) -> void {
    if (dim == counts.size()) {
      copy(to, from);
      return;
    }
    for (std::int64_t i = 0; i < counts[dim]; ++i) {
      self(self, dim + 1, to + (i * target.strides()[dim] * item_size),
           from + (i * source.strides()[dim] * item_size));
    }
  };
  walk(walk, 0, static_cast<std::byte*>(target.raw_data()), static_cast<const std::byte*>(source.raw_data()));
}

using RowCopy = void (*)(std::byte* to, std::int64_t to_step, const std::byte* from, std::int64_t from_step,
                         std::int64_t count);

template <std::int64_t bytes>
void copy_row(std::byte* to, std::int64_t to_step, const std::byte* from, std::int64_t from_step,
              std::int64_t count) {
  if (to_step == 1 && from_step == 1) {
    std::memcpy(to, from, count * bytes);
    return;
  }
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(to + (i * to_step * bytes), from + (i * from_step * bytes), bytes);
}

/// Neither is empty or 0-dim.
void copy_rows(const Tensor& target, const Tensor& source) {
  constexpr RowCopy by_size[] = {copy_row<1>, copy_row<2>, copy_row<4>, copy_row<8>, copy_row<16>};
  const RowCopy copy = by_size[std::countr_zero(element_size(target.dtype()))];
  const std::int64_t count = target.size(-1);
  const std::int64_t to_step = target.stride(-1);
  const std::int64_t from_step = source.stride(-1);
  for_each_pair(target, source, std::span(target.sizes().data(), target.dim() - 1),
                [&](std::byte* to, const std::byte* from) { copy(to, to_step, from, from_step, count); });
}

void copy_on_cpu(const Tensor& target, const Tensor& source) {
  target.dim() == 0 ? copy_span(target, source) : copy_rows(target, source);
}

/// Run by run, because the gaps belong to other views, which other threads may be writing.
void copy_from_cpu(const Tensor& target, const Tensor& source) {
  const Runs runs = runs_of(target);
  const Tensor packed = make_strided_tensor(target.sizes(), std::span(runs.packed_strides), target.dtype());
  copy_on_cpu(packed, source);
  const std::size_t bytes = runs.length * element_size(target.dtype());
  for_each_pair(target, packed, std::span(runs.counts), [&](void* to, const void* from) {
    detail::copy_bytes(to, target.device(), from, Device(), bytes);
  });
}

void check_layout(const Tensor& tensor) {
  if (tensor.is_strided()) return;
  detail::fail<ArgumentError>("cannot copy the bytes of a tensor of {}. Convert it to a dense one first.",
                              detail::layout_key_name(tensor));
}

/// For a copy that is not one run of bytes.
HostCopyReason reason_to_rearrange(Device to, Device from) {
  if (to.is_cpu()) return HostCopyReason::Download;
  if (from.is_cpu()) return HostCopyReason::Upload;
  return to.type() == from.type() ? HostCopyReason::Strided : HostCopyReason::BetweenBackends;
}

void check_copy_into(const Tensor& target, const Tensor& source) {
  check_layout(target);
  check_layout(source);
  if (target.sizes() != source.sizes() || target.dtype() != source.dtype()) {
    detail::fail<ArgumentError>("cannot copy a {} tensor of shape {} into a {} one of shape {}",
                                to_string(source.dtype()), to_string(source.sizes()),
                                to_string(target.dtype()), to_string(target.sizes()));
  }
}

void announce_write(const Tensor& target) {
  detail::count_write(target);
  detail::report_write(*detail::TensorAccess::get(target)->storage);
}

/// Whether a stream can make the copy later, with nobody the wiser.
bool can_queue(const Tensor& target, const Tensor& source) {
  const Device to = target.device();
  const Device from = source.device();
  if (target.numel() == 0 || !is_dense(target) || (to.is_cpu() && from.is_cpu())) return false;
  if (from.is_cpu()) return true;
  if (target.strides() != source.strides()) return false;
  if (!to.is_cpu()) return to.type() == from.type() && !spans_overlap(target, source);
  // Another library, and the tracer, read the memory without asking for it.
  static const Key tracer = key("Tracer");
  return !detail::is_shared_outside(target) && !included_layers().has(tracer);
}

void queue_span(const Stream& stream, const Tensor& target, const Tensor& source) {
  detail::detaching_exceptions([&] {
    stream.get()->copy(target.raw_data(), target.device(), source.raw_data(), source.device(),
                       span_bytes(source));
  });
}

/// Between a device and `host`, which is one of the two tensors.
void queue_transfer(const Stream& stream, const Tensor& target, const Tensor& source, const Tensor& host) {
  queue_span(stream, target, source);
  try {
    detail::hold_until(stream.record(), host);
  } catch (...) {
    stream.synchronize();
    throw;
  }
  HostTrip(host.is_same(target) ? HostCopyReason::Download : HostCopyReason::Upload)
      .add(stream.device(), static_cast<std::int64_t>(span_bytes(source)));
}

}  // namespace

void copy_into(const Tensor& target, const Tensor& source) {
  check_copy_into(target, source);
  if (target.numel() == 0 || target.device().type() == DeviceType::Meta) return;
  announce_write(target);
  const bool shared = spans_overlap(target, source);
  if (!shared && target.strides() == source.strides() && is_dense(target)) {
    copy_span(target, source);
    return;
  }
  const HostTrip trip(reason_to_rearrange(target.device(), source.device()));
  const Tensor from = source.device().is_cpu() && !shared ? source : span_on_cpu(source);
  if (target.device().is_cpu()) {
    copy_on_cpu(target, from);
  } else {
    copy_from_cpu(target, from);
  }
}

void copy_into_non_blocking(const Tensor& target, const Tensor& source) {
  check_copy_into(target, source);
  const Stream stream = Stream::current(target.device().is_cpu() ? source.device() : target.device());
  if (stream.get() == nullptr || !can_queue(target, source)) {
    copy_into(target, source);
    return;
  }
  announce_write(target);
  if (target.device().is_cpu()) {
    queue_transfer(stream, target, source, target);
  } else if (source.device().is_cpu()) {
    // The caller may write to the source at once, even through a pointer that it took before.
    const Tensor staged = make_strided_tensor(target.sizes(), target.strides(), target.dtype());
    copy_on_cpu(staged, source);
    queue_transfer(stream, target, staged, staged);
  } else {
    const Stream of_source = Stream::current(source.device());
    stream.wait_for(of_source);
    queue_span(stream, target, source);
    of_source.wait_for(stream);  // Before it overwrites or frees the source.
  }
}

Tensor copy_to(const Tensor& source, Device device) {
  check_layout(source);
  Tensor copy = is_dense(source)
                    ? make_strided_tensor(source.sizes(), source.strides(), source.dtype(), device)
                    : make_tensor(source.sizes(), source.dtype(), device);
  copy_into(copy, source);
  return copy;
}

}  // namespace opyard
