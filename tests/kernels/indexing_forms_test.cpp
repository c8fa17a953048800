// What the in-place and out= forms of indexing, joins, fills and random numbers write, and what they cost.

#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/form_checks.h"

namespace opyard {
namespace {

using enum ScalarType;

Tensor positions(const Shape& shape, double lowest, double highest, ScalarType dtype, Arrangement arrangement,
                 unsigned seed = 1) {
  return arranged(shape, dtype, arrangement).copy_(uniform_tensor(shape, dtype, lowest, highest, seed));
}

TEST_CASE("indexing allocates nothing, on any strides") {
  const std::int64_t size = GENERATE(3, 300);
  const ScalarType index_dtype = GENERATE(Int64, Int32);
  const auto last = static_cast<double>(size - 1);
  for (const Arrangement arrangement : all_arrangements) {
    CAPTURE(size, index_dtype, arrangement);
    const Tensor x = sample({size, size}, Float32, arrangement);
    const Tensor src = sample({size, size}, Float32, arrangement, 2);
    const Tensor index = positions({size, size}, 0, last, index_dtype, arrangement);
    const Tensor rows = index[0];
    const Tensor ends = positions({size}, -last, last, index_dtype, arrangement);
    const Tensor mask = x > 0;
    const Tensor one = tensor_of({7}, {}, Int8);
    const std::vector<std::optional<Tensor>> list = {std::nullopt, ends};
    // The functional forms see plain tensors, and so take other paths.
    const Tensor plain = index.to(Int64).contiguous();
    const Tensor wrapped = remainder(ends, size).to(Int64);

    check_out(gather(x, 0, plain), [&](const Tensor& out) { gather_out(out, x, 0, index); });
    check_out(index_select(x, 1, plain[0]), [&](const Tensor& out) { index_select_out(out, x, 1, rows); });
    check_out(embedding(x, plain[0]), [&](const Tensor& out) { embedding_out(out, x, rows); });
    check_out(x.index({{}, wrapped}), [&](const Tensor& out) { index_out(out, x, list); });
    check_out(x.index_put({wrapped}, src), [&](const Tensor& out) { out.copy_(x).index_put_({ends}, src); });
    check_out(x.index_put({plain, wrapped}, src, true),
              [&](const Tensor& out) { index_put_out(out, x, {index, ends}, src, true); });
    check_out(x.masked_fill(mask, 7), [&](const Tensor& out) { out.copy_(x).index_put_({mask}, one); });
    check_out(x.scatter(1, plain, src), [&](const Tensor& out) { out.copy_(x).scatter_(1, index, src); });
    check_out(x.scatter(0, plain, 5), [&](const Tensor& out) { out.copy_(x).scatter_(0, index, 5); });
    check_out(x.scatter_add(0, plain, src),
              [&](const Tensor& out) { out.copy_(x).scatter_add_(0, index, src); });
    check_out(x.scatter_reduce(1, plain, src, "amax", false),
              [&](const Tensor& out) { out.copy_(x).scatter_reduce_(1, index, src, "amax", false); });
    check_out(x.scatter_reduce(0, plain, src, "mean"),
              [&](const Tensor& out) { out.copy_(x).scatter_reduce_(0, index, src, "mean"); });
    const Tensor halves = src.to(BFloat16);
    check_out(halves.to(Float32).scatter_add(1, plain, src).to(BFloat16),
              [&](const Tensor& out) { scatter_add_out(out, halves, 1, index, halves); });
    check_out(x.masked_scatter(mask, src.contiguous()),
              [&](const Tensor& out) { out.copy_(x).masked_scatter_(mask, src); });
  }
}

TEST_CASE("values that meet do so in row-major order, whatever the positions are stored as") {
  const Shape shape = {3, 70, 50};
  const Tensor values = uniform_tensor(shape, Float32, -1, 1);
  const Numbers terms = elements(values);
  for (const ScalarType dtype : {Int64, Int32}) {
    for (const Arrangement arrangement : all_arrangements) {
      CAPTURE(dtype, arrangement);
      const Tensor rows = positions(shape, 0, 4, dtype, arrangement);
      const Tensor columns = positions({70, 1}, -3, 2, dtype, arrangement, 2);
      const Numbers down = elements(rows);
      const Numbers across = elements(columns, shape);
      Numbers last(5);
      Numbers sums(15);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        last[static_cast<std::size_t>(down[i])] = terms[i];
        double& sum = sums[static_cast<std::size_t>(down[i] * 3 + across[i] + (across[i] < 0 ? 3 : 0))];
        sum = stored_as(Float32, sum + terms[i]);
      }
      check_elements(zeros({5}).index_put_({rows}, values), last);
      check_elements(zeros({5, 3}).index_put_({rows, columns}, values, true), sums);
    }
  }
}

TEST_CASE("writing in place touches only what is picked") {
  // Every other element is a NaN whose bits would not survive a way through float32.
  const Tensor bits = full({64, 8}, 0x7C01, {.dtype = Int16});
  const Tensor cache = bits.view(Float16);
  const Tensor row = ones({1, 8}, {.dtype = Float16});
  const Tensor third = full({1, 8}, 3);
  const Tensor position = tensor_of({3}, {1}, Int64);
  CHECK(allocations_in([&] { cache.index_put_({position}, row).scatter_add_(0, third, row); }) == 0);
  cache.scatter_reduce_(0, third.expand({2, 8}).slice(1, 0, 2), row.expand({2, 8}) * 5, "mean");
  check_elements(cache[3], {4, 4, 2, 2, 2, 2, 2, 2});
  CHECK((bits == 0x7C01).sum().item<std::int64_t>() == 63 * 8);
}

TEST_CASE("a refused indexing call writes neither self nor out") {
  const Tensor start = sample({300, 300}, Int32);
  const Tensor index = zeros({300, 300}, {.dtype = Int32});
  index[{-1, -1}].fill_(300);
  const Tensor source = start.clone();
  const Tensor x = -start;
  CHECK_ERROR(ArgumentError, x.scatter_add_(0, index, source), "aten::scatter_add_", "holds 300");
  CHECK_ERROR(ArgumentError, x.index_put_({index[0], index}, source), "aten::index_put_", "dimension 1");
  CHECK_ERROR(ArgumentError, scatter_out(x, source, 1, index, 4), "holds 300");
  CHECK_ERROR(ArgumentError, gather_out(x, source, 1, index), "holds 300");
  CHECK_ERROR(ArgumentError, masked_scatter_out(x, source, index == 0, source[0]), "has only 300");
  check_elements(x, elements(-start));
}

TEST_CASE("values and positions may be the tensor that is written") {
  const Tensor x = tensor_of({2, 0, 1}, {3}, Int64);
  check_elements(x.scatter_(0, x, x), {0, 1, 2});
  check_elements(x.index_put_({x.flip({0})}, x), {2, 1, 0});
  check_elements(gather_out(x, x, 0, x), {0, 1, 2});
  check_elements(cat_out(x, {x.slice(0, 1), x.slice(0, 0, 1)}), {1, 2, 0});
}

TEST_CASE("joins, triangles, fills and draws allocate nothing, on any strides") {
  const Shape shape = GENERATE(Shape{2, 3, 5}, Shape{2, 190, 201});
  for (const Arrangement arrangement : all_arrangements) {
    CAPTURE(shape, arrangement);
    const Tensor x = sample(shape, Float32, arrangement);
    const Tensor y = sample(shape, Int16, arrangement, 2);
    const Tensor parts[] = {x, y, x};
    const TensorList list{std::span(parts)};
    const Tensor diagonals = arange(shape[2]) - arange(shape[1]).unsqueeze(1);
    check_out(cat({x.contiguous(), y.contiguous(), x}, 1), [&](const Tensor& out) { cat_out(out, list, 1); });
    check_out(cat({x.unsqueeze(3), y.unsqueeze(3), x.unsqueeze(3)}, 3),
              [&](const Tensor& out) { stack_out(out, list, 3); });
    check_out(x.masked_fill(diagonals > 1, 0), [&](const Tensor& out) { out.copy_(x).tril_(1); });
    check_out(x.masked_fill(diagonals < -2, 0), [&](const Tensor& out) { triu_out(out, x, -2); });
    check_out(y.to(Float64), [&](const Tensor& out) { out.copy_(y); });
    check_out(full(shape, 2.5), [&](const Tensor& out) { out.fill_(2.5); });
    check_out(zeros(shape), [&](const Tensor& out) { out.zero_(); });
  }
  // Each call of `write` needs a generator of its own, and making one allocates.
  const auto check_draw = [&](const auto& draw) {
    const Tensor expected = draw(opyard::empty(IntList(shape)), Generator(1));
    std::vector<Generator> generators;
    while (generators.size() < 16) generators.emplace_back(1);
    std::size_t next = 0;
    check_out(expected, [&](const Tensor& out) { draw(out, generators.at(next++)); });
  };
  check_draw([](const Tensor& out, const Generator& generator) { return out.normal_(0, 1, generator); });
  check_draw([](const Tensor& out, const Generator& generator) { return bernoulli_(out, 0.3, generator); });
}

}  // namespace
}  // namespace opyard
