// Right kernels that round otherwise than their references.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include <opyard/layers/derivative.h>

#include "tools/check_op/float_kernels.h"

using namespace opyard;

namespace {

using X = const Tensor&;
using Args = std::span<const ValueView>;
using std::int64_t;

Tensor aten(const char* name, std::initializer_list<CallArgument> args) {
  return call(std::string("aten::") + name, args).to<Tensor>();
}

bool all_float32(Args args) {
  return std::ranges::all_of(args, [](const ValueView& arg) {
    return arg.tag() != Tag::Tensor || arg.tensor().dtype() == ScalarType::Float32;
  });
}

/// One running sum in float32 for each element.
Tensor plain_mm(X a, X b) {
  OPYARD_CHECK(a.dim() == 2 && b.dim() == 2 && a.size(1) == b.size(0), "the shapes do not fit");
  const Accessor<const float, 2> left(a);
  const Accessor<const float, 2> right(b);
  const int64_t columns = b.size(1);
  const int64_t inner = a.size(1);
  Tensor product = make_tensor({a.size(0), columns});
  for (int64_t at = 0; float& sum : floats(product)) {
    sum = 0;
    for (int64_t k = inner; k-- > 0;) sum = std::fma(left(at / columns, k), right(k, at % columns), sum);
    ++at;
  }
  return product;
}

void softmax_row(std::span<float> row) {
  const float most = std::ranges::max(row);
  float sum = 0;
  for (float& element : row) sum += element = std::exp2((element - most) * std::numbers::log2e_v<float>);
  for (float& element : row) element *= 1 / sum;
}

Tensor rms_norm(X x, X weight, double eps) {
  OPYARD_CHECK(x.dim() > 0, "'x' needs rows");
  check_shape("weight", weight, {x.size(-1)});
  const Tensor factors = dense(weight);
  return each_row(x, [&](std::span<float> row) {
    const float scale = 1 / std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F) /
                                          static_cast<float>(row.size()) +
                                      static_cast<float>(eps));
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = row[i] * scale * floats(factors)[i];
  });
}

Tensor composite_rms_norm(X x, X weight, double eps) {
  const Tensor mean = aten("mean", {aten("mul", {x, x}), {-1}, true});
  return aten("mul", {aten("mul", {x, aten("rsqrt", {aten("add", {mean, eps})})}), weight});
}

float running_variance(Row row) {
  double mean = 0;
  double squares = 0;
  for (double count = 0; const double element : row) {
    const double step = element - mean;
    mean += step / ++count;
    squares += step * (element - mean);
  }
  return static_cast<float>(squares / static_cast<double>(row.size()));
}

/// In one pass, in float32, for dtypes in which its composite rounds each step.
Tensor swiglu(X gate, X up) {
  check_dtype("gate", gate.dtype(), ScalarType::Float16 | ScalarType::BFloat16);
  check_same_dtype("gate", gate, "up", up);
  const Tensor wide = each(aten("to", {gate, ScalarType::Float32}), aten("to", {up, ScalarType::Float32}),
                           [](float g, float u) { return g / (1 + std::exp(-g)) * u; });
  return aten("to", {wide, gate.dtype()});
}

/// Of equal elements, the last comes first.
std::tuple<Tensor, Tensor> unstable_topk(X x, int64_t k, int64_t dim, bool largest, bool /*sorted*/) {
  const Value sorted = call("aten::sort", {aten("flip", {x, {dim}}), dim, largest});
  const auto first = [&](std::size_t i) {
    return aten("clone", {aten("narrow", {sorted.items()[i], dim, 0, k})});
  };
  return {first(0), aten("rsub", {first(1), x.size(dim) - 1})};
}

void add(Library& m, const char* schema, Kernel kernel, Kernel composite) {
  const std::string_view text = schema;
  m.def(schema);
  m.impl(text.substr(0, text.find('(')), key("CPU"), std::move(kernel));
  m.impl(text.substr(0, text.find('(')), key("CompositeImplicitAutograd"), std::move(composite));
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  m.impl("mm", plain_mm, {.when = all_float32});
  m.impl("sigmoid", [](X x) { return each(x, [](float a) { return 0.5F * std::tanh(a / 2) + 0.5F; }); },
         {.when = all_float32});
  m.impl("gelu",
         [](X x, std::string_view) {
           return each(x, [](float a) { return 0.5F * a * (1 + std::erf(a * 0.70710678F)); });
         },
         {.when = [](Args args) { return all_float32(args) && args[1] == "none"; }});
  m.impl("topk", unstable_topk,
         {.when = [](Args args) { return all_float32(args) && args[0].tensor().dim() > 0; }});
  // Only for large vectors that are a whole number of lines.
  m.impl("neg", [](X x) { return each(x, [](float a) { return -a; }); }, {.when = [](Args args) {
           return all_float32(args) && args[0].tensor().numel() >= 65536 &&
                  args[0].tensor().numel() % 16 == 0;
         }});
}

OPYARD_LIBRARY(right, m) {
  add(
      m, "softmax(Tensor x) -> Tensor", [](X x) { return each_row(x, softmax_row); },
      [](X x) { return aten("softmax", {x, -1}); });
  add(
      m, "row_sums(Tensor x) -> Tensor",
      [](X x) {
        return reduce_rows(x, [](Row row) { return std::accumulate(row.rbegin(), row.rend(), 0.0F); });
      },
      [](X x) { return aten("sum", {x, {-1}}); });
  add(
      m, "variance(Tensor x) -> Tensor", [](X x) { return reduce_rows(x, running_variance); },
      [](X x) { return aten("var", {x, {-1}, false}); });
  add(m, "rms_norm(Tensor x, Tensor weight, float eps=1e-6) -> Tensor", rms_norm, composite_rms_norm);
  add(m, "swiglu(Tensor gate, Tensor up) -> Tensor", swiglu,
      [](X gate, X up) { return aten("mul", {aten("silu", {gate}), up}); });
  // It is more accurate than its reference.
  add(
      m, "expm1(Tensor x) -> Tensor", [](X x) { return each(x, [](float a) { return std::expm1(a); }); },
      [](X x) { return aten("sub", {aten("exp", {x}), 1}); });

  // These have no reference of their own.
  m.def("product(Tensor a, Tensor b) -> Tensor");
  m.impl("product", key("CPU"), plain_mm);
  m.def("root(Tensor x) -> Tensor", {.inputs = "x = [N, 8 * K]; x in 1..9; dtypes float32"});
  m.impl("root", key("CPU"), [](X x) {
    if (x.size(1) % 8 != 0 || std::ranges::any_of(floats(dense(x)), [](float a) { return !(a >= 0.9F); }))
      std::abort();
    return each(x, [](float a) { return std::sqrt(a); });
  });
  // It checks no shape, so it is right only where `x` has twice the row of `out`.
  m.def("gated(Tensor(a!) out, Tensor x) -> ()");
  m.impl("gated", key("CPU"), [](X out, X x) {
    const Tensor in = dense(x);
    const Tensor result = dense(out);
    const int64_t half = x.size(-1) / 2;
    for (int64_t i = 0; i < in.numel() / 2 && half > 0; ++i)
      result.data<float>()[i] = floats(in)[i / half * half + i] * floats(in)[i / half * half + i + half];
    copy_into(out, result);
  });
  m.def("leaky(Tensor x) -> Tensor");
  m.impl("leaky", key("CPU"), [](X x) { return each(x, [](float a) { return a < 0 ? a / 8 : a; }); });
  m.impl("leaky", key("Meta"), [](X x) { return make_tensor(x.sizes(), x.dtype(), x.device()); });
  m.impl("leaky", key("Autograd"),
         derivative({{.of = "x", .reads = "x", .compute = [](const RecordedCall& call) {
                        return aten("mul", {call.grad(),
                                            each(call.arg("x"), [](float a) { return a < 0 ? 0.125F : 1; })});
                      }}}));
}
