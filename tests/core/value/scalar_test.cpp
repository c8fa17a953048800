#include <bit>
#include <cmath>
#include <complex>

#include <opyard/library.h>
#include <opyard/value/leaves.h>

#include "harness/catch.h"

using namespace opyard;
using Pair = std::complex<double>;

TEST_CASE("a complex Scalar keeps every bit of both parts") {
  for (const double part : {0.0, -0.0, 0.1, 5e-324, -1.7e308, HUGE_VAL}) {
    const Scalar number = Pair(-part, part);
    CHECK((number.is_complex() && !number.is_float() && !number.is_int() && !number.is_bool()));
    const Complex<double> back = Value(number).to<Scalar>().to_complex();
    CHECK(std::bit_cast<std::uint64_t>(back.real()) == std::bit_cast<std::uint64_t>(-part));
    CHECK(std::bit_cast<std::uint64_t>(back.imag()) == std::bit_cast<std::uint64_t>(part));
  }
}

TEST_CASE("no NaN as an imaginary part makes a Scalar real") {
  for (std::uint64_t low = 0; low < 64; ++low) {
    const Scalar number = Pair(1, std::bit_cast<double>(~low));
    CHECK((number.is_complex() && !number.is_float() && !number.is_int() && !number.is_bool()));
    CHECK(std::isnan(number.to_complex().imag()));
  }
}

TEST_CASE("an imaginary part is never dropped silently") {
  CHECK_ERROR(ArgumentError, Scalar(Pair(1, 2)).to_double(), "1+2j", "real");
  CHECK_ERROR(ArgumentError, Scalar(Pair(1, -2)).to_int(), "1-2j", "integer");
  CHECK_ERROR(ArgumentError, Scalar(Pair(1, 2)).to_uint(), "1+2j", "uint64");
  CHECK_ERROR(ArgumentError, Scalar(Pair(1.5, 0)).to_int(), "1.5+0j");
  CHECK_ERROR(ArgumentError, Value(Pair(1, 0)).to<double>(), "expected float, got complex 1+0j");
  CHECK(Scalar(Pair(1.5, 0)).to_double() == 1.5);
  CHECK(Scalar(Pair(-3, 0)).to_int() == -3);
  CHECK(Scalar(Pair(0, 2)).to_bool());
  CHECK_FALSE(Scalar(Pair(-0.0, 0)).to_bool());
}

TEST_CASE("a Scalar holds any uint64, and never wraps it") {
  const Scalar largest = UINT64_MAX;
  CHECK((largest.is_int() && largest.exceeds_int64()));
  CHECK(Value(largest).to<Scalar>().to_uint() == UINT64_MAX);
  CHECK(largest.to_double() == 0x1p64);
  CHECK_FALSE(largest == Scalar(-1));
  CHECK(Scalar(std::uint64_t{7}) == Scalar(7));
  CHECK_ERROR(ArgumentError, largest.to_int(), "18446744073709551615 does not fit");
  CHECK_ERROR(ArgumentError, ValueView(largest).to<std::int64_t>(), "18446744073709551615");
  CHECK_ERROR(ArgumentError, Scalar(-1).to_uint(), "uint64 cannot hold -1");
  CHECK_ERROR(ArgumentError, Scalar(0x1p64).to_uint(), "uint64 cannot hold");
}

TEST_CASE("a value owns its complex number, which is a leaf") {
  Scalar number = Pair(1, 2);
  const Value list = std::vector<Scalar>{number, UINT64_MAX};
  const Value owned = ValueView(number);
  number = 0;
  CHECK(owned == Value(std::complex<float>(1, 2)));
  CHECK_FALSE(owned == Value(Pair(1, 3)));
  CHECK(owned.items().empty());
  CHECK(map_leaves(list, [](const ValueView& leaf) { return Value(leaf); }).to_string() ==
        "[1+2j, 18446744073709551615]");
}

TEST_CASE("complex and uint64 Scalars cross every kind of call") {
  Library lib("t");
  lib.def("same(Scalar x) -> Scalar", [](Scalar x) { return x; });
  lib.def("real(float x) -> float", [](double x) { return x; });
  const auto typed = find_operator("t::same").typed<Scalar(Scalar)>();
  for (const Scalar number : {Scalar(Pair(0.1, -0.3)), Scalar(UINT64_MAX)}) {
    CHECK(typed(number) == number);
    CHECK(call("t::same", {number}).to<Scalar>() == number);
  }
  CHECK(call("t::real", {UINT64_MAX}).to<double>() == 0x1p64);
  CHECK_ERROR(ArgumentError, call("t::real", {Pair(1, 2)}), "'x'", "complex 1+2j");
}
