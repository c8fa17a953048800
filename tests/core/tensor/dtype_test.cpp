#include <cmath>
#include <complex>

#include <opyard/tensor/dlpack.h>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

TEST_CASE("each row of the dtype table is found by its name, its type and its DLPack code") {
  for (const DtypeInfo& row : dtype_table) {
    INFO(row.name);
    CHECK(parse_scalar_type(row.name) == row.dtype);
    CHECK(&dtype_info(row.dtype) == &dtype_info(parse_scalar_type(to_string(row.dtype))));
    CHECK(visit_dtype<dtypes::all>(row.dtype, []<class T>() { return dtype_of<T>; }) == row.dtype);
    CHECK(visit_dtype<dtypes::all>(row.dtype, []<class T>() { return alignof(T); }) == row.size);

    DLManagedTensor* const managed = to_dlpack(make_tensor({3}, row.dtype));
    DLManagedTensor foreign{managed->dl_tensor, nullptr, nullptr};
    CHECK(from_dlpack(&foreign).dtype() == row.dtype);
    managed->deleter(managed);
  }
  CHECK_ERROR(ArgumentError, dtype_info(static_cast<ScalarType>(8)), "code 8");
  CHECK_ERROR(ArgumentError, dtype_info(static_cast<ScalarType>(200)), "code 200");
}

TEST_CASE("a switch over some dtypes refuses the others by name") {
  CHECK_ERROR(ArgumentError, visit_dtype(ScalarType::UInt16, []<class T>() {}), "uint16");
  CHECK_ERROR(ArgumentError, visit_dtype<dtypes::complex>(ScalarType::Float32, []<class T>() {}),
              "complex64 or complex128", "float32");
}

namespace {

/// Each finite number is kept, and what lies between two goes to the nearer, or from the middle to the even
/// one.
template <class T>
void check_rounding(unsigned largest) {
  const auto value = [](unsigned bits) -> float { return std::bit_cast<T>(static_cast<std::uint8_t>(bits)); };
  const auto bits_of = [](float number) -> unsigned { return std::bit_cast<std::uint8_t>(T(number)); };
  for (unsigned bits = 0; bits < largest; ++bits) {
    const float middle = (value(bits) + value(bits + 1)) / 2;
    CHECK(bits_of(value(bits)) == bits);
    CHECK(bits_of(-value(bits)) == bits + 0x80);
    CHECK(bits_of(std::nextafter(middle, 0.0F)) == bits);
    CHECK(bits_of(middle) == bits + (bits % 2));
    CHECK(bits_of(std::nextafter(middle, HUGE_VALF)) == bits + 1);
  }
  CHECK(std::isnan(static_cast<float>(T(std::nanf("")))));
}

}  // namespace

TEST_CASE("float8 rounds to nearest even") {
  check_rounding<Float8E4M3FN>(0x7E);
  check_rounding<Float8E5M2>(0x7B);
  CHECK(static_cast<float>(Float8E4M3FN(1e9F)) == 448);
  CHECK(static_cast<float>(Float8E4M3FN(0x1p-9F)) == 0x1p-9F);
  CHECK(static_cast<float>(Float8E5M2(57344.0F)) == 57344);
  CHECK(static_cast<float>(Float8E5M2(1e9F)) == HUGE_VALF);
}

TEST_CASE("a view in another dtype shares bytes, and stays within them") {
  const Tensor floats = counting({5});
  const Tensor pairs = make_view_as(floats, ScalarType::Complex64, {1}, {1}, 1);
  CHECK(*pairs.data<std::complex<float>>() == std::complex<float>(2, 3));
  CHECK(pairs.shares_storage_with(floats));
  CHECK(pairs.base().is_same(floats));
  CHECK_FALSE(make_view_as(floats, ScalarType::Int32, {1}, {1}, 0).base().defined());
  CHECK(make_view_as(floats, ScalarType::UInt8, {20}, {1}, 0).raw_data() == floats.raw_data());
  CHECK_ERROR(ArgumentError, make_view_as(floats, ScalarType::Complex64, {3}, {1}, 0), "24 bytes", "has 20");

  const Tensor odd = from_blob(floats.data<float>() + 1, {4});
  CHECK_ERROR(ArgumentError, make_view_as(odd, ScalarType::Float64, {2}, {1}, 0), "not aligned", "float64");
}
