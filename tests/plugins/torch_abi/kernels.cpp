#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "abi.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int aoti_torch_get_data_ptr(Word tensor, void** data);
int aoti_torch_new_uninitialized_tensor(Word* tensor);
int torch_from_blob(void* data, std::int64_t ndim, const std::int64_t* sizes, const std::int64_t* strides,
                    std::int64_t offset, int dtype, int device, int index, Word* made, int layout,
                    const std::uint8_t* metadata, std::int64_t metadata_size, void (*deleter)(void*, void*),
                    void* context);
int aoti_torch_dtype_int32();
int aoti_torch_item_int8(Word tensor, std::int8_t* item);
int aoti_torch_get_device_index(Word tensor, int* index);
int aoti_torch_get_current_cuda_stream(int device, Word* stream);
int torch_get_cuda_stream_from_pool(bool is_urgent, int device, Word* stream);
int torch_set_current_cuda_stream(Word stream, int device);
int aoti_torch_create_device_guard(int device, void** guard);
int aoti_torch_delete_device_guard(void* guard);
int aoti_torch_get_current_device_index(int* device);
[[gnu::weak]] int torch_from_the_future();

void* PyModule_Create2(void* definition, int version);
void* PyInit_kernels() { return PyModule_Create2(nullptr, 3); }
}
// NOLINTEND(readability-identifier-naming)

namespace {

/// As PyTorch's headers before 2.13 do.
void check(int status) {
  if (status != 0) throw std::runtime_error("a shim API call failed at kernels.cpp");
}

void identity(Word* /*stack*/, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {}

void negate(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  check(aoti_torch_call_dispatcher("aten::neg", "", stack));
}

void first(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  void* data = nullptr;
  const int status = aoti_torch_get_data_ptr(stack[0], &data);
  const Word element = status == 0 ? *static_cast<Word*>(data) : 0;
  aoti_torch_delete_tensor_object(stack[0]);
  check(status);
  stack[0] = element;
}

void refuse(Word* /*stack*/, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  struct OwnError : std::runtime_error {
    using runtime_error::runtime_error;
  };
  throw OwnError("boxes should be a 2d tensor");
}

Word live_blobs = 0;

/// The last two of the numbers 5, 6 and 7.
void blob(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  const std::int64_t size = 2;
  const std::int64_t stride = 1;
  const auto release = [](void* data, void* count) {
    delete[] static_cast<int*>(data);
    --*static_cast<Word*>(count);
  };
  check(torch_from_blob(new int[3]{5, 6, 7}, 1, &size, &stride, 1, aoti_torch_dtype_int32(), 0, -1, stack, 0,
                        nullptr, 0, release, &live_blobs));
  ++live_blobs;
}

/// The stream and the current device that a kernel finds under a guard for its tensor.
void place(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  int device = 0;
  void* guard = nullptr;
  check(aoti_torch_get_device_index(stack[0], &device) + aoti_torch_delete_tensor_object(stack[0]));
  check(aoti_torch_create_device_guard(device, &guard));
  check(aoti_torch_get_current_cuda_stream(-1, &stack[0]) + aoti_torch_get_current_device_index(&device));
  stack[1] = device;
  check(aoti_torch_delete_device_guard(guard));
}

/// It negates on a stream from the pool, and does not set the current one back.
void negate_aside(Word* stack, std::uint64_t arguments, std::uint64_t results) {
  check(torch_get_cuda_stream_from_pool(false, 0, &stack[1]));
  check(torch_set_current_cuda_stream(stack[1], 0));
  const Word stream = stack[1];
  negate(stack, arguments, results);
  stack[1] = stream;
}

void item(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  std::int8_t value = 0;
  const int status = aoti_torch_item_int8(stack[0], &value);
  aoti_torch_delete_tensor_object(stack[0]);
  check(status);
  stack[0] = std::int64_t{value};
}

/// It leaves its optional argument, and returns an undefined tensor.
void unset_written(Word* stack, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {
  if (const auto* box = reinterpret_cast<Word*>(stack[0])) {
    aoti_torch_delete_tensor_object(*box);
    delete box;
  }
  aoti_torch_new_uninitialized_tensor(stack);
}

/// Under AddressSanitizer, this shows that shims can still be called when the process ends.
const struct CallsAtExit {
  ~CallsAtExit() {
    aoti_torch_call_dispatcher("aten::an_operator_with_a_long_name", "and_an_overload", nullptr);
  }
} calls_at_exit;

std::optional<Registered> late;
std::optional<Registered> withdrawn(std::in_place, "hosted", "withdrawn", "withdrawn() -> ()", "CPU",
                                    identity);

const Registered all[] = {
    {"hosted", "identity", "identity(Tensor x) -> Tensor", "CPU", identity},
    {"hosted", "negate", "negate(Tensor x) -> Tensor", "CompositeImplicitAutograd", negate},
    {"hosted", "first", "first(Tensor x) -> int", "CompositeExplicitAutograd", first},
    {"hosted", "refuse", "refuse() -> ()", "BackendSelect", refuse},
    {"hosted", "scaled", "scaled(Tensor[] x, Scalar? a) -> Tensor[]", "CPU", identity},
    {"hosted", "save", "save(Tensor x, str? filename) -> Tensor", "CPU", identity},
    {"hosted", "item", "item(Tensor x) -> int", "CPU", item},
    {"hosted", "unset_written", "unset_written(Tensor(a!)? x) -> Tensor(a!)", "CPU", unset_written},
    {"hosted", "blob", "blob() -> Tensor", "CPU", blob},
    {"hosted", "live_blobs", "live_blobs() -> int", "CPU",
     [](Word* stack, Word, Word) { stack[0] = live_blobs; }},
    {"hosted", "count", "count() -> int", "CPU",
     [](Word* stack, Word, Word) { stack[0] = ++shared_count(); }},
    {"hosted", "unset", "unset() -> Tensor", "CPU",
     [](Word* stack, Word, Word) { aoti_torch_new_uninitialized_tensor(stack); }},
    {"hosted", "odd_dtype", "odd_dtype(Tensor x) -> (Tensor, ScalarType)", "CPU",
     [](Word* stack, Word, Word) { stack[1] = 8; }},
    {"hosted", "absent", "absent() -> ()", "CPU",
     [](Word* stack, Word, Word) { check(aoti_torch_call_dispatcher("aten::teleport", "", stack)); }},
    {"hosted", "has_future", "has_future() -> bool", "CPU",
     [](Word* stack, Word, Word) { stack[0] = torch_from_the_future != nullptr ? 1 : 0; }},
    {"hosted", "python", "python() -> ()", "CPU", [](Word*, Word, Word) { PyInit_kernels(); }},
    {"hosted", "swap", "swap() -> ()", "CPU",
     [](Word*, Word, Word) {
       withdrawn.reset();
       late.emplace("hosted", "late", "late(Tensor x) -> Tensor", "CPU", identity);
     }},
    {"hosted", "place", "place(Tensor x) -> (int, int)", "CUDA", place},
    {"hosted", "negate_aside", "negate_aside(Tensor x) -> (Tensor, int)", "CUDA", negate_aside},
};

}  // namespace
