#include <cmath>
#include <limits>

#include <opyard/detail/outside_writes.h>
#include <opyard/detail/sharing.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

namespace {

struct Note final : Object {
  explicit Note(bool* destroyed_flag) : destroyed(destroyed_flag) {}
  ~Note() override { *destroyed = true; }
  bool* destroyed;
};

template <class Half>
void check_every_value_survives() {
  int wrong = 0;
  for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const float wide = std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
    const Half back(wide);
    wrong +=
        (std::isnan(wide) ? std::isnan(static_cast<float>(back)) : std::bit_cast<std::uint16_t>(back) == bits)
            ? 0
            : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("a tensor that moves to another storage lets go of its own, and may come back") {
  float memory[4] = {1, 2, 3, 4};
  int frees = 0;
  Tensor moved = from_blob(memory, {4}, {}, [&](void* /*data*/) { ++frees; });
  Tensor earlier = make_alias(moved);
  Tensor other = make_tensor({1, 1, 1, 1, 1, 2}, ScalarType::Int64);
  detail::set_storage(moved, other);
  CHECK(
      (moved.shares_storage_with(other) && moved.sizes() == other.sizes() && moved.dtype() == other.dtype()));
  detail::set_storage(moved, earlier);
  earlier = Tensor();
  CHECK((frees == 0 && moved.data<float>()[3] == 4));
  detail::set_storage(moved, other);
  other = Tensor();
  CHECK(frees == 1);

  Tensor view = make_view(moved, {1}, {1}, 1);
  CHECK_ERROR(ArgumentError, detail::set_storage(moved, make_tensor({2})), "views of it are alive");
  CHECK_ERROR(ArgumentError, detail::set_geometry(view, {2}, {1}, 1), "the storage has 16");
  detail::set_storage(view, make_tensor({2}));
  CHECK((!view.base().defined() && detail::view_count(moved) == 0));
}

TEST_CASE("a new tensor is contiguous, for every dtype and any number of dimensions") {
  for (const char* name :
       {"bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"}) {
    const Tensor tensor = make_tensor({2, 3, 4}, parse_scalar_type(name));
    CHECK(to_string(tensor.dtype()) == name);
    CHECK(tensor.strides() == IntList{12, 4, 1});
    CHECK(tensor.storage_bytes() == 24 * element_size(tensor.dtype()));
  }
  CHECK(make_tensor({}).numel() == 1);
  CHECK(make_tensor({2, 0, 3}).strides() == IntList{3, 3, 1});
  CHECK(make_tensor(std::vector<std::int64_t>(64, 1)).dim() == 64);
  CHECK(make_tensor({2, 3}).size(-1) == 3);
  CHECK(reinterpret_cast<std::uintptr_t>(make_tensor({1000}).raw_data()) % 64 == 0);
  CHECK(on_meta({1L << 40}).raw_data() == nullptr);
}

TEST_CASE("a new tensor's data is aligned for any vector, however small it is") {
  std::vector<Tensor> kept;
  for (std::int64_t size = 1; size < 600; size += 7) {
    kept.push_back(make_tensor({size}, ScalarType::UInt8));
    CHECK(reinterpret_cast<std::uintptr_t>(kept.back().raw_data()) % 64 == 0);
  }
}

TEST_CASE("impossible shapes are refused") {
  constexpr std::int64_t huge = std::int64_t{1} << 62;
  CHECK_ERROR(ArgumentError, make_tensor(std::vector<std::int64_t>(65, 1)), "at most 64 dimensions");
  CHECK_ERROR(ArgumentError, make_tensor({2, -1}), "[2, -1]", "negative");
  CHECK_ERROR(ArgumentError, make_tensor({huge, 4}), "overflows");
  CHECK_ERROR(ArgumentError, make_tensor({huge, 0, huge}), "overflows");
  CHECK_ERROR(ArgumentError, make_tensor({huge}), "bytes");
  CHECK_ERROR(ArgumentError, make_strided_tensor({3, 3}, {huge, huge}), "overflow");
  CHECK_ERROR(ArgumentError, make_strided_tensor({3}, {-1}), "negative");
  CHECK_ERROR(ArgumentError, make_strided_tensor({3}, {1, 1}), "one for each dimension");
  CHECK_ERROR(ArgumentError, make_tensor({1}, static_cast<ScalarType>(8)), "no dtype");
  CHECK_ERROR(Error, make_tensor({1}, ScalarType::Float32, DeviceType{5}), "has no backend");
}

TEST_CASE("misusing a tensor is an error") {
  CHECK_ERROR(ArgumentError, Tensor().sizes(), "undefined");
  CHECK_ERROR(ArgumentError, counting({2}).size(1), "dimension 1", "out of range");
  CHECK_ERROR(ArgumentError, counting({2}).data<double>(), "float64", "float32");
}

TEST_CASE("a view shares its storage, and keeps its base") {
  Tensor base = counting({2, 3});
  const Tensor transposed = make_view(base, {3, 2}, {1, 3}, 0);
  const Tensor row = make_view(transposed, {3}, {1}, 3);
  CHECK_FALSE(transposed.is_contiguous());
  CHECK(row.base().is_same(base));
  CHECK_FALSE(base.base().defined());
  base.data<float>()[4] = 40;
  base = {};
  CHECK(floats(row) == std::vector<float>{3, 40, 5});
  CHECK_ERROR(ArgumentError, make_view(row, {4}, {1}, 3), "needs 28 bytes", "has 24");
  CHECK_ERROR(ArgumentError, make_view(row, {1}, {1}, -1), "negative");
}

TEST_CASE("a tensor counts its views apart from its handles") {
  Tensor base = counting({4});
  Tensor view = make_view(make_view(base, {2}, {1}, 0), {1}, {1}, 0);
  CHECK(detail::view_count(Tensor(base)) == 1);
  CHECK_FALSE(detail::is_sole_owner(view));
  base = {};
  CHECK(detail::is_sole_owner(view));
  base = view.base();
  view = {};
  CHECK(detail::view_count(base) == 0);
  CHECK(detail::is_sole_owner(base));
  CHECK_FALSE(detail::is_sole_owner(make_alias(base)));
  CHECK_FALSE(detail::is_sole_owner(from_blob(base.raw_data(), {4})));
}

TEST_CASE("an alias keeps the storage alive, and not the tensor") {
  bool destroyed = false;
  Tensor original = counting({3});
  original.set_attachment(key("Tracer"), make_ref<Note>(&destroyed));
  const Tensor alias = make_alias(original);
  CHECK(alias.shares_storage_with(original));
  original = {};
  CHECK(destroyed);
  CHECK(floats(alias) == std::vector<float>{0, 1, 2});
}

TEST_CASE("views follow a resize") {
  const Tensor base = counting({4});
  const Tensor tail = make_view(base, {2}, {1}, 2);
  resize_tensor(base, {10, 1, 1, 1, 1, 1000});
  CHECK(base.numel() == 10000);
  CHECK(floats(tail) == std::vector<float>{2, 3});
  CHECK(tail.data<float>() == base.data<float>() + 2);
  resize_tensor(base, base.sizes().last(2));
  CHECK(base.strides() == IntList{1000, 1});
}

TEST_CASE("a lender hears of writes through any view, and its memory is freed as before") {
  float data[] = {1, 2};
  int writes = 0;
  int deletions = 0;
  Tensor lent = from_blob(data, {2}, {}, [&](void* /*data*/) { ++deletions; });
  detail::listen_for_writes(lent, [&] { ++writes; });
  Tensor view = make_view(std::exchange(lent, {}), {1}, {1}, 1);
  float seven = 7;
  copy_into(view, from_blob(&seven, {1}));
  copy_into(from_blob(&seven, {1}), view);
  CHECK(data[1] == 7);
  CHECK(writes == 1);
  CHECK(deletions == 0);
  view = {};
  CHECK(deletions == 1);
}

TEST_CASE("from_blob calls its deleter once, when the last view goes") {
  float data[] = {1, 2, 3, 4};
  std::vector<void*> deleted;
  const auto deleter = [&](void* pointer) { deleted.push_back(pointer); };
  Tensor view = make_view(from_blob(data, {2}, {.strides = {2}}, deleter), {}, {}, 2);
  CHECK(*view.data<float>() == 3);
  CHECK_ERROR(ArgumentError, resize_tensor(view, {100}), "cannot grow");
  CHECK(view.dim() == 0);
  CHECK(deleted.empty());
  view = {};
  CHECK(deleted == std::vector<void*>{data});

  CHECK_ERROR(ArgumentError, from_blob(data, {-1}, {}, deleter), "negative");
  CHECK_ERROR(ArgumentError, from_blob(nullptr, {1}), "null");
  CHECK_ERROR(ArgumentError, from_blob(reinterpret_cast<char*>(data) + 1, {1}), "aligned");
  CHECK(deleted.size() == 1);
}

TEST_CASE("a tensor keeps the allocator that it was made with") {
  const auto allocator = make_ref<InvertingBackend>();
  CHECK_FALSE(set_allocator(DeviceType::CPU, allocator));
  Tensor tensor = make_tensor({1});
  CHECK(set_allocator(DeviceType::CPU, nullptr).get() == allocator.get());
  const Tensor later = make_tensor({1});
  resize_tensor(tensor, {100});
  CHECK(allocator->live == 1);
  tensor = {};
  CHECK(allocator->live == 0);
}

TEST_CASE("layers keep their keys and their state on a tensor, and not on its views") {
  bool destroyed = false;
  const Tensor tensor = counting({2});
  tensor.set_key(key("Autograd"));
  tensor.set_attachment(key("Autograd"), make_ref<Note>(&destroyed));
  CHECK(tensor.keys().to_string() == "AutogradCPU, CPU");
  CHECK(tensor.attachment(key("AutogradCPU")) != nullptr);
  CHECK(tensor.attachment(key("Tracer")) == nullptr);
  CHECK(make_view(tensor, {2}, {1}, 0).keys().to_string() == "CPU");
  CHECK_ERROR(ArgumentError, tensor.set_key(key("CUDA")), "on cpu", "CUDA");

  tensor.set_key(key("Autograd"), false);
  tensor.set_attachment(key("Autograd"), nullptr);
  CHECK(tensor.keys().to_string() == "CPU");
  CHECK(destroyed);
}

TEST_CASE("copies rearrange strides, and may overlap") {
  const Tensor source = counting({2, 3});
  const Tensor target = make_tensor({3, 2});
  copy_into(target, make_view(source, {3, 2}, {1, 3}, 0));
  CHECK(floats(target) == std::vector<float>{0, 3, 1, 4, 2, 5});
  CHECK(copy_to(make_view(source, {3, 2}, {1, 3}, 0), {}).strides() == IntList{1, 3});
  CHECK(floats(copy_to(make_view(source, {2, 2}, {0, 2}, 1), {})) == std::vector<float>{1, 3, 1, 3});

  copy_into(make_view(source, {5}, {1}, 1), make_view(source, {5}, {1}, 0));
  CHECK(floats(source) == std::vector<float>{0, 0, 1, 2, 3, 4});
  CHECK_ERROR(ArgumentError, copy_into(target, source), "[2, 3]", "[3, 2]");
  CHECK_ERROR(ArgumentError, copy_to(on_meta(), {}), "no data");
}

TEST_CASE("devices are named as in PyTorch") {
  CHECK(Device("cuda:1") == Device(DeviceType::CUDA, 1));
  CHECK(Device("cuda").to_string() == "cuda");
  CHECK(Device("cpu:0") == Device());
  CHECK_ERROR(LookupError, Device("gpu"), "'gpu'", "cpu, cuda, meta");
  CHECK_ERROR(ArgumentError, Device("cuda:x"), "number");
  CHECK_ERROR(ArgumentError, Device("cuda:128"), "at most 127");
}

TEST_CASE("16-bit floats convert exactly, and round to nearest even") {
  check_every_value_survives<Float16>();
  check_every_value_survives<BFloat16>();
  CHECK(Float16(2049) == 2048.0F);
  CHECK(Float16(2051) == 2052.0F);
  CHECK(Float16(65519) == 65504.0F);
  CHECK(Float16(65520) == std::numeric_limits<float>::infinity());
  CHECK(Float16(0x1p-25F) == 0.0F);
  CHECK(Float16(0x1.8p-24F) == 0x1p-23F);
  CHECK(Float16(0x1.ffep-15F) == 0x1p-14F);
  CHECK(BFloat16(257) == 256.0F);
  CHECK(BFloat16(259) == 260.0F);
}
