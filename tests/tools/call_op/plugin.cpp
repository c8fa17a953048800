// Operators with the kinds of argument and result that the built-in ones lack.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <opyard/library.h>

using opyard::Tensor;

OPYARD_LIBRARY(probe, m) {
  m.def("strides(Tensor x) -> int[]",
        [](const Tensor& x) { return std::vector<std::int64_t>(x.strides().begin(), x.strides().end()); });
  m.def("reverse(Tensor[] xs) -> Tensor[]",
        [](opyard::TensorList xs) { return std::vector<Tensor>(xs.rbegin(), xs.rend()); });
  m.def("describe(Tensor x) -> (ScalarType dtype, Device device, Tensor same)",
        [](const Tensor& x) { return std::tuple(x.dtype(), x.device(), x); });
  m.def("echo(float x, str text, bool? flag=None) -> (float, str, bool?)",
        [](double x, std::string_view text, std::optional<bool> flag) {
          return std::tuple(x, std::string(text), flag);
        });
  m.def("total(Dict(str, int) counts) -> Dict(str, int)", [](opyard::Dict<std::string, std::int64_t> counts) {
    std::int64_t total = 0;
    for (const auto& entry : counts) total += entry.second;
    counts.emplace_back("total", total);
    return counts;
  });
  m.def("fill_(Tensor(a!) target, Tensor source) -> ()",
        [](const Tensor& target, const Tensor& source) { opyard::copy_into(target, source); });
  m.def("scribble(Tensor a) -> ()", [](const Tensor& a) { *a.data<float>() += 1; });
  m.def("keep_(Tensor(a!) x) -> Tensor(a!)", [](Tensor& x) -> Tensor& { return x; });
  m.def("nothing() -> ()", [] {});
  m.def("place(Tensor x) -> (int[] strides, int offset)", [](const Tensor& x) {
    return std::tuple(std::vector<std::int64_t>(x.strides().begin(), x.strides().end()), x.storage_offset());
  });
  m.def("version(Tensor x) -> int");
}

OPYARD_LIBRARY_IMPL(probe, CPU, m) {
  m.impl("version", [](const Tensor& /*x*/) -> std::int64_t { return 1; }, {.name = "first"});
  m.impl("version", [](const Tensor& /*x*/) -> std::int64_t { return 2; }, {.name = "second", .priority = 1});
}

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.impl("fill.Scalar",
         [](const Tensor& x, opyard::Scalar /*value*/) {
           return opyard::call("aten::zeros_like", {x}).to<Tensor>();
         },
         {.name = "unused"});
  m.impl("tanh", [](const Tensor& x) { return opyard::call("aten::full_like", {x, 42}).to<Tensor>(); },
         {.name = "only_pairs",
          .when = [](std::span<const opyard::ValueView> args) { return args[0].tensor().numel() == 2; }});
}
