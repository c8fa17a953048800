// The toolkit, as a plugin uses it: with no built-in operator.

#include <algorithm>
#include <random>
#include <set>

#include <opyard/kernel.h>

#include "harness/catch.h"
#include "harness/tensors.h"

namespace opyard {
namespace {

using enum ScalarType;
using std::int64_t;

/// The message of the ArgumentError that `body` throws as the kernel of demo::f.
template <class Body>
std::string refusal_of(const Body& body) {
  Library library("demo");
  library.def("f() -> ()", [&] { body(); });
  return message_of<ArgumentError>([] { call("demo::f", {}); });
}

TEST_CASE("a check names the running operator, and formats what kernels deal in") {
  const Tensor x = counting({2, 3});
  CHECK(refusal_of([&] {
          OPYARD_CHECK(x.dim() == 1, "{} {} {} {} {} {:.1f} {} {} {{}}", x.sizes(), x.dtype(), x.device(),
                       Scalar(true), std::string("{text}"), 0.25F, ~std::uint64_t{0}, Dims(2, 7));
        }) == "demo::f: [2, 3] float32 cpu true {text} 0.2 18446744073709551615 [7, 7] {}");
  CHECK(message_of<ArgumentError>([] { OPYARD_FAIL("outside any call"); }) == "outside any call");
  int evaluated = 0;
  OPYARD_CHECK(x.dim() == 2, "{}", ++evaluated);
  CHECK(evaluated == 0);
  check_mentions(refusal_of([&] { checked_dims("dim", {1, -1}, 2); }), {"demo::f: 'dim'", "twice"});
  check_mentions(refusal_of([&] { broadcast_shape("x", x, "y", counting({2})); }),
                 {"'x'", "[2, 3]", "'y'", "[2]"});
  CHECK(broadcast_shape("x", x, "y", counting({4, 1, 1})) == IntList{4, 2, 3});
}

TEST_CASE("a switch over some dtypes refuses the others by name") {
  const auto size_of = [](ScalarType dtype) {
    constexpr DtypeSet wide = Float32 | Float64;
    return visit_dtype<wide>(dtype, []<std::floating_point T>() { return sizeof(T); });
  };
  CHECK(size_of(Float64) == 8);
  check_mentions(refusal_of([&] { size_of(Complex64); }), {"demo::f", "float32 or float64", "complex64"});
}

TEST_CASE("promotion covers every dtype that PyTorch promotes") {
  CHECK(promote(UInt8, Int8) == Int16);
  CHECK(promote(Complex64, Float64) == Complex128);
  CHECK(promote(Int64, Complex64) == Complex64);
  CHECK(promote(UInt32, Float16) == Float16);
  CHECK(promote_weakly(Float32, Complex128) == Complex64);
  CHECK_ERROR(ArgumentError, promote(UInt32, Int64), "uint32", "int64");
  CHECK_ERROR(ArgumentError, promote(Float8E5M2, Float32), "float8_e5m2");
  CHECK_FALSE(can_cast(Complex64, Float64));
}

TEST_CASE("an accessor follows the strides") {
  const Tensor transposed = make_view(counting({2, 3}), {3, 2}, {1, 3}, 0);
  const Accessor<float, 2> a(transposed);
  CHECK(a(2, 1) == 5);
  CHECK(a[1].size(0) == 2);
  a[1][1] = -1;
  CHECK(transposed.data<float>()[4] == -1);
  CHECK_ERROR(ArgumentError, (Accessor<const double, 2>(transposed, "x")), "'x'", "float64", "float32");
  CHECK_ERROR(ArgumentError, (Accessor<float, 1>(transposed, "x")), "'x'", "[3, 2]");
}

TEST_CASE("the overlap test agrees with listing every byte") {
  const Tensor memory = make_tensor({512}, UInt8);
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto draw = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  const auto view = [&](std::set<int64_t>& bytes) {
    const int64_t item = int64_t{1} << draw(3);
    const int64_t sizes[] = {1 + draw(4), 1 + draw(4)};
    const int64_t strides[] = {draw(12), draw(6)};
    const int64_t start = draw(16) * item;
    for (int64_t i = 0; i < sizes[0] * sizes[1] * item; ++i)
      bytes.insert(start + (i / item / sizes[1] * strides[0] + i / item % sizes[1] * strides[1]) * item +
                   i % item);
    return from_blob(memory.data<std::uint8_t>() + start, sizes,
                     {.dtype = item == 1   ? Int8
                               : item == 2 ? Int16
                                           : Int32,
                      .strides = IntList(strides)});
  };
  int overlapping = 0;
  for (int round = 0; round < 3000; ++round) {
    std::set<int64_t> first;
    std::set<int64_t> second;
    const Tensor a = view(first);
    const Tensor b = view(second);
    const bool expected = std::ranges::any_of(first, [&](int64_t byte) { return second.contains(byte); });
    overlapping += expected ? 1 : 0;
    CAPTURE(round);
    REQUIRE(may_overlap(a, b) == expected);
  }
  CHECK((overlapping > 500 && overlapping < 2500));
}

TEST_CASE("a check in a part of a loop names the operator") {
  set_num_threads(3);
  CHECK(refusal_of([] {
          parallel_for(0, 3, 1, [](int64_t from, int64_t) { OPYARD_CHECK(from < 2, "last"); });
        }) == "demo::f: last");
}

TEST_CASE("map_elements broadcasts, follows strides, and refuses an overlap") {
  const int64_t n = GENERATE(3, 300);
  const Tensor x = make_view(counting({n, n}), {n, n}, {1, n}, 0);
  const Tensor row = counting({n});
  const Tensor out = make_tensor({n, n});
  map_elements<float, float, float>(out, {x, row}, [](float a, float b) { return a - b; });
  map_elements<float, float>(out, {out}, [](float a) { return 2 * a; });
  std::vector<float> expected(n * n);
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) expected[i * n + j] = static_cast<float>(2 * (i + j * (n - 1)));
  }
  CHECK(floats(out) == expected);

  const auto copy = [&](const Tensor& from) {
    map_elements<float, float>(out, {from}, [](float a) { return a; });
  };
  CHECK_ERROR(ArgumentError, copy(make_view(out, {n}, {1}, 0)), "overlaps");
  CHECK_ERROR(ArgumentError, copy(counting({n + 1})), "broadcast");
  CHECK_ERROR(ArgumentError, copy(make_tensor({n}, Int32)), "int32");
  CHECK_ERROR(ArgumentError, copy(on_meta({n})), "CPU");
  CHECK(floats(out) == expected);
}

}  // namespace
}  // namespace opyard
