// Against the CPU, at sizes that take many blocks, slices and tiles, and whose ends fill no pack.

#include <functional>

#include "cuda/on_cuda.h"
#include "harness/catch.h"

namespace opyard {
namespace {

using enum ScalarType;
using Function = std::function<Tensor(const Tensor&)>;

void check_against_cpu(const Tensor& x, const std::vector<Function>& functions, double tolerance = 0) {
  const Tensor placed = on_cuda(x);
  for (const Function& function : functions) {
    CAPTURE(to_string(x.dtype()), shape_of(x), &function - functions.data());
    const Numbers wanted = elements(function(x));
    const Numbers got = fetched(function(placed));
    const auto is_near = [&](double a, double b) {
      return a == b || std::abs(a - b) <= tolerance * (1 + std::abs(a));
    };
    CHECK(std::ranges::equal(wanted, got, is_near));
  }
}

TEST_CASE("element-wise kernels and copies agree with the CPU at any alignment") {
  for (const ScalarType dtype : {Int8, Float16, Float32, Float64}) {
    check_against_cpu(sample({3, 67, 131}, dtype),
                      {[](const Tensor& x) { return add(x, x, 3); },
                       [](const Tensor& x) { return mul(slice(x, 2, 1), slice(x, 2, 0, -1)); },
                       [](const Tensor& x) { return lt(x, slice(x, 2, 0, 1)); },
                       [](const Tensor& x) { return where(gt(x, 0), x, select(x, 0, 1).to(Int16)); },
                       [](const Tensor& x) { return transpose(x, 1, 2).contiguous(); },
                       [](const Tensor& x) { return permute(x, {2, 0, 1}).contiguous(); },
                       [](const Tensor& x) { return flip(x, {0, 2}).to(Int32); },
                       [](const Tensor& x) { return triu(x, 9); }});
  }
}

TEST_CASE("reductions in slices agree with the CPU") {
  for (const ScalarType dtype : {Int8, Float32}) {
    for (const Shape& shape : {Shape{2, 70001}, Shape{9001, 13}, Shape{600, 301}}) {
      for (const std::int64_t dim : {0, 1}) {
        check_against_cpu(
            sample(shape, dtype),
            {[](const Tensor& x) { return sum(x); }, [](const Tensor& x) { return argmin(t(x)); },
             [=](const Tensor& x) { return sum(x, {dim}); }, [=](const Tensor& x) { return argmax(x, dim); },
             [=](const Tensor& x) { return var(x.to(Float64), {dim}); }},
            1e-10);
      }
    }
  }
}

TEST_CASE("softmax and the norms agree with the CPU on long lines") {
  check_against_cpu(
      uniform_tensor({2, 6, 37, 301}, Float32, -3, 5),
      {[](const Tensor& x) { return softmax(x, -1); }, [](const Tensor& x) { return log_softmax(x, 2); },
       [](const Tensor& x) { return log_softmax(view(x, {-1, 3}), 0); },
       [](const Tensor& x) { return layer_norm(x, {37, 301}, select(select(x, 0, 0), 0, 1)); },
       [](const Tensor& x) { return std::get<0>(native_group_norm(x, {}, {}, 2, 6, 37L * 301, 3, 1e-5)); },
       [](const Tensor& x) {
         return batch_norm(x.contiguous(MemoryFormat::ChannelsLast), {}, {}, {}, {}, true, 0.1, 1e-5, false);
       }},
      1e-5);
}

TEST_CASE("scans, sorts and indexing agree with the CPU to the last bit") {
  const auto rows = [](const Tensor& x) { return remainder(x.to(Int64), 150); };
  for (const ScalarType dtype : {Float32, Int64}) {
    check_against_cpu(sample({150, 203}, dtype),
                      {[](const Tensor& x) { return cumsum(x, 0); },
                       [](const Tensor& x) { return std::get<1>(sort(x, 0, true)); },
                       [](const Tensor& x) { return std::get<1>(topk(x, 7)); },
                       [](const Tensor& x) { return nonzero(gt(x, 50)); },
                       [=](const Tensor& x) { return embedding(x, slice(rows(x), 1, 0, 3)); },
                       [=](const Tensor& x) { return scatter_add(div(x, 3), 0, rows(x), div(x, 7)); },
                       [=](const Tensor& x) { return index_put(x, {select(rows(x), 1, 0)}, x); }});
  }
}

TEST_CASE("a seed gives the uniform numbers and the integers that it does on the CPU") {
  check_against_cpu(empty({5003}),
                    {[](const Tensor& x) { return x.clone().uniform_(-2, 3, Generator(1)); },
                     [](const Tensor& x) { return x.clone().random_(0, 1000, Generator(2)); }});
}

}  // namespace
}  // namespace opyard
