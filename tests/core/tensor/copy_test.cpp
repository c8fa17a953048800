#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using Floats = std::vector<float>;

namespace {

/// Heap memory, with a record of the length of each write to it.
struct RecordingBackend final : Backend {
  void* allocate(std::size_t bytes, Device /*device*/) override { return std::calloc(bytes, 1); }
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override { std::free(data); }
  void copy(void* to, Device to_device, const void* from, Device /*from_device*/,
            std::size_t bytes) override {
    std::memmove(to, from, bytes);
    if (!to_device.is_cpu()) writes.push_back(bytes / sizeof(float));
  }

  std::vector<std::size_t> writes;
};

}  // namespace

TEST_CASE("a copy to a device writes the target's runs, and not the gaps between them") {
  const auto backend = make_ref<RecordingBackend>();
  Library library("test");
  library.backend("Recording", backend);
  const Tensor base = make_tensor({8}, ScalarType::Float32, Device("recording"));
  SECTION("two columns") {
    copy_into(make_view(base, {2, 2}, {4, 1}, 1), counting({2, 2}));
    CHECK(backend->writes == std::vector<std::size_t>{2, 2});
    CHECK(floats(copy_to(base, {})) == Floats{0, 0, 1, 0, 0, 2, 3, 0});
  }
  SECTION("two columns, transposed") {
    copy_into(make_view(base, {2, 2}, {1, 4}, 1), counting({2, 2}));
    CHECK(backend->writes == std::vector<std::size_t>{2, 2});
    CHECK(floats(copy_to(base, {})) == Floats{0, 0, 2, 0, 0, 1, 3, 0});
  }
  SECTION("dense") {
    copy_into(make_view(base, {2, 1, 4}, {1, 7, 2}, 0), counting({2, 1, 4}));
    CHECK(backend->writes == std::vector<std::size_t>{8});
    CHECK(floats(copy_to(base, {})) == Floats{0, 4, 1, 5, 2, 6, 3, 7});
  }
}

TEST_CASE("a copy sees that tensors overlap though their storages differ") {
  const Tensor square = counting({2, 2});
  copy_into(make_view(from_blob(square.raw_data(), {4}), {2, 2}, {1, 2}, 0), square);
  CHECK(floats(square) == Floats{0, 2, 1, 3});
}
