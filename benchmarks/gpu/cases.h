#pragma once

// The GPU's cases, written once for both systems, with nothing but the standard library: PyTorch's program is
// compiled on the machine that has the GPU. Before it includes them, a program names its namespace `ops`, and
// defines `options_for(device, dtype)`, `number_in(tensor)` and the dtypes `float32` and `bfloat16`.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <regex>
#include <string>
#include <vector>

namespace bench {

using Shape = std::vector<std::int64_t>;
using Kernel = std::function<ops::Tensor()>;

class GpuCases {
 public:
  GpuCases(std::string device, const std::string& filter) : device_(std::move(device)), filter_(filter) {}

  void run() const {
    run_streaming("float32", float32, 4);
    run_streaming("bfloat16", bfloat16, 2);
    run_products("float32", float32);
    run_products("bfloat16", bfloat16);
    run_small();
  }

 private:
  /// Numbers from -3 to 3, the same in both systems.
  ops::Tensor input(const Shape& shape, ops::ScalarType dtype) const {
    std::int64_t count = 1;
    for (const std::int64_t size : shape) count *= size;
    return ops::arange(count, options_for(device_, float32)).sin().mul(3).to(dtype).view(shape);
  }

  /// The seconds a call. With `waits` the device has done the work, and otherwise it is only queued.
  double time_calls(const Kernel& kernel, int calls, bool waits) const {
    const ops::Tensor flag = ops::ones({1}, options_for(device_, float32));
    number_in(flag);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) kernel();
    if (waits) number_in(flag);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }

  /// Prints a line of JSON. `bytes` is what a call must read and write, where that is what limits it.
  void report(const std::string& group, const std::string& name, double bytes,
              const std::function<Kernel()>& prepare) const {
    if (!std::regex_search(group + '/' + name, filter_)) return;
    const Kernel kernel = prepare();
    const double checksum = number_in(kernel().to(float32).abs().mean());
    // Beyond a thousand launches CUDA's queue is full, and the host waits.
    const int calls = static_cast<int>(std::clamp(0.02 / time_calls(kernel, 3, true), 3.0, 250.0));
    std::vector<double> samples(5);
    for (double& seconds : samples) seconds = time_calls(kernel, calls, group != "launch");
    std::ranges::sort(samples);
    std::printf(R"({"group": "%s", "name": "%s", "seconds": %g, "bytes": %g, "checksum": %g})"
                "\n",
                group.c_str(), name.c_str(), samples[2], bytes, checksum);
  }

  /// On matrices several times the size of a GPU's cache.
  void run_streaming(const std::string& type, ops::ScalarType dtype, double element_bytes) const {
    constexpr std::int64_t side = 16384;
    using Function = ops::Tensor (*)(const ops::Tensor&, const ops::Tensor&);
    using T = const ops::Tensor&;
    const auto add = [&](const char* group, const char* name, int passes, Function function) {
      report(group, name + (' ' + type), passes * element_bytes * side * side, [&]() -> Kernel {
        return [function, x = input({side, side}, dtype), y = input({side, side}, dtype)] {
          return function(x, y);
        };
      });
    };
    add("copy", "clone", 2, [](T x, T) { return x.clone(); });
    add("streaming", "add", 3, [](T x, T y) { return ops::add(x, y); });
    add("streaming", "add a row", 2, [](T x, T y) { return ops::add(x, y.select(0, 1)); });
    add("streaming", "relu", 2, [](T x, T) { return ops::relu(x); });
    add("streaming", "gelu", 2, [](T x, T) { return ops::gelu(x); });
    add("streaming", "mean", 1, [](T x, T) { return ops::mean(x); });
    add("streaming", "sum of rows", 1, [](T x, T) { return ops::sum(x, Shape{1}); });
    add("streaming", "sum of columns", 1, [](T x, T) { return ops::sum(x, Shape{0}); });
    add("streaming", "amax of rows", 1, [](T x, T) { return ops::amax(x, Shape{1}); });
    add("other", "transposing copy", 2, [](T x, T) { return x.t().contiguous(); });
    add("other", "softmax", 2, [](T x, T) { return ops::softmax(x.view({-1, 1024}), 1); });
    add("other", "layer_norm", 2, [](T x, T) { return ops::layer_norm(x.view({-1, 1024}), {1024}); });
  }

  void run_products(const std::string& type, ops::ScalarType dtype) const {
    for (const std::int64_t n : {1024, 4096}) {
      const std::string size = ' ' + std::to_string(n) + ' ' + type;
      report("library", "mm" + size, 0,
             [&]() -> Kernel { return [x = input({n, n}, dtype)] { return ops::mm(x, x); }; });
      report("library", "linear" + size, 0, [&]() -> Kernel {
        return [x = input({n, n}, dtype), bias = input({n}, dtype)] { return ops::linear(x, x, bias); };
      });
    }
    report("library", "bmm 96x512 " + type, 0,
           [&]() -> Kernel { return [x = input({96, 512, 512}, dtype)] { return ops::bmm(x, x); }; });
    // Layers of ResNet, on 64 images: the channels in and out, the side, the kernel and the stride.
    for (const Shape& layer : {Shape{3, 64, 224, 7, 2}, Shape{64, 64, 56, 3, 1}, Shape{256, 256, 14, 3, 1},
                               Shape{256, 64, 56, 1, 1}}) {
      const std::string name =
          "conv2d " + std::to_string(layer[0]) + " to " + std::to_string(layer[1]) + ' ' + type;
      report("library", name, 0, [&]() -> Kernel {
        return [layer, x = input({64, layer[0], layer[2], layer[2]}, dtype),
                w = input({layer[1], layer[0], layer[3], layer[3]}, dtype)] {
          return ops::conv2d(x, w, {}, Shape(2, layer[4]), Shape(2, layer[3] / 2));
        };
      });
    }
  }

  void run_small() const {
    const ops::Tensor x = input({32, 32}, float32);
    report("launch", "add", 0, [&]() -> Kernel { return [x] { return ops::add(x, x); }; });
    report("launch", "relu", 0, [&]() -> Kernel { return [x] { return ops::relu(x); }; });
    report("launch", "sum of rows", 0,
           [&]() -> Kernel { return [x, dims = Shape{1}] { return ops::sum(x, dims); }; });
    report("launch", "softmax", 0, [&]() -> Kernel { return [x] { return ops::softmax(x, 1); }; });
  }

  std::string device_;
  std::regex filter_;
};

inline int run_gpu_cases(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "Usage: %s DEVICE FILTER\n", argv[0]);
    return 2;
  }
  try {
    GpuCases(argv[1], argv[2]).run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace bench
