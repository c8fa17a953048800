#include "python/bindings/torch/crossing.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/detail/sharing.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

#include "python/bindings/values.h"

namespace opyard::python::torch {

/// During a call its arguments keep PyTorch's memory alive. This does if a kernel keeps a tensor for longer.
class LentMemory final : public detail::Blob {
 public:
  ~LentMemory() override {
    // Freeing a storage may take the GIL.
    if (owner != nullptr)
      release_with_gil([](void* tensor) { DeleteHandle()(static_cast<Handle>(tensor)); }, owner);
  }

  Handle owner = nullptr;
};

namespace {

using Kind = WordType::Kind;

/// Up to here a copy costs less than handing the memory over.
constexpr std::size_t max_copied_bytes = 4096;

struct Geometry {
  explicit Geometry(Handle theirs) : offset(get<std::int64_t>(shims.get_storage_offset, theirs)) {
    const auto ndim = static_cast<std::size_t>(get<std::int64_t>(shims.get_dim, theirs));
    sizes = std::span(get<Ints>(shims.get_sizes, theirs), ndim);
    strides = std::span(get<Ints>(shims.get_strides, theirs), ndim);
  }

  bool is_that_of(const Tensor& ours) const {
    return ours.sizes() == sizes && ours.strides() == strides && ours.storage_offset() == offset;
  }

  /// How many elements a storage needs for it, if it has any.
  std::int64_t reach() const noexcept {
    std::int64_t last = offset;
    for (std::size_t i = 0; i < sizes.size(); ++i) last += (sizes[i] - 1) * strides[i];
    return last + 1;
  }

  IntList sizes;
  IntList strides;
  std::int64_t offset;
};

const detail::StorageImpl& storage_of(const Tensor& tensor) {
  return *detail::TensorAccess::checked(tensor).storage;
}

bool is_our_dtype(Word code) noexcept {
  return code < 64 && dtypes::all.contains(static_cast<ScalarType>(code));
}

opyard_tag list_tag(Kind element) noexcept {
  switch (element) {
    case Kind::Tensor: return OPYARD_TENSOR_LIST;
    case Kind::Bool: return OPYARD_BOOL_LIST;
    case Kind::Int:
    case Kind::SymInt: return OPYARD_INT_LIST;
    case Kind::Float: return OPYARD_FLOAT_LIST;
    default: return OPYARD_LIST;
  }
}

ValueView item_of(const ValueView& list, std::size_t i) {
  switch (list.tag()) {
    case Tag::TensorList: return detail::unbox_array<Tensor>(list)[i];
    case Tag::BoolList: return detail::unbox_array<bool>(list)[i];
    case Tag::IntList: return detail::unbox_array<std::int64_t>(list)[i];
    case Tag::FloatList: return detail::unbox_array<double>(list)[i];
    default: return list.items()[i];
  }
}

void bump_version(Handle theirs) {
  if (!get<bool>(shims.is_inference, theirs)) internals.bump_version(theirs);
}

/// A tensor over the memory of `ours`, which it keeps alive.
OwnedHandle over_memory_of(const Tensor& ours) {
  auto kept = std::make_unique<Tensor>(make_alias(ours));
  Handle made = nullptr;
  check(shims.from_blob(
      ours.raw_data(), ours.dim(), ours.sizes().data(), ours.strides().data(), 0,
      static_cast<std::int32_t>(ours.dtype()), shims.device_type_cpu(), -1, &made,
      static_cast<std::int32_t>(Layout::Strided), nullptr, 0,
      [](void* /*data*/, void* tensor) { delete static_cast<Tensor*>(tensor); }, kept.get()));
  std::ignore = kept.release();
  return OwnedHandle(made);
}

/// A result that PyTorch may write to and grow, whoever else holds `ours`. It has the strides of a clone.
Handle adopt(const Tensor& ours) {
  if (!ours.device().is_cpu()) {
    detail::fail<ArgumentError>("the bridge carries tensors on the CPU, and a result is on {}",
                                ours.device().to_string());
  }
  if (!ours.is_strided()) {
    detail::fail<ArgumentError>("the bridge carries dense tensors, and a result is one of {}",
                                detail::layout_key_name(ours));
  }
  const std::size_t bytes = ours.numel() * element_size(ours.dtype());
  if (bytes != 0 && !ours.is_contiguous() && !is_dense(ours))
    return get<Handle>(shims.clone, over_memory_of(ours).get());
  if (bytes > max_copied_bytes && bytes == ours.storage_bytes() && measures.storage_place != 0 &&
      storage_of(ours).owns_heap_data && detail::is_sole_owner(ours)) {
    OwnedHandle given = over_memory_of(ours);
    make_resizable(given.get());
    return given.release();
  }
  OwnedHandle copy(get<Handle>(shims.empty_strided, ours.dim(), ours.sizes().data(), ours.strides().data(),
                               static_cast<std::int32_t>(ours.dtype()), shims.device_type_cpu(), -1));
  if (bytes != 0) std::memcpy(get<void*>(shims.get_data_ptr, copy.get()), ours.raw_data(), bytes);
  return copy.release();
}

/// The view of `base` that `ours` is of its pair. The two share a version.
Handle their_view(Handle base, const Tensor& ours) {
  const auto list = [](IntList values) {
    static const WordType ints{Kind::List, std::make_shared<WordType>(WordType{Kind::Int, nullptr})};
    return list_word(ints, values.size(), [&](std::size_t i) { return values[i]; });
  };
  Word stack[] = {word_of(get<Handle>(shims.new_tensor_handle, base)), list(ours.sizes()),
                  list(ours.strides()), optional_word(ours.storage_offset())};
  const ExcludedKeys tracking_views(0, measures.view_key);
  check(shims.call_dispatcher("aten::as_strided", "", stack, abi_version));
  return pointer_in<Handle>(stack[0]);
}

/// The tensor that `hook(theirs, ours)` returns.
OwnedHandle call_hook(nb::handle hook, Handle theirs, const Tensor& ours) {
  return in_python([&] {
    const nb::object result = call_python(hook, nb::make_tuple(word_to_python({}, word_of(theirs)), ours));
    return OwnedHandle(pointer_in<Handle>(word_from_python({}, result)));
  });
}

}  // namespace

Hooks hooks;

Crossing::Crossing() = default;

Crossing::~Crossing() {
  pairs_.clear();
  for (const Loan& loan : loans_) {
    const detail::TensorImpl& whole = *detail::TensorAccess::get(loan.whole);
    if (whole.owners.total() == 1 && whole.storage->owners.total() == 1) continue;
    // A tensor of its own, since `set_` could give the lender another storage.
    const std::int64_t zero = 0;
    shims.reinterpret_tensor(loan.lender, 1, &zero, &zero, 0, &loan.memory->owner);
  }
}

Value Crossing::ours(const WordType& type, Word word, bool is_written) {
  switch (type.kind) {
    case Kind::Tensor: return our_tensor(pointer_in<Handle>(word), is_written);
    case Kind::Bool: return word != 0;
    case Kind::Int: return static_cast<std::int64_t>(word);
    case Kind::SymInt: {
      std::int64_t number = 0;
      return get<bool>(shims.symint_maybe_as_int, word, &number) ? Value(number) : decline();
    }
    case Kind::Float: return std::bit_cast<double>(word);
    case Kind::Str: return string_in(word);
    case Kind::ScalarType: return is_our_dtype(word) ? Value(static_cast<ScalarType>(word)) : decline();
    case Kind::Layout: return word == static_cast<Word>(Layout::Strided) ? Value(Layout::Strided) : decline();
    case Kind::MemoryFormat:
      if (word > static_cast<Word>(MemoryFormat::ChannelsLast3d)) return decline();
      return static_cast<MemoryFormat>(word);
    case Kind::Device:
      return static_cast<std::int32_t>(word >> 32U) == shims.device_type_cpu() ? Value(Device()) : decline();
    case Kind::Generator: return decline();
    case Kind::Scalar: return *pointer_in<Scalar*>(word);
    case Kind::Optional:
      return word == 0 ? Value() : ours(*type.element, *pointer_in<Word*>(word), is_written);
    case Kind::List: break;
  }
  const std::size_t size = list_size(word);
  detail::ContainerBuilder list(list_tag(type.element->kind), size);
  for (std::size_t i = 0; i < size; ++i) {
    Value item = ours(*type.element, list_item(word, i), is_written);
    if (has_declined_) return {};
    list.add(std::move(item));
  }
  return list.finish();
}

Value Crossing::our_tensor(Handle theirs, bool is_written) {
  for (Pair& pair : pairs_) {
    if (impl_of(pair.theirs) != impl_of(theirs)) continue;
    pair.is_written |= is_written;
    return pair.ours;
  }
  Tensor lent = is_plain(theirs) ? lend(theirs) : Tensor();
  if (!lent.defined()) return decline();
  pairs_.push_back({theirs, lent, lent.version(), is_written});
  return lent;
}

/// Undefined if it is one for Python.
Tensor Crossing::lend(Handle theirs) {
  const auto code = get<std::int32_t>(shims.get_dtype, theirs);
  const Geometry geometry(theirs);
  if (!is_our_dtype(code) || geometry.sizes.size() > max_dims) return {};
  const auto dtype = static_cast<ScalarType>(code);
  const auto item_size = static_cast<std::int64_t>(element_size(dtype));
  const std::int64_t capacity = get<std::int64_t>(shims.get_storage_size, theirs) / item_size;
  if (std::ranges::count(geometry.sizes, 0) != 0) {
    // This one can grow, as an `out=` argument must. PyTorch does not say where any other empty tensor lies.
    if (capacity != 0 || geometry.offset != 0) return {};
    return make_strided_tensor(geometry.sizes, geometry.strides, dtype);
  }
  if (geometry.reach() > capacity) return {};
  auto* const first = static_cast<std::byte*>(get<void*>(shims.get_data_ptr, theirs));
  if (first == nullptr || reinterpret_cast<std::uintptr_t>(first) % item_size != 0) return {};
  void* const start = first - (geometry.offset * item_size);

  const Loan* const known = std::ranges::find_if(loans_, [&](const Loan& loan) {
    return storage_of(loan.whole).data == start && loan.whole.dtype() == dtype &&
           loan.whole.numel() == capacity;
  });
  const Loan* loan = known;
  if (known == loans_.end()) {
    const Ref<LentMemory> memory = make_ref<LentMemory>();
    Tensor whole = detail::wrap_blob(start, {capacity}, {dtype, Device(), std::nullopt}, memory);
    loan = &loans_.emplace_back(Loan{theirs, std::move(whole), memory.get()});
  }
  return make_view(loan->whole, geometry.sizes, geometry.strides, geometry.offset);
}

bool Crossing::requires_grad() const {
  return std::ranges::any_of(pairs_,
                             [](const Pair& pair) { return internals.requires_grad(impl_of(pair.theirs)); });
}

void Crossing::count_declared_writes() const {
  for (const Pair& pair : pairs_) {
    if (pair.is_written) bump_version(pair.theirs);
  }
}

void Crossing::count_undeclared_writes() const {
  for (const Pair& pair : pairs_) {
    const auto explains_it = [&](const Pair& other) {
      return other.is_written && other.ours.shares_storage_with(pair.ours);
    };
    if (pair.ours.version() != pair.version && std::ranges::none_of(pairs_, explains_it))
      bump_version(pair.theirs);
  }
}

void Crossing::follow_resizes() const {
  for (const Pair& pair : pairs_) {
    if (!Geometry(pair.theirs).is_that_of(pair.ours)) call_hook(hooks.follow_resize, pair.theirs, pair.ours);
  }
}

Word Crossing::theirs(const WordType& type, const ValueView& value, bool may_alias) const {
  switch (type.kind) {
    case Kind::Tensor:
      return word_of(value.is_none() ? get<Handle>(shims.new_uninitialized_tensor)
                                     : their_tensor(value.tensor(), may_alias));
    case Kind::Bool: return static_cast<Word>(value.to<bool>());
    case Kind::Int: return value.to<std::int64_t>();
    case Kind::SymInt: return get<Word>(shims.symint_from_int, value.to<std::int64_t>());
    case Kind::Float: return std::bit_cast<Word>(value.to<double>());
    case Kind::Str: return string_word(value.to<std::string_view>());
    case Kind::ScalarType: return static_cast<Word>(value.to<ScalarType>());
    case Kind::Layout: return static_cast<Word>(value.to<Layout>());
    case Kind::MemoryFormat: return static_cast<Word>(value.to<MemoryFormat>());
    case Kind::Device:
      return in_python([&] {
        const nb::object device = nb::module_::import_("torch").attr("device");
        return word_from_python(type, device(value.to<Device>().to_string().c_str()));
      });
    case Kind::Generator: throw ArgumentError("the bridge cannot give PyTorch a Generator of opyard's");
    case Kind::Scalar: return word_of(new Scalar(value.to<Scalar>()));
    case Kind::Optional: return value.is_none() ? 0 : optional_word(theirs(*type.element, value, may_alias));
    case Kind::List: break;
  }
  return list_word(type, detail::raw(value).size,
                   [&](std::size_t i) { return theirs(*type.element, item_of(value, i), may_alias); });
}

Handle Crossing::their_tensor(const Tensor& ours, bool may_alias) const {
  if (!may_alias) return adopt(ours);
  const Pair* base = nullptr;
  for (const Pair& pair : pairs_) {
    if (pair.ours.is_same(ours)) return get<Handle>(shims.new_tensor_handle, pair.theirs);
    if (base == nullptr && pair.ours.shares_storage_with(ours)) base = &pair;
  }
  if (base == nullptr) return adopt(ours);
  if (base->ours.dtype() == ours.dtype()) return their_view(base->theirs, ours);
  return call_hook(hooks.view_as_other_dtype, base->theirs, ours).release();
}

}  // namespace opyard::python::torch
