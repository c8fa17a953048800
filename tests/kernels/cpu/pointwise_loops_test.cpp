// Element-wise loops and copies, in the layouts and at the sizes that reach each way of moving elements.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>

#include <opyard/kernel/element.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard::pointwise_loops_test {
namespace {

using enum ScalarType;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Random bits, so a float may be of any size, or NaN.
Tensor random_bits(std::int64_t count, ScalarType dtype, unsigned seed) {
  std::mt19937 bits(seed);
  Tensor result = make_tensor({count}, dtype);
  auto* const bytes = static_cast<std::uint8_t*>(result.raw_data());
  for (std::size_t i = 0; i < count * element_size(dtype); ++i) bytes[i] = bits();
  return result;
}

bool are_same_numbers(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && std::ranges::equal(elements(a), elements(b), [](double x, double y) {
           return (x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y));
         });
}

/// A shape, with the strides of a target and of a source.
struct Layouts {
  Shape sizes;
  Shape to;
  Shape from;

  std::int64_t extent(const Shape& strides) const {
    std::int64_t last = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) last += (sizes[i] - 1) * strides[i];
    return last + 1;
  }
};

std::vector<Layouts> many_layouts() {
  std::vector<Layouts> all = {
      {{2100}, {1}, {2}},
      {{2100}, {3}, {1}},
      {{2100}, {1}, {0}},
      {{3, 700}, {700, 1}, {1, 3}},
      {{70, 75}, {75, 1}, {1, 70}},
      {{600, 2, 2}, {4, 2, 1}, {4, 1, 2}},
      {{300, 3, 3}, {9, 3, 1}, {3, 0, 1}},
      {{2, 23, 49}, {1127, 49, 1}, {0, 1, 0}},
      {{5, 3, 4, 70}, {840, 280, 70, 1}, {1, 5, 15, 60}},
      {{3, 2, 3, 2, 3, 2}, {72, 36, 12, 6, 2, 1}, {1, 3, 6, 18, 36, 108}},
  };
  for (const std::int64_t n : {2, 3, 5, 8, 17, 64, 131}) {
    const std::int64_t rows = 2200 / n;
    for (const Shape& from : {Shape{0, 1}, Shape{1, 0}, Shape{n + 1, 1}, Shape{1, rows}})
      all.push_back({{rows, n}, {n, 1}, from});
    all.push_back({{rows, n}, {n + 2, 1}, {n, 1}});
  }
  return all;
}

/// Calls `visit(to, from)` with the offsets of each element.
template <class Visit>
void for_each_offset(const Layouts& layouts, const Visit& visit) {
  const auto offset = [](const Shape& index, const Shape& strides) {
    return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
  };
  for_each_index(layouts.sizes,
                 [&](const Shape& index) { visit(offset(index, layouts.to), offset(index, layouts.from)); });
}

TEST_CASE("a copy moves each element of any layout, and leaves the gaps alone") {
  for (const Layouts& layouts : many_layouts()) {
    for (const ScalarType dtype : {UInt8, Int16, Int32, Int64, Complex128}) {
      CAPTURE(layouts.sizes, layouts.to, layouts.from, dtype);
      const std::size_t size = element_size(dtype);
      const Tensor source = random_bits(layouts.extent(layouts.from), dtype, 1);
      const Tensor before = random_bits(layouts.extent(layouts.to), dtype, 2);
      const Tensor expected = before.clone();
      for_each_offset(layouts, [&](std::int64_t to, std::int64_t from) {
        std::memcpy(static_cast<std::byte*>(expected.raw_data()) + to * size,
                    static_cast<std::byte*>(source.raw_data()) + from * size, size);
      });
      on_every_target([&] {
        const Tensor target = before.clone();
        target.as_strided(layouts.sizes, layouts.to).copy_(source.as_strided(layouts.sizes, layouts.from));
        CHECK(std::memcmp(target.raw_data(), expected.raw_data(), target.numel() * size) == 0);
      });
    }
  }
}

TEST_CASE("a sum in place reaches each element of any layout, and leaves the gaps alone") {
  constexpr ScalarType pairs[][2] = {
      {Int8, Int8}, {Float32, Float32}, {BFloat16, BFloat16}, {Float16, Int32}, {Float64, BFloat16}};
  for (const Layouts& layouts : many_layouts()) {
    for (const auto& dtypes : pairs) {
      CAPTURE(layouts.sizes, layouts.to, layouts.from, dtypes[0], dtypes[1]);
      const Tensor source = sample({layouts.extent(layouts.from)}, dtypes[1]).contiguous().clone();
      const Tensor before = sample({layouts.extent(layouts.to)}, dtypes[0], {}, 2).clone();
      const Numbers terms = elements(source);
      Numbers sums = elements(before);
      for_each_offset(layouts, [&](std::int64_t to, std::int64_t from) { sums[to] += terms[from]; });
      const Tensor expected = tensor_of(sums, {before.numel()}, dtypes[0]);
      on_every_target([&] {
        const Tensor target = before.clone();
        target.as_strided(layouts.sizes, layouts.to).add_(source.as_strided(layouts.sizes, layouts.from));
        CHECK(std::memcmp(target.raw_data(), expected.raw_data(), target.numel() * element_size(dtypes[0])) ==
              0);
      });
    }
  }
}

TEST_CASE("short rows and long ones are flipped") {
  for (const ScalarType dtype : {Int8, Int16, Float32, Float64}) {
    for (const std::int64_t columns : {1, 2, 3, 7, 16, 67}) {
      const std::int64_t rows = 75;
      const Tensor x = sample({rows, columns}, dtype);
      const Numbers numbers = elements(x);
      for (const Shape& dims : {Shape{0}, Shape{1}, Shape{0, 1}}) {
        CAPTURE(dtype, columns, dims);
        Numbers expected;
        for_each_index({rows, columns}, [&](Shape index) {
          for (const std::int64_t dim : dims) index[dim] = x.size(dim) - 1 - index[dim];
          expected.push_back(numbers[position_of(index, {rows, columns})]);
        });
        on_every_target([&] { check_elements(flip(x, dims), expected); });
      }
    }
  }
}

TEST_CASE("a large tensor is padded on every side") {
  const Tensor images = sample({2, 8, 18, 130}, Float32);
  for (const Tensor& x : {images, channels_last(images)}) {
    const Tensor expected = full({2, 8, 20, 133}, 7.0);
    expected.slice(2, 3).slice(3, 1, 131).copy_(x.slice(2, 0, 17));
    CHECK(equal(constant_pad_nd(x, {1, 2, 3, -1}, 7), expected));
  }
}

TEST_CASE("vectors are cast as single elements are") {
  std::vector<ScalarType> dtypes(std::begin(all_dtypes), std::end(all_dtypes));
  dtypes.insert(dtypes.end(), {Complex64, Complex128});
  for (const ScalarType from : dtypes) {
    // The first blocks have only small numbers, and the others have any.
    const Tensor source =
        cat({uniform_tensor({130}, Float64, -300, 300).to(from), random_bits(171, from, 3)});
    for (const ScalarType to : dtypes) {
      CAPTURE(from, to);
      const Tensor expected = make_tensor(source.sizes(), to);
      for (std::int64_t first = 0; first < source.numel(); first += 7)
        expected[Slice{first, first + 7}].copy_(source[Slice{first, first + 7}]);
      on_every_target([&] { CHECK(are_same_numbers(source.to(to), expected)); });
    }
  }
}

TEST_CASE("a half dtype gives what float32 does, rounded once") {
  using Function = Tensor (*)(const Tensor&, const Tensor&);
  constexpr Function functions[] = {
      [](const Tensor& a, const Tensor& b) { return a + b; },
      [](const Tensor& a, const Tensor& b) { return a / b; },
      [](const Tensor& a, const Tensor& /*b*/) { return a * 1.0039062501; },
      [](const Tensor& a, const Tensor& /*b*/) { return a * std::bit_cast<double>(~std::uint64_t{0} >> 1); },
      [](const Tensor& a, const Tensor& /*b*/) { return silu(a); },
      [](const Tensor& a, const Tensor& /*b*/) { return rsqrt(a); },
      [](const Tensor& a, const Tensor& /*b*/) { return frac(a); },
      [](const Tensor& a, const Tensor& /*b*/) { return clamp(a, -2, 0.5); },
      [](const Tensor& a, const Tensor& b) { return addcmul(a, a, b, 0.3); },
      [](const Tensor& a, const Tensor& b) { return where(a < b, -a, b); },
  };
  on_every_target([&] {
    for (const ScalarType dtype : {Float16, BFloat16}) {
      for (const std::int64_t count : {3, 31, 64, 2077}) {
        const Tensor a = random_bits(count, dtype, 4);
        // Near `a`, so that sums are rounded, and often from a tie.
        const Tensor b = (a.to(Float32) * uniform_tensor({count}, Float32, -2, 2)).to(dtype);
        for (std::size_t i = 0; i < std::size(functions); ++i) {
          CAPTURE(dtype, count, i);
          CHECK(are_same_numbers(functions[i](a, b), functions[i](a.to(Float32), b.to(Float32)).to(dtype)));
        }
      }
    }
  });
}

TEST_CASE("vectors of integers are divided exactly") {
  for (const ScalarType dtype : {UInt8, Int8, Int16, Int32, Int64}) {
    for (const std::int64_t shift : {0, 15}) {
      CAPTURE(dtype, shift);
      const auto drawn = [&](unsigned seed, std::int64_t fewer_bits) {
        return bitwise_right_shift(random_bits(333, dtype, seed), dtype == Int64 ? shift + fewer_bits : 0);
      };
      const Tensor a = drawn(5, 0);
      const Tensor b = bitwise_or(bitwise_right_shift(drawn(6, 9), arange(333).remainder(31).to(dtype)), 1);
      const Tensor wide[] = {a.to(Int64), b.to(Int64)};
      const Tensor expected = make_tensor({333}, Int64);
      for (std::int64_t i = 0; i < 333; ++i)
        expected.data<std::int64_t>()[i] = wide[0].data<std::int64_t>()[i] / wide[1].data<std::int64_t>()[i];
      on_every_target([&] { CHECK(equal(div(a, b, "trunc"), expected.to(dtype))); });
    }
  }
}

TEST_CASE("the rest of a division of floats is exact") {
  for (const ScalarType dtype : {Float32, Float64}) {
    const Tensor b = cat({uniform_tensor({400}, dtype, -3, 3), random_bits(64, dtype, 8)});
    // Near a multiple of `b`, a quotient may be rounded up.
    const Tensor a = cat({b[Slice{0, 200}] * uniform_tensor({200}, Int32, -99999, 99999),
                          uniform_tensor({200}, dtype, -9, 9, 2), random_bits(64, dtype, 9)});
    Numbers expected = elements(a);
    std::ranges::transform(expected, elements(b), expected.begin(),
                           [](double x, double y) { return std::fmod(x, y); });
    on_every_target([&] { CHECK(are_same_numbers(fmod(a, b), tensor_of(expected, {464}, dtype))); });
  }
}

TEST_CASE("complex exponentials agree with the C++ library") {
  using Z = std::complex<double>;
  const std::pair<Tensor (*)(const Tensor&), Z (*)(Z)> cases[] = {
      {exp, [](Z z) { return std::exp(z); }},   {sin, [](Z z) { return std::sin(z); }},
      {cos, [](Z z) { return std::cos(z); }},   {sinh, [](Z z) { return std::sinh(z); }},
      {cosh, [](Z z) { return std::cosh(z); }}, {silu, [](Z z) { return z / (1.0 + std::exp(-z)); }},
  };
  const Tensor z = uniform_tensor({600}, Complex64, -85, 85) * uniform_tensor({600}, Float32, 0, 1, 2);
  const Numbers parts = elements(z);
  for (const auto& [function, reference] : cases) {
    const Numbers results = elements(function(z));
    double worst = 0;
    for (std::size_t i = 0; i < parts.size(); i += 2) {
      const Z expected = reference({parts[i], parts[i + 1]});
      worst = std::max(worst, std::abs(Z(results[i], results[i + 1]) / expected - 1.0));
    }
    CHECK(worst < 1e-6);
  }
}

TEST_CASE("the mathematical functions are within their bounds of error") {
  struct Case {
    Tensor (*function)(const Tensor&);
    long double (*exact)(long double);
    double units = 1;
  };
#ifdef __x86_64__
  constexpr double slack = 0;
#else
  constexpr double slack = 1;  // For the C library's.
#endif
  const Case cases[] = {
      {log, logl},
      {log2, log2l},
      {log10, log10l},
      {log1p, log1pl},
      {expm1, expm1l},
      {sin, sinl},
      {cos, cosl},
      {tan, tanl},
      {sinh, sinhl},
      {cosh, coshl},
      {atan, atanl},
      {atanh, atanhl},
      {erf, erfl, 2},
      {erfc, erfcl, 1.5},
      {[](const Tensor& x) { return pow(x, 1.75); }, [](long double x) { return powl(x, 1.75); }},
  };
  for (const ScalarType dtype : {Float32, Float64}) {
    // The reference needs more digits than the dtype has.
    const int digits = dtype == Float32 ? 24 : 53;
    if (digits >= std::numeric_limits<long double>::digits) continue;
    const Tensor x = cat({tensor_of({0, -0.0, 1, -1, 8, 1000, 88.5, infinity, -infinity}, {9}, dtype),
                          uniform_tensor({500}, dtype, -2, 2), uniform_tensor({300}, dtype, -30, 30),
                          random_bits(200, dtype, 7)});
    const Numbers arguments = elements(x);
    for (std::size_t k = 0; k < std::size(cases); ++k) {
      const Numbers results = elements(cases[k].function(x));
      for (std::size_t i = 0; i < results.size(); ++i) {
        const long double exact = cases[k].exact(arguments[i]);
        const double rounded = stored_as(dtype, static_cast<double>(exact));
        const int exponent = std::max(std::ilogb(rounded), dtype == Float32 ? -126 : -1022);
        const bool is_near =
            std::isfinite(rounded) &&
            fabsl(results[i] - exact) <= ldexpl(cases[k].units + slack, exponent - digits + 1);
        if (is_near || results[i] == rounded || (std::isnan(rounded) && std::isnan(results[i]))) continue;
        CAPTURE(dtype, k, arguments[i]);
        CHECK(results[i] == rounded);
      }
    }
  }
}

}  // namespace
}  // namespace opyard::pointwise_loops_test
