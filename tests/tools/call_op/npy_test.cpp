#include <opyard/base/error.h>
#include <opyard/tensor/memory.h>

#include "harness/catch.h"
#include "support/npy.h"

namespace opyard::tools {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size() % 256);
  length[1] = static_cast<char>(header.size() / 256);
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string header(const std::string& descr, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }  \n";
}

TEST_CASE("every version and both byte orders are read") {
  for (const char version : {1, 2, 3}) {
    const Tensor little = decode_npy(npy(header("'<i2'", "(2,)"), "\x01\x02\xFF\xFF", version));
    const Tensor big = decode_npy(npy(header("'>i2'", "(2,)"), "\x01\x02\xFF\xFF", version));
    CHECK(little.data<std::int16_t>()[0] == 0x0201);
    CHECK(big.data<std::int16_t>()[0] == 0x0102);
    CHECK(big.data<std::int16_t>()[1] == -1);
  }
  CHECK(*decode_npy(npy(header("'>f4'", "()"), "\x3F\xC0\0\0"s)).data<float>() == 1.5F);
}

TEST_CASE("the parts of a complex number are swapped one by one") {
  const Tensor big = decode_npy(npy(header("'>c8'", "()"), "\x3F\xC0\0\0\xC0\0\0\0"s));
  CHECK(*big.data<Complex<float>>() == Complex<float>(1.5F, -2));
}

TEST_CASE("every dtype that NumPy has is written and read") {
  for (const DtypeInfo& row : dtype_table) {
    if (row.npy_name.empty()) continue;
    const std::string data(2 * std::size_t{row.size}, '\1');
    const Tensor read = decode_npy(npy(header("'<" + std::string(row.npy_name) + "'", "(2,)"), data));
    CHECK(decode_npy(encode_npy(read)).dtype() == row.dtype);
    CHECK(encode_npy(read).ends_with('\n' + data));
  }
}

TEST_CASE("Fortran order becomes strides, and is written in row-major order") {
  const Tensor tensor = decode_npy(npy(header("'|u1'", "(2, 3)", "True"), "adbecf"));
  CHECK(to_string(tensor.strides()) == "[1, 2]");
  CHECK(encode_npy(tensor).ends_with("\nabcdef"));
}

TEST_CASE("headers from other writers are read") {
  CHECK(decode_npy(npy(R"({"shape":(3L,0L),"fortran_order":True,"descr":"=f8"})", "")).size(0) == 3);
  CHECK(*decode_npy(npy(header("'|b1'", "(1,)"), "\x07")).data<bool>() == true);
}

TEST_CASE("a file is written as NumPy writes it") {
  float values[] = {1.5F};
  const std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }";
  const std::string padding(128 - 10 - text.size() - 1, ' ');
  CHECK(encode_npy(from_blob(values, {1})) == npy(text + padding + '\n', "\0\0\xC0\x3F"s));
  CHECK(decode_npy(encode_npy(from_blob(values, {}))).dim() == 0);
  CHECK_ERROR(Error, encode_npy(make_tensor({1}, ScalarType::BFloat16)), "bfloat16");
  CHECK_ERROR(Error, encode_npy(make_tensor({1}, ScalarType::Int8, DeviceType::Meta)), "no data");
}

TEST_CASE("a file that is cut short anywhere is refused") {
  const std::string file = npy(header("'<i4'", "(2,)"), "12345678");
  for (std::size_t size = 0; size < file.size(); ++size) {
    CHECK_ERROR(Error, decode_npy(file.substr(0, size)), size < 6 ? "not a .npy file" : "cut short");
  }
}

TEST_CASE("what cannot be read is refused with its cause") {
  std::string deep = "(";
  for (int i = 0; i < 65; ++i) deep += "1,";
  CHECK_ERROR(Error, decode_npy("PK\x03\x04"), "numpy.savez");
  CHECK_ERROR(Error, decode_npy(npy(header("'<f4'", "()"), "1234", 4)), "version 4");
  CHECK_ERROR(Error, decode_npy(npy(header("'<M8'", "()"), "12345678")), "'<M8'", "astype");
  CHECK_ERROR(Error, decode_npy(npy(header("[('x', '<f4')]", "()"), "1234")), "named fields");
  CHECK_ERROR(Error, decode_npy(npy(header("'<f4'", "(-1,)"), "")), "damaged", "a size");
  CHECK_ERROR(Error, decode_npy(npy(header("'<f4'", "()", "1"), "")), "True or False");
  CHECK_ERROR(Error, decode_npy(npy("{'descr': '<f4'}", "")), "fortran_order and shape");
  CHECK_ERROR(Error, decode_npy(npy(header("'|u1'", deep + ")"), "1")), "limit of 64");
  CHECK_ERROR(Error, decode_npy(npy(header("'<f4'", "(1000000, 1000000)"), "")), "4000000000000 bytes");
  CHECK_ERROR(Error, decode_npy(npy(header("'<f4'", "(4294967296, 4294967296)"), "")), "overflow");
}

}  // namespace
}  // namespace opyard::tools
