#include <cstring>

#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

/// Another library's tensor: 0 to 5 as float32, seen as 2 by 3.
struct Producer {
  float data[6] = {0, 1, 2, 3, 4, 5};
  int64_t shape[2] = {2, 3};
  int64_t strides[2] = {3, 1};
  int deletions = 0;
  DLManagedTensor managed{
      {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 0}, this, [](DLManagedTensor* self) {
        ++static_cast<Producer*>(self->manager_ctx)->deletions;
      }};
  DLTensor& dl = managed.dl_tensor;
};

}  // namespace

TEST_CASE("to_dlpack shares a tensor's memory until its deleter is called") {
  float data[6] = {};
  bool deleted = false;
  DLManagedTensor* managed = nullptr;
  {
    const Tensor view =
        make_view(from_blob(data, {6}, {}, [&](void*) { deleted = true; }), {2, 2}, {1, 3}, 1);
    managed = to_dlpack(view);
    resize_tensor(view, {1});
  }
  const DLTensor& dl = managed->dl_tensor;
  CHECK(static_cast<char*>(dl.data) + dl.byte_offset == static_cast<void*>(data + 1));
  CHECK(IntList(dl.shape, dl.ndim) == IntList{2, 2});
  CHECK(IntList(dl.strides, dl.ndim) == IntList{1, 3});
  CHECK(dl.device.device_type == kDLCPU);
  CHECK(dl.device.device_id == 0);
  CHECK_FALSE(deleted);
  managed->deleter(managed);
  CHECK(deleted);
}

TEST_CASE("every dtype has DLPack's code, and comes back") {
  using enum ScalarType;
  const std::tuple<ScalarType, int, int> cases[] = {
      {Int8, 0, 8},     {Int16, 0, 16},   {Int32, 0, 32},   {Int64, 0, 64},    {UInt8, 1, 8},
      {Float16, 2, 16}, {Float32, 2, 32}, {Float64, 2, 64}, {BFloat16, 4, 16}, {Bool, 6, 8}};
  for (const auto& expected : cases) {
    const Tensor original = make_tensor({}, std::get<0>(expected));
    DLManagedTensor* managed = to_dlpack(original);
    const DLDataType dtype = managed->dl_tensor.dtype;
    const Tensor back = from_dlpack(managed);
    CHECK(std::tuple<ScalarType, int, int>(back.dtype(), dtype.code, dtype.bits) == expected);
    CHECK(dtype.lanes == 1);
    CHECK(back.raw_data() == original.raw_data());
  }
}

TEST_CASE("from_dlpack calls the deleter once, after the last view") {
  Producer producer;
  Tensor view = make_view(from_dlpack(&producer.managed), {3}, {1}, 3);
  CHECK(view.data<float>() == producer.data + 3);
  CHECK_ERROR(ArgumentError, resize_tensor(view, {100}), "cannot grow");
  CHECK(producer.deletions == 0);
  view = {};
  CHECK(producer.deletions == 1);
}

TEST_CASE("from_dlpack takes every form of a strided tensor") {
  Producer producer;
  DLTensor& dl = producer.dl;
  const auto elements = [&] {
    const Tensor tensor = from_dlpack(&producer.managed);
    const Tensor copy = make_tensor(tensor.sizes());
    copy_into(copy, tensor);
    return floats(copy);
  };
  SECTION("null strides") {
    dl.strides = nullptr;
    CHECK(elements() == std::vector<float>{0, 1, 2, 3, 4, 5});
  }
  SECTION("a byte offset, and a stride of zero") {
    dl.byte_offset = 8;
    dl.strides[0] = 0;
    CHECK(elements() == std::vector<float>{2, 3, 4, 2, 3, 4});
  }
  SECTION("a negative stride that is never used") {
    dl.shape[0] = 1;
    dl.strides[0] = -3;
    CHECK(elements() == std::vector<float>{0, 1, 2});
  }
  SECTION("no dimensions, and no shape") {
    dl.ndim = 0;
    dl.shape = dl.strides = nullptr;
    CHECK(elements() == std::vector<float>{0});
  }
  SECTION("no elements, and no data") {
    dl.shape[0] = 0;
    dl.data = nullptr;
    CHECK(elements().empty());
  }
  SECTION("pinned host memory") {
    dl.device.device_type = kDLCUDAHost;
    CHECK(elements().size() == 6);
  }
  CHECK(producer.deletions == 1);
}

TEST_CASE("from_dlpack needs no deleter") {
  Producer producer;
  producer.managed.deleter = nullptr;
  CHECK(from_dlpack(&producer.managed).numel() == 6);
}

TEST_CASE("from_dlpack refuses what a Tensor cannot be, and leaves it to the caller") {
  const auto refusal = [](void (*spoil)(DLTensor&)) {
    Producer producer;
    spoil(producer.dl);
    const std::string message = message_of<ArgumentError>([&] { from_dlpack(&producer.managed); });
    CHECK(producer.deletions == 0);
    return message;
  };
  check_mentions(refusal([](DLTensor& dl) { dl.strides[1] = -1; }), {"[3, -1]", "negative"});
  check_mentions(refusal([](DLTensor& dl) { dl.strides[1] = INT64_MAX; }), {"overflow"});
  check_mentions(refusal([](DLTensor& dl) { dl.dtype.lanes = 4; }), {"1 lane, not 4"});
  check_mentions(refusal([](DLTensor& dl) { dl.dtype.code = kDLComplex; }), {"type code 5 with 32 bits"});
  check_mentions(refusal([](DLTensor& dl) { dl.dtype.bits = 4; }), {"type code 2 with 4 bits"});
  check_mentions(refusal([](DLTensor& dl) { dl.byte_offset = 2; }), {"not aligned"});
  check_mentions(refusal([](DLTensor& dl) { dl.byte_offset = UINT64_MAX - 3; }), {"byte_offset"});
  check_mentions(refusal([](DLTensor& dl) { dl.data = nullptr; }), {"the data is null"});
  check_mentions(refusal([](DLTensor& dl) { dl.shape = nullptr; }), {"the sizes are null"});
  check_mentions(refusal([](DLTensor& dl) { dl.shape[0] = -2; }), {"negative size"});
  check_mentions(refusal([](DLTensor& dl) { dl.ndim = -1; }), {"dimensions, not -1"});
  check_mentions(refusal([](DLTensor& dl) { dl.device.device_type = kDLVulkan; }), {"device type 7"});
  check_mentions(refusal([](DLTensor& dl) { std::memset(&dl.device, 0xFF, sizeof dl.device); }),
                 {"device type -1"});
  check_mentions(refusal([](DLTensor& dl) { dl.device.device_type = kDLExtDev; }), {"kDLExtDev needs"});
  CHECK_ERROR(ArgumentError, from_dlpack(nullptr), "is null");
}

TEST_CASE("a backend that was added at run time is kDLExtDev") {
  Library library("test");
  library.backend("Inverting", make_ref<InvertingBackend>());
  const Device device("inverting:1");
  DLManagedTensor* managed = to_dlpack(copy_to(counting({3}), device));
  CHECK(managed->dl_tensor.device.device_type == kDLExtDev);
  CHECK(managed->dl_tensor.device.device_id == 1);
  const Tensor back = from_dlpack(managed);
  CHECK(back.device() == device);
  CHECK(floats(copy_to(back, {})) == std::vector<float>{0, 1, 2});

  Producer producer;
  producer.dl.device = {kDLExtDev, 1};
  CHECK_ERROR(ArgumentError, from_dlpack(&producer.managed, DeviceType::Meta), "kDLExtDev needs");
  CHECK(from_dlpack(&producer.managed, device.type()).device() == device);
  producer.dl.device = {kDLCUDA, 2};
  CHECK(from_dlpack(&producer.managed).device() == Device("cuda:2"));
}

TEST_CASE("to_dlpack refuses tensors that are more than their memory, or less") {
  CHECK_ERROR(ArgumentError, to_dlpack(on_meta()), "Meta");
  CHECK_ERROR(ArgumentError, to_dlpack(Tensor()), "undefined");
  Library library("test");
  library.layout("Packed");
  const Tensor packed = counting({2});
  packed.set_key(key("PackedCPU"));
  CHECK_ERROR(ArgumentError, to_dlpack(packed), "PackedCPU");
}

TEST_CASE("a storage does not grow while it is exported") {
  const Tensor x = counting({4});
  DLManagedTensor* first = to_dlpack(x);
  DLManagedTensor* second = to_dlpack(make_view(x, {2}, {1}, 2));
  resize_tensor(x, {2, 2});
  first->deleter(first);
  CHECK_ERROR(ArgumentError, resize_tensor(x, {1000}), "[1000]", "exported through DLPack");
  CHECK(x.sizes() == IntList{2, 2});
  second->deleter(second);
  resize_tensor(x, {1000});
  CHECK(x.numel() == 1000);
}

TEST_CASE("an export that comes back shares the storage, and follows it when it grows") {
  const Tensor x = counting({1000});
  const Tensor y = from_dlpack(to_dlpack(x));
  CHECK(y.shares_storage_with(x));
  resize_tensor(x, {1 << 22});
  CHECK(y.raw_data() == x.raw_data());
  CHECK(floats(y) == floats(counting({1000})));
}
