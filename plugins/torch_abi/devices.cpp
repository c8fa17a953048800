// The shims for the current device, streams and raw memory. The accelerator is CUDA.

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>
#include <opyard/tensor/memory.h>

#include "torch_abi/cuda_runtime.h"
#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

CudaRuntime* load_cuda_runtime() {
  if (CudaRuntime* const loaded = loaded_cuda_runtime) return loaded;
  Dl_info own{};
  dladdr(&loaded_cuda_runtime, &own);
  const auto path = std::filesystem::path(own.dli_fname).replace_filename("libopyard_torch_abi_cuda.so");
  const DeferFork while_linking;
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  return loaded_cuda_runtime =
             reinterpret_cast<decltype(&opyard_torch_abi_cuda)>(dlsym(library, "opyard_torch_abi_cuda"))();
}

CudaRuntime& cuda_runtime() {
  if (CudaRuntime* const runtime = load_cuda_runtime()) return *runtime;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread.
  throw Error(std::string("the kernel uses CUDA, and needs an opyard that was built with it: ") + dlerror());
}

/// A negative index, which is that of a CPU tensor, selects nothing.
struct DeviceScope {
  explicit DeviceScope(int index) { select(index); }
  void select(int index) {
    if (index < 0) return;
    guard.reset();
    guard.emplace(Device(DeviceType::CUDA, index));
  }

  std::optional<DeviceGuard> guard;
};

struct StreamAndDeviceScope {
  StreamAndDeviceScope(void* stream, int index) : device(index) { cuda_runtime().push_stream(stream, index); }

  DeviceScope device;
  StreamScope streams;
};

/// PyTorch's StreamHandle points to one.
struct StreamObject {
  void* stream;
};

/// The tensors behind the blocks that libraries have asked for.
struct RawBlocks {
  static RawBlocks& all() {
    static auto* const blocks = new RawBlocks;
    return *blocks;
  }

  Mutex mutex;
  std::map<void*, Tensor> tensors;
};

void add_stream_shims(Shims& shims) {
  shims.add("aoti_torch_get_current_cuda_stream",
            [](std::int32_t device, void** stream) { *stream = cuda_runtime().current_stream(device); });
  shims.add("torch_set_current_cuda_stream", [](void* stream, std::int32_t device) {
    if (stream != cuda_runtime().current_stream(device)) cuda_runtime().push_stream(stream, device);
  });
  shims.add("torch_get_cuda_stream_from_pool", [](bool /*is_urgent*/, std::int32_t device, void** stream) {
    *stream = cuda_runtime().pooled_stream(device);
  });
  shims.add("torch_cuda_stream_synchronize",
            [](void* stream, std::int32_t device) { cuda_runtime().synchronize_stream(stream, device); });
  shims.add("aoti_torch_create_cuda_stream_guard",
            [](void* stream, std::int32_t device, StreamAndDeviceScope** guard) {
              *guard = new StreamAndDeviceScope(stream, device);
            });
  shims.add("aoti_torch_delete_cuda_stream_guard", [](const StreamAndDeviceScope* guard) { delete guard; });

  shims.add("aoti_torch_get_current_stream", [](std::int32_t device, StreamObject** made) {
    *made = new StreamObject{cuda_runtime().current_stream(device)};
  });
  shims.add("aoti_torch_delete_stream", [](const StreamObject* object) { delete object; });
  shims.add("torch_stream_native_handle",
            [](const StreamObject* object, void** stream) { *stream = object->stream; });
  // As in PyTorch, that of the default stream is 0, and that of a stream from elsewhere is its handle.
  shims.add("aoti_torch_stream_id", [](const StreamObject* object, std::int64_t* id) {
    *id = reinterpret_cast<std::int64_t>(object->stream);
  });
}

void add_memory_shims(Shims& shims) {
  shims.add("aoti_torch_cuda_caching_allocator_raw_alloc", [](std::int64_t bytes, void** data) {
    *data = nullptr;
    if (bytes == 0) return;
    const Tensor block = make_tensor({bytes}, ScalarType::UInt8, DeviceType::CUDA);
    const std::lock_guard lock(RawBlocks::all().mutex);
    *data = RawBlocks::all().tensors.emplace(block.raw_data(), block).first->first;
  });
  shims.add("aoti_torch_cuda_caching_allocator_raw_delete", [](void* data) {
    std::unique_lock lock(RawBlocks::all().mutex);
    const auto block = RawBlocks::all().tensors.extract(data);
    lock.unlock();
    if (data != nullptr && block.empty())
      throw Error("raw_delete was given a pointer that raw_alloc did not give");
  });
}

}  // namespace

void add_device_shims(Shims& shims) {
  add_stream_shims(shims);
  add_memory_shims(shims);
  for (const std::string kind : {"device", "cuda"}) {
    shims.add("aoti_torch_create_" + kind + "_guard",
              [](std::int32_t index, DeviceScope** guard) { *guard = new DeviceScope(index); });
    shims.add("aoti_torch_" + kind + "_guard_set_index",
              [](DeviceScope* guard, std::int32_t index) { guard->select(index); });
    shims.add("aoti_torch_delete_" + kind + "_guard", [](const DeviceScope* guard) { delete guard; });
  }
  shims.add("aoti_torch_get_current_device_index",
            [](std::int32_t* index) { *index = cuda_runtime().current_device(); });
  shims.add("aoti_torch_synchronize_device",
            [](std::int32_t index) { cuda_runtime().synchronize_device(index); });
  shims.add("torch_get_current_cuda_blas_handle",
            [](void** handle) { *handle = cuda_runtime().blas_handle(true); });
  shims.add("torch_get_current_cuda_blas_handle_v2",
            [](bool follows_stream, void** handle) { *handle = cuda_runtime().blas_handle(follows_stream); });

  // The caller looks at the message alone, so a failure must leave one.
  shims.add("torch_c10_cuda_check_msg", [](std::int32_t status, const char* file, const char* /*function*/,
                                           std::uint32_t line, bool /*with_assertions*/, char** message) {
    *message = nullptr;
    if (status == 0) return;
    CudaRuntime* const runtime = load_cuda_runtime();
    const std::string cause =
        runtime != nullptr ? runtime->describe_error(status) : "number " + std::to_string(status);
    *message = strdup(("CUDA error: " + cause + " (" + file + ':' + std::to_string(line) + ')').c_str());
  });
  shims.add_exact("torch_c10_cuda_free_error_msg", +[](char* message) { std::free(message); });
}

}  // namespace opyard::torch_abi
