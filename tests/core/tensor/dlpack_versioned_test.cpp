#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

constexpr std::uint64_t read_only = DLPACK_FLAG_BITMASK_READ_ONLY;
constexpr std::uint64_t is_copied = DLPACK_FLAG_BITMASK_IS_COPIED;

/// Another library's tensor: 0 to 5 as float32, seen as 2 by 3, with the null strides that DLPack 1.0 allows.
struct VersionedProducer {
  float data[6] = {0, 1, 2, 3, 4, 5};
  std::int64_t shape[2] = {2, 3};
  int deletions = 0;
  DLManagedTensorVersioned managed{
      {1, 0},
      this,
      [](DLManagedTensorVersioned* self) { ++static_cast<VersionedProducer*>(self->manager_ctx)->deletions; },
      0,
      {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0}};
};

}  // namespace

TEST_CASE("a versioned export states its version, always has strides, and pins the storage") {
  const Tensor tensor = GENERATE(counting({2, 3}), counting({}), counting({0}));
  DLManagedTensorVersioned* managed = to_dlpack_versioned(tensor);
  CHECK(managed->version.major == 1);
  CHECK(managed->version.minor == 2);
  CHECK(managed->flags == 0);
  const DLTensor& dl = managed->dl_tensor;
  CHECK(dl.data == tensor.raw_data());
  CHECK(IntList(dl.shape, dl.ndim) == tensor.sizes());
  REQUIRE(dl.strides != nullptr);
  CHECK(IntList(dl.strides, dl.ndim) == tensor.strides());
  CHECK_ERROR(ArgumentError, resize_tensor(tensor, {1000}), "DLPack");

  const Tensor back = from_dlpack_versioned(managed);
  resize_tensor(tensor, {1000});
  CHECK(back.raw_data() == tensor.raw_data());
}

TEST_CASE("an export that is marked as copied is a copy") {
  const Tensor tensor = counting({3});
  DLManagedTensorVersioned* managed = to_dlpack_versioned(tensor, is_copied);
  CHECK(managed->flags == is_copied);
  static_cast<float*>(managed->dl_tensor.data)[0] = 9;
  CHECK(floats(tensor) == Floats{0, 1, 2});
  CHECK(floats(from_dlpack_versioned(managed, {.may_copy = false})) == Floats{9, 1, 2});

  CHECK_ERROR(ArgumentError, to_dlpack_versioned(tensor, 4 | read_only), "no flags 0x4");
  CHECK_ERROR(ArgumentError, to_dlpack_versioned(on_meta(), is_copied), "Meta");
}

TEST_CASE("writable memory of any minor version is shared until the last tensor over it goes") {
  VersionedProducer producer;
  producer.managed.version.minor = GENERATE(0U, 99U);
  producer.managed.flags = GENERATE(as<std::uint64_t>(), 0, is_copied);
  {
    const Tensor tensor = from_dlpack_versioned(&producer.managed, {.may_copy = false});
    CHECK(tensor.raw_data() == producer.data);
    CHECK(tensor.strides() == IntList{3, 1});
    CHECK(producer.deletions == 0);
  }
  CHECK(producer.deletions == 1);
}

TEST_CASE("read-only memory is copied and given back at once, or refused") {
  VersionedProducer producer;
  producer.managed.flags = GENERATE(as<std::uint64_t>(), read_only, read_only | is_copied);
  CHECK_ERROR(ArgumentError, from_dlpack_versioned(&producer.managed, {.may_copy = false}), "read-only");
  CHECK(producer.deletions == 0);
  {
    const Tensor tensor = from_dlpack_versioned(&producer.managed);
    CHECK(producer.deletions == 1);
    tensor.data<float>()[0] = 9;
    CHECK(floats(tensor) == Floats{9, 1, 2, 3, 4, 5});
    CHECK(producer.data[0] == 0);
  }
  CHECK(producer.deletions == 1);

  producer.managed.deleter = nullptr;
  CHECK(from_dlpack_versioned(&producer.managed).sizes() == IntList{2, 3});
}

TEST_CASE("a read-only export comes back as a copy on its own device") {
  Library library("test");
  library.backend("Inverting", make_ref<InvertingBackend>());
  const Tensor original = copy_to(counting({3}), Device("inverting:1"));
  const Tensor back = from_dlpack_versioned(to_dlpack_versioned(original, read_only));
  CHECK(back.device() == original.device());
  CHECK(back.raw_data() != original.raw_data());
  CHECK(floats(copy_to(back, {})) == Floats{0, 1, 2});
  CHECK_NOTHROW(resize_tensor(original, {1000}));
}

TEST_CASE("a versioned import that is refused stays the caller's") {
  VersionedProducer producer;
  producer.managed.flags = GENERATE(as<std::uint64_t>(), 0, read_only);
  producer.managed.version = {2, 1};
  CHECK_ERROR(ArgumentError, from_dlpack_versioned(&producer.managed), "expected version 1.x, got 2.1");
  producer.managed.version = {1, 1};
  producer.managed.dl_tensor.dtype.lanes = 2;
  CHECK_ERROR(ArgumentError, from_dlpack_versioned(&producer.managed), "1 lane");
  CHECK_ERROR(ArgumentError, from_dlpack_versioned(nullptr), "is null");
  CHECK(producer.deletions == 0);
}
