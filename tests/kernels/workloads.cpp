#include "kernels/workloads.h"

#include <opyard/opyard.h>

#include "plugins/calls.h"

using namespace opyard;
using enum ScalarType;

namespace {

using Workloads = std::vector<Workload>;

/// Small whole numbers, whose sums are exact in any order.
Tensor numbers(IntList sizes) { return randint(-3, 4, sizes).to(Float32); }

void add_convolutions(Workloads& all) {
  struct Layer {
    const char* name;
    std::int64_t inputs, outputs, kernel, groups = 1, dilation = 1;
  };
  const Layer layers[] = {{"1x1", 320, 48, 1},          {"3x3", 32, 32, 3},
                          {"5x5", 16, 16, 5},           {"grouped", 122, 46, 3, 2},
                          {"depthwise", 32, 32, 3, 32}, {"dilated", 61, 25, 3, 1, 4}};
  for (const Layer& layer : layers) {
    const Tensor x = numbers({2, layer.inputs, 20, 20});
    const Tensor w = numbers({layer.outputs, layer.inputs / layer.groups, layer.kernel, layer.kernel});
    const std::vector<std::int64_t> padding(2, layer.kernel / 2 * layer.dilation);
    const std::vector<std::int64_t> dilation(2, layer.dilation);
    const auto convolve = [=](const Tensor& images) {
      return conv2d(images, w, {}, {1, 1}, padding, dilation, layer.groups);
    };
    const std::string name = std::string(layer.name) + " convolution";
    all.push_back({name, [=] { return convolve(x); }});
    all.push_back({name + ", channels-last",
                   [=, images = x.contiguous(MemoryFormat::ChannelsLast)] { return convolve(images); }});
    all.push_back({name + ", backward", [=, grad = numbers({2, layer.outputs, 20, 20})] {
                     const auto [of_x, of_w, of_bias] =
                         convolution_backward(grad, x, w, {}, {1, 1}, padding, dilation, false, {0, 0},
                                              layer.groups, {true, true, false});
                     return cat({of_x.flatten(), of_w.flatten()});
                   }});
  }
}

void add_quantized(Workloads& all) {
  load_plugin("quantized");
  for (const std::int64_t rows : {1, 100}) {
    // Without VNNI, only the smaller weights go to oneDNN.
    for (const double scale : {0.125, 0.025}) {
      const Tensor x = numbers({rows, 700});
      const Tensor w = numbers({150, 700});
      all.push_back(
          {"quantized linear", [=] {
             const Value packed =
                 call("quantized::linear_prepack", {aten("quantize_per_tensor", {w, scale, 0, Int8})});
             const Tensor input = aten("quantize_per_tensor", {x, 0.5, 100, UInt8});
             return aten("dequantize", {call("quantized::linear", {input, packed, 4.0, 128}).to<Tensor>()});
           }});
    }
  }
}

void add_products(Workloads& all) {
  for (const ScalarType dtype : {Float32, Float64, ScalarType::BFloat16}) {
    const Tensor a = numbers({100, 520}).to(dtype);
    const Tensor b = numbers({520, 110}).to(dtype);
    const Tensor heads = numbers({1, 4, 100, 32}).to(dtype);
    const std::string suffix = " in " + std::string(to_string(dtype));
    all.push_back({"mm" + suffix, [=] { return mm(a, b); }});
    all.push_back({"transposed mm" + suffix, [=] { return mm(b.t(), a.t()); }});
    all.push_back({"narrow mm" + suffix, [=] { return mm(slice(a, 0, 0, 9), a.t()); }});
    all.push_back({"bmm" + suffix, [=] { return bmm(a.expand({4, 100, 520}), b.expand({4, 520, 110})); }});
    all.push_back({"attention" + suffix, [=] { return scaled_dot_product_attention(heads, heads, heads); }});
  }
}

}  // namespace

Workloads onednn_workloads() {
  manual_seed(1);
  Workloads all;
  add_quantized(all);
  return all;
}

Workloads all_workloads() {
  Workloads all = onednn_workloads();
  add_convolutions(all);
  add_products(all);
  load_plugin("lazy");
  load_plugin("sparse");
  const Tensor x = numbers({320, 320});
  const Tensor half = x.to(ScalarType::Float16);
  const Tensor images = x.view({4, 16, 40, 40});
  const Tensor indices = randint(0, 320, {320});
  const Workloads others = {
      {"element-wise", [=] { return tanh(x) * exp(x) + gelu(x); }},
      {"mixed and strided", [=] { return where((x > 0).t(), half.t(), x.to(Int16).t()) + indices; }},
      {"copies", [=] { return cat({x.t(), half}, 1); }},
      {"reductions", [=] { return sum(half.t(), {0}) + var(x, {1}) + argmax(x, 0); }},
      {"long reductions",
       [=] {
         return sum(x.view({1, 100, 1024}).expand({40, 100, 1024}), {0, 1}) + sum(x.expand({40, 320, 320}));
       }},
      {"softmax", [=] { return softmax(x, 0) + log_softmax(x, 1); }},
      {"scans and sorts", [=] { return cumsum(std::get<0>(sort(x)), 0); }},
      {"indexing", [=] { return embedding(x, indices) + index_select(x, 1, indices); }},
      {"norms", [=] { return layer_norm(group_norm(images, 4), {40}); }},
      {"pooling", [=] { return max_pool2d(images, {2, 2}) + avg_pool2d(images, {2, 2}); }},
      {"resampling", [=] { return upsample_bilinear2d(images, {50, 50}, false); }},
      {"random", [=] { return aten("normal_", {x.clone()}, {{"generator", Generator(1)}}); }},
      {"sparse", [=] { return mm(aten("to_sparse", {x}), x); }},
      {"lazy", [=] { return (x.to(Device("lazy")) * 2 + 1).cpu(); }},
  };
  all.insert(all.end(), others.begin(), others.end());
  return all;
}
