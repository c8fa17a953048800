// Kernels with one mistake each. An operator's name says which. Its composite kernel, where it has one, is
// right.

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <opyard/layers/derivative.h>

#include "tools/check_op/float_kernels.h"

using namespace opyard;

namespace {

using X = const Tensor&;
using std::int64_t;

Tensor aten(const char* name, std::initializer_list<CallArgument> args) {
  return call(std::string("aten::") + name, args).to<Tensor>();
}

Tensor twice(X x) { return aten("add", {x, x}); }
Tensor doubled(X x) {
  return each(x, [](float a) { return 2 * a; });
}
Tensor row_sums(X x) { return aten("sum", {x, {-1}}); }
Tensor softmax(X x) { return aten("softmax", {x, -1}); }

Tensor doubled_up_to(X x, int64_t count) {
  const Tensor in = dense(x);
  Tensor y = make_tensor(x.sizes());
  for (int64_t i = 0; i < count; ++i) y.data<float>()[i] = i < x.numel() ? 2 * in.data<float>()[i] : 0;
  return y;
}

Tensor ignores_strides(X x) {
  Tensor y = dense(x);
  const int64_t stored = static_cast<int64_t>(x.storage_bytes() / 4) - x.storage_offset();
  for (int64_t i = 0; i < x.numel(); ++i) floats(y)[i] = 2 * x.data<float>()[i % stored];
  return y;
}

Tensor ignores_offset(X x) {
  return doubled(x.is_contiguous() ? make_view(x, x.sizes(), x.strides(), 0) : x);
}

Tensor wrong_tail(X x) {
  Tensor y = doubled(x);
  for (int64_t i = x.numel() / 16 * 16; i < x.numel() && x.numel() > 16; ++i) floats(y)[i] /= 2;
  return y;
}

Tensor wrong_among_threads(X x) {
  Tensor y = dense(x);
  auto* const data = y.data<float>();
  parallel_for(0, y.numel(), grain_size, [&](int64_t from, int64_t to) {
    for (int64_t i = from == 0 ? 0 : from + 1; i < to; ++i) data[i] *= 2;
  });
  return y;
}

Tensor keeps_answer(X x) {
  static Tensor last;
  check_dtype("x", x.dtype(), ScalarType::Float32);
  if (!last.defined() || last.sizes() != x.sizes()) last = doubled(x);
  return dense(last);
}

Tensor reuses_result(X x) {
  static Tensor buffer;
  const Tensor y = doubled(x);
  if (!buffer.defined() || buffer.sizes() != x.sizes()) buffer = make_tensor(x.sizes());
  copy_into(buffer, y);
  return buffer;
}

Tensor keeps_first_size(X x) {
  check_dtype("x", x.dtype(), ScalarType::Float32);
  static const int64_t count = x.numel();
  Tensor y = dense(x);
  for (int64_t i = 0; i < std::min(count, x.numel()); ++i) floats(y)[i] *= 2;
  return y;
}

Tensor keeps_by_address(X x) {
  check_dtype("x", x.dtype(), ScalarType::Float32);
  static const void* address = nullptr;
  static Tensor kept;
  if (std::exchange(address, x.raw_data()) != x.raw_data() || !kept.defined() || kept.sizes() != x.sizes())
    kept = doubled(x);
  return dense(kept);
}

Tensor wrong_in_tiles(X a, X b) {
  const Tensor product = aten("mm", {dense(a), dense(b)});
  return a.size(0) > 64 && b.size(1) > 64 ? aten("zeros_like", {product}) : product;
}

Tensor changes_input(X x) {
  Tensor y = doubled(x);
  if (x.numel() > 20) *x.data<float>() = 0.0625;
  return y;
}

void exponentials(std::span<float> row, float shift) {
  double sum = 0;
  for (float& element : row) sum += element = std::exp(element - shift);
  for (float& element : row) element /= static_cast<float>(sum);
}

float variance_by_squares(Row row) {
  float sum = 0;
  float squares = 0;
  for (const float element : row) {
    sum += element;
    squares += element * element;
  }
  const auto count = static_cast<float>(row.size());
  return squares / count - sum / count * (sum / count);
}

Tensor sums_in_half(X x) {
  check_dtype("x", x.dtype(), ScalarType::Float16);
  const Tensor sums = reduce_rows(aten("to", {x, ScalarType::Float32}), [](Row row) {
    return std::accumulate(row.begin(), row.end(), 0.0F,
                           [](float sum, float next) { return static_cast<float>(Float16(sum + next)); });
  });
  return aten("to", {sums, ScalarType::Float16});
}

Tensor sums_in_int32(X x) {
  check_dtype("x", x.dtype(), ScalarType::Int32);
  return aten("to", {aten("to", {row_sums(x), ScalarType::Int32}), ScalarType::Int64});
}

Tensor through_float(X x) {
  check_dtype("x", x.dtype(), ScalarType::Float64);
  return aten("to", {doubled(aten("to", {x, ScalarType::Float32})), ScalarType::Float64});
}

Tensor cube(X x) {
  return each(x, [](float a) { return a * a * a; });
}

void add(Library& m, const std::string& schema, Kernel wrong, std::optional<Kernel> right = {}) {
  const std::string name = schema.substr(0, schema.find('('));
  m.def(name == schema ? name + "(Tensor x) -> Tensor" : schema);
  m.impl(name, key("CPU"), std::move(wrong));
  if (right) m.impl(name, key("CompositeExplicitAutograd"), *right);
}

void add_memory_mistakes(Library& m) {
  add(m, "ignores_strides", ignores_strides, twice);
  add(m, "ignores_offset", ignores_offset, twice);
  add(m, "wrong_tail", wrong_tail, twice);
  add(
      m, "skips_tail", [](X x) { return doubled_up_to(x, x.numel() < 8 ? x.numel() : x.numel() / 8 * 8); },
      twice);
  add(m, "runs_over", [](X x) { return doubled_up_to(x, (x.numel() + 7) / 8 * 8); }, twice);
  add(m, "wrong_among_threads", wrong_among_threads, twice);
  add(m, "wrong_in_tiles(Tensor a, Tensor b) -> Tensor", wrong_in_tiles,
      [](X a, X b) { return aten("mm", {a, b}); });
  add(
      m, "fails_inside",
      [](X x) {
        return x.numel() > 16 ? aten("view_as", {aten("view", {doubled(x), {-1, 16}}), x}) : doubled(x);
      },
      twice);
  add(m, "changes_input", changes_input, twice);
  add(m, "returns_input", [](X x) { return x.numel() == 0 ? x : doubled(x); }, twice);
  add(m, "wrong_shape", [](X x) { return aten("flatten", {doubled(x)}); }, twice);
  add(m, "keeps_answer", keeps_answer, twice);
  add(m, "reuses_result", reuses_result, twice);
  add(m, "keeps_first_size", keeps_first_size, twice);
  add(m, "constant", [](X x) { return each(x, [](float) { return 0.0F; }); }, twice);
  add(m, "crashes", [](X x) { return x.numel() == 0 ? (std::abort(), x) : doubled(x); }, twice);
  add(m, "exits", [](X x) { return x.numel() > 100 ? (::_exit(0), x) : doubled(x); }, twice);
  add(
      m, "hangs",
      [](X x) {
        while (x.numel() % 64 == 33) ::usleep(100000);
        return doubled(x);
      },
      twice);
}

void add_numerical_mistakes(Library& m) {
  add(
      m, "overflows_exp", [](X x) { return each_row(x, [](std::span<float> row) { exponentials(row, 0); }); },
      softmax);
  add(
      m, "max_from_zero",
      [](X x) { return reduce_rows(x, [](Row row) { return std::max(0.0F, std::ranges::max(row)); }); },
      [](X x) { return aten("amax", {x, {-1}}); });
  add(
      m, "overflows_squares(Tensor x, Tensor y) -> Tensor",
      [](X x, X y) {
        return each(x, y, [](float a, float b) {
          return std::isinf(a) || std::isinf(b) ? INFINITY : std::sqrt(a * a + b * b);
        });
      },
      [](X x, X y) { return aten("hypot", {x, y}); });
  add(
      m, "drops_long_rows",
      [](X x) {
        check_dtype("x", x.dtype(), ScalarType::BFloat16);
        return x.dim() > 0 && x.size(-1) > 1024 ? aten("zeros_like", {x}) : softmax(x);
      },
      softmax);
  add(m, "sums_in_int32", sums_in_int32, row_sums);
  add(m, "sums_in_half", sums_in_half, row_sums);
  add(m, "through_float", through_float, twice);
  add(
      m, "through_half",
      [](X x) {
        return each(x,
                    [](float a) { return std::abs(a) < 1e4 ? static_cast<float>(Float16(2 * a)) : 2 * a; });
      },
      twice);
  add(
      m, "cancels_in_variance", [](X x) { return reduce_rows(x, variance_by_squares); },
      [](X x) { return aten("var", {x, {-1}, false}); });
  add(
      m, "cancels_near_zero", [](X x) { return each(x, [](float a) { return std::exp(a) - 1; }); },
      [](X x) { return aten("expm1", {x}); });
  add(
      m, "drops_nan", [](X x) { return each(x, [](float a) { return a > 0 ? a : 0; }); },
      [](X x) { return aten("relu", {x}); });
  add(
      m, "rounds_ties_away", [](X x) { return each(x, [](float a) { return std::round(a); }); },
      [](X x) { return aten("round", {x}); });
  add(
      m, "ignores_argument(Tensor x, float a=2) -> Tensor", [](X x, double) { return doubled(x); },
      [](X x, double a) { return aten("mul", {x, a}); });
}

}  // namespace

OPYARD_LIBRARY(mistaken, m) {
  add_memory_mistakes(m);
  add_numerical_mistakes(m);

  add(m, "wrong_meta", doubled, twice);
  m.impl("wrong_meta", key("Meta"), [](X x) { return make_tensor({x.numel()}, x.dtype(), x.device()); });
  add(m, "wrong_gradient", cube);
  m.impl("wrong_gradient", key("Autograd"),
         derivative({{.of = "x", .reads = "x", .compute = [](const RecordedCall& call) {
                        return aten("mul",
                                    {call.grad(), each(call.arg("x"), [](float a) { return 2.9F * a * a; })});
                      }}}));

  // These have no reference.
  add(m, "alone_ignores_strides", ignores_strides);
  add(m, "alone_skips_tail", [](X x) { return doubled_up_to(x, x.numel() / 8 * 8); });
  add(m, "alone_constant", [](X x) { return each(x, [](float) { return 1.0F; }); });
  add(m, "alone_keeps_answer", keeps_answer);
  add(m, "alone_keeps_by_address", keeps_by_address);
  add(m, "alone_skips_out(Tensor(a!) out, Tensor x) -> ()", [](X out, X x) {
    check_shape("out", out, x.sizes());
    if (x.numel() % 4 == 0) copy_into(out, doubled(x));
    check_dtype("out", dense(x).dtype(), out.dtype());
  });
  m.def("alone_wrong_tail(Tensor x) -> Tensor", {.tags = {"pointwise"}});
  m.impl("alone_wrong_tail", key("CPU"), wrong_tail);
}

OPYARD_LIBRARY_IMPL(aten, CPU, m) {
  // It takes `out` to have its size already.
  m.impl("cos.out",
         [](X x, X out) { return out.sizes() == x.sizes() ? aten("copy_", {out, aten("cos", {x})}) : out; },
         {.when = [](std::span<const ValueView> args) {
           return args[0].tensor().dtype() == ScalarType::Float32;
         }});
  // It takes float32 alone, and has no predicate.
  m.impl("sinh", [](X x) { return each(x, [](float a) { return std::sinh(a); }); });
}
