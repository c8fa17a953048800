#include <opyard/dispatcher/cpu_fallback.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/watch.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/memory.h>

#include "core/dispatcher/slot.h"
#include "core/tensor/shape.h"

namespace opyard {
namespace {

using detail::fail;
using detail::KeyAccess;

const void* identity_of(const Tensor& tensor) { return detail::TensorAccess::get(tensor); }
const void* storage_of(const Tensor& tensor) { return detail::TensorAccess::get(tensor)->storage; }

bool has_view_mark(const Type& type) {
  if (type.marked_written) return false;
  return !type.alias.empty() || std::ranges::any_of(type.elements, has_view_mark);
}

/// How many elements of its storage it reaches over, gaps included.
std::int64_t span_of(const Tensor& tensor) {
  return tensor.numel() == 0 ? 0 : detail::strided_extent(tensor.sizes(), tensor.strides()).span;
}

/// Those elements, in one dimension.
Tensor spanned_by(const Tensor& tensor) {
  return make_view(tensor, {span_of(tensor)}, {1}, tensor.numel() == 0 ? 0 : tensor.storage_offset());
}

std::int64_t bytes_in(const Tensor& tensor, std::int64_t elements) {
  return elements * static_cast<std::int64_t>(element_size(tensor.dtype()));
}

std::int64_t first_byte(const Tensor& tensor) { return bytes_in(tensor, tensor.storage_offset()); }

bool spans_meet(const Tensor& a, const Tensor& b) {
  return a.shares_storage_with(b) && first_byte(a) < first_byte(b) + bytes_in(b, span_of(b)) &&
         first_byte(b) < first_byte(a) + bytes_in(a, span_of(a));
}

bool have_one_form(const Tensor& a, const Tensor& b) {
  return a.sizes() == b.sizes() && a.strides() == b.strides();
}

/// The tensors of one call, each with its stand-in on the CPU.
class StandIns {
 public:
  /// Notes the tensors in an argument. One that comes twice has one stand-in.
  void add(const ValueView& value, const Type& type, bool written = false) {
    // Any and unions do not say which of their parts a value is.
    const bool has_parts = !type.elements.empty() && type.kind != TypeKind::Union;
    written = written || (has_parts ? type.marked_written : type.writes());
    if (type.kind == TypeKind::Optional) {
      add(value, type.elements[0], written);
    } else if (value.tag() == Tag::Tensor) {
      const auto [place, is_new] = index_.emplace(identity_of(value.tensor()), pairs_.size());
      if (is_new) pairs_.push_back({value.tensor(), {}, false});
      pairs_[place->second].written |= written;
    } else if (value.is_in(tag_sets::nested)) {
      for (std::size_t i = 0; i < detail::element_count(value); ++i)
        add(detail::element_at(value, i), has_parts ? type.elements[i % type.elements.size()] : type,
            written);
    }
  }

  std::optional<Device> first_device_of(DeviceType backend) const {
    for (const Pair& pair : pairs_) {
      if (pair.original.device().type() == backend) return pair.original.device();
    }
    return std::nullopt;
  }

  void copy_in() {
    arguments_ = pairs_.size();
    absl::flat_hash_map<const void*, Sharers> storages;
    for (const Pair& pair : pairs_) storages[storage_of(pair.original)].written |= pair.written;
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      Pair& pair = pairs_[i];
      Sharers& sharers = storages[storage_of(pair.original)];
      pair.stand_in = stand_in_for(pair.original, sharers);
      pair.has_own_copy = !sharers.written;
      if (pair.is_copied() && !pair.written) pair.before = copy_to(spanned_by(pair.stand_in), Device());
      index_.emplace(identity_of(pair.stand_in), i);
    }
  }

  const Tensor& on_cpu(const Tensor& original) const {
    return pairs_[index_.at(identity_of(original))].stand_in;
  }

  /// Copies back what the schema marks as written, and whatever else the kernel has changed.
  void write_back(Operator op) {
    for (Pair& pair : pairs_) {
      if (!pair.before.defined() || !pair.has_changed()) continue;
      pair.written = true;
      const auto missed_the_write = [&](const Pair& other) {
        return &other != &pair && spans_meet(other.original, pair.original);
      };
      if (pair.has_own_copy && std::ranges::any_of(pairs_, missed_the_write)) {
        fail<DispatchError>(
            "{}: the CPU kernel wrote to an argument that its schema says is only read, and that overlaps "
            "another.\n  Its schema: {}\n  Mark the argument as written, as in Tensor(a!).",
            op.name(), op.schema().to_string());
      }
    }
    for (const Pair& pair : pairs_) {
      if (!pair.written || !pair.is_copied()) continue;
      if (!have_one_form(pair.original, pair.stand_in)) resize_tensor(pair.original, pair.stand_in.sizes());
      copy_into(pair.original, pair.stand_in);
      if (pair.has_own_copy && pair.stand_in.version() != 0) detail::bump_version(pair.original);
    }
  }

  /// What the caller gets for a tensor that the CPU kernel returned. One that it returned twice is one.
  Tensor for_caller(const Tensor& result, Device device) {
    if (const auto known = index_.find(identity_of(result)); known != index_.end()) {
      const Pair& pair = pairs_[known->second];
      if (pair.written || is_on(pair.original, device)) return pair.original;
    }
    Tensor moved = is_on(result, device) ? result : moved_to(result, device);
    index_[identity_of(result)] = pairs_.size();
    pairs_.push_back({moved, result, false});
    return moved;
  }

 private:
  struct Pair {
    bool is_copied() const { return !stand_in.is_same(original); }

    /// By the bytes too, since a write through a pointer leaves no other trace.
    bool has_changed() const {
      return (has_own_copy && stand_in.version() != 0) || original.sizes() != stand_in.sizes() ||
             (original.numel() > 0 && original.strides() != stand_in.strides()) ||
             (before.numel() > 0 && std::memcmp(detail::address_of(before), detail::address_of(stand_in),
                                                before.storage_bytes()) != 0);
    }

    Tensor original;
    Tensor stand_in;
    bool written;
    bool has_own_copy = false;  // Rather than a view of a copy of its whole storage.
    Tensor before = {};  // What the stand-in spanned at first, if the schema says that it is only read.
  };

  /// The arguments over one storage.
  struct Sharers {
    bool written = false;
    Tensor whole;  // That storage, on the CPU.
  };

  static bool is_on(const Tensor& tensor, Device device) {
    return device.index() < 0 ? tensor.device().type() == device.type() : tensor.device() == device;
  }

  /// A view of a stand-in becomes a view of the caller's tensor, so that writes to it go where they would on
  /// the CPU.
  Tensor moved_to(const Tensor& result, Device device) const {
    for (const Pair& pair : std::span(pairs_).first(arguments_)) {
      const Tensor& original = pair.original;
      if (!result.is_strided() || !spans_meet(result, pair.stand_in) || !is_on(original, device)) continue;
      const std::int64_t start = first_byte(result) - first_byte(pair.stand_in) + first_byte(original);
      if (start % bytes_in(result, 1) != 0) continue;
      const Tensor view = make_view_as(original, result.dtype(), result.sizes(), result.strides(),
                                       start / bytes_in(result, 1));
      return result.base().defined() ? view : make_alias(view);
    }
    return copy_to(result, device);
  }

  static Tensor stand_in_for(const Tensor& tensor, Sharers& sharers) {
    if (tensor.device().is_cpu()) return tensor;
    if (!sharers.written) {
      if (!tensor.is_strided() || tensor.numel() == 0) return copy_to(tensor, Device());
      return make_alias(
          make_view(copy_to(spanned_by(tensor), Device()), tensor.sizes(), tensor.strides(), 0));
    }
    // The kernel must see a write to one of these in the others, and be able to tell that they overlap.
    // If it grows a view, it must find the elements that lie beyond.
    if (!sharers.whole.defined()) {
      const auto bytes = static_cast<std::int64_t>(tensor.storage_bytes());
      const Tensor whole = bytes % bytes_in(tensor, 1) == 0
                               ? make_view(tensor, {bytes / bytes_in(tensor, 1)}, {1}, 0)
                               : make_view_as(tensor, ScalarType::UInt8, {bytes}, {1}, 0);
      sharers.whole = copy_to(whole, Device());
    }
    return make_view_as(sharers.whole, tensor.dtype(), tensor.sizes(), tensor.strides(),
                        tensor.storage_offset());
  }

  std::vector<Pair> pairs_;  // Those of the arguments, then those of the results.
  std::size_t arguments_ = 0;
  absl::flat_hash_map<const void*, std::size_t> index_;  // Of both tensors of each pair.
};

bool has_cpu_kernel(Operator op) {
  std::uint64_t cpu = detail::dense_keys(0);
  const detail::CallScope scope(detail::OperatorAccess::slot(op), cpu);
  const detail::Table& table = scope.table();
  std::uint64_t none = 0;  // It finds the kernel that throws.
  return &table.find(cpu) != &table.find(none);
}

/// The backend whose call this is. Throws unless copies can serve it.
DeviceType backend_to_serve(const BoxedCall& call) {
  const std::uint64_t keys = KeyAccess::bits(call.keys());
  const auto backend = static_cast<DeviceType>(detail::highest_bit((keys & detail::backend_bits) | 1));
  if (backend == DeviceType::CPU || backend == DeviceType::Meta ||
      detail::highest_bit(keys) != detail::dense_bit) {
    fail<DispatchError>(
        "{}: the CPU fallback serves the dense key of a backend with memory of its own, not {}",
        call.op().name(), call.keys().to_string());
  }
  if (std::ranges::any_of(call.op().schema().returns, has_view_mark, &Argument::type)) {
    fail<DispatchError>(
        "{} returns a view, which the CPU fallback cannot make: a copy would not share its memory.\n"
        "  Register a kernel for {} that uses make_view, or one for CompositeExplicitAutograd.",
        call.op().name(), call.keys().to_string());
  }
  if (!has_cpu_kernel(call.op())) {
    fail<DispatchError>(
        "{0} has no kernel for {1}, and the CPU fallback found none for CPU.\n"
        "  Register one for {1} or for CPU.",
        call.op().name(), call.keys().to_string());
  }
  return backend;
}

}  // namespace

void run_on_cpu(BoxedCall& call) {
  const DeviceType backend = backend_to_serve(call);
  const std::span<const ValueView> args = call.args();
  const std::vector<Argument>& declared = call.op().schema().arguments;

  StandIns tensors;
  const Type variadic;
  for (std::size_t i = 0; i < args.size(); ++i)
    tensors.add(args[i], i < declared.size() ? declared[i].type : variadic);
  const auto named = std::ranges::find(args, Tag::Device, &ValueView::tag);
  const Device device =
      named != args.end() ? named->to<Device>() : tensors.first_device_of(backend).value_or(backend);
  const HostTrip trip(HostCopyReason::Fallback);
  // The call counts even if its tensors are all empty.
  if (const std::optional<Device> first = tensors.first_device_of(backend)) trip.add(*first, 0);
  tensors.copy_in();

  std::vector<Value> cpu_args;
  cpu_args.reserve(args.size());
  for (const ValueView& arg : args) {
    cpu_args.push_back(map_leaves(arg, [&](const ValueView& value) -> Value {
      if (value.tag() == Tag::Device) return Device();
      if (value.tag() == Tag::Tensor) return tensors.on_cpu(value.tensor());
      return value;
    }));
  }
  call.redispatch(KeyAccess::set(detail::dense_keys(0)),
                  std::vector<ValueView>(cpu_args.begin(), cpu_args.end()));
  tensors.write_back(call.op());

  for (Value& result : call.results()) {
    result = map_leaves(result, [&](const ValueView& value) -> Value {
      if (value.tag() == Tag::Tensor) return tensors.for_caller(value.tensor(), device);
      if (value.tag() == Tag::Device && value.to<Device>().is_cpu()) return device;
      return value;
    });
  }
}

struct CpuFallback::State {
  Mutex mutex;
  Counts counts;
};

CpuFallback::CpuFallback() : state_(std::make_shared<State>()) {}

void CpuFallback::operator()(BoxedCall& call) const {
  run_on_cpu(call);
  const std::lock_guard lock(state_->mutex);
  const auto known = state_->counts.find(call.op().name());
  ++(known != state_->counts.end() ? known->second : state_->counts[std::string(call.op().name())]);
}

CpuFallback::Counts CpuFallback::counts() const {
  const std::lock_guard lock(state_->mutex);
  return state_->counts;
}

}  // namespace opyard
