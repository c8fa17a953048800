#include "support/npy.h"

#include <algorithm>
#include <bit>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/tensor/memory.h>

#include "support/npy_header.h"

namespace opyard::tools {
namespace {

using detail::fail;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t header_alignment = 64;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// Removes the next part of the file from `rest`, and returns it.
std::string_view take(std::string_view& rest, std::size_t bytes, std::string_view part) {
  if (rest.size() < bytes) {
    fail<Error>("it is cut short: its {} needs {} bytes, and {} are left", part, bytes, rest.size());
  }
  const std::string_view taken = rest.substr(0, bytes);
  rest.remove_prefix(bytes);
  return taken;
}

std::string_view take_header(std::string_view& rest) {
  if (rest.starts_with("PK")) fail<Error>("it is a zip archive, as from numpy.savez. End its name in .npz.");
  if (!rest.starts_with(magic)) fail<Error>("it is not a .npy file, as numpy.save writes");
  rest.remove_prefix(magic.size());
  const auto version = static_cast<unsigned char>(take(rest, 2, "version")[0]);
  if (version < 1 || version > 3) fail<Error>("it has version {} of the .npy format, not 1, 2 or 3", version);
  const std::string_view digits = take(rest, version == 1 ? 2 : 4, "header's length");
  std::size_t length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    length |= std::size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  }
  return take(rest, length, "header");
}

ScalarType dtype_named(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  std::string names;
  for (const DtypeInfo& type : dtype_table) {
    if (type.npy_name.empty()) continue;
    if (type.npy_name == code) return type.dtype;
    names.append(names.empty() ? "" : ", ").append(type.name);
  }
  fail<Error>("opyard has no dtype for NumPy's '{}'. Convert it with astype to one of {}.",
              descr.substr(0, 20), names);
}

Tensor make_column_major(const std::vector<std::int64_t>& shape, ScalarType dtype) {
  std::vector<std::int64_t> strides;
  std::int64_t stride = 1;
  for (const std::int64_t size : shape) {
    strides.push_back(stride);
    stride *= size;
  }
  return make_strided_tensor(shape, strides, dtype);
}

}  // namespace

Tensor decode_npy(std::string_view file) {
  const NpyHeader header = parse_npy_header(take_header(file));
  const ScalarType dtype = dtype_named(header.descr);
  // A Meta tensor checks the shape for overflow, and has no memory.
  const std::size_t bytes = make_tensor(header.shape, dtype, DeviceType::Meta).storage_bytes();
  const std::string_view data = take(file, bytes, "data");

  Tensor tensor =
      header.fortran_order ? make_column_major(header.shape, dtype) : make_tensor(header.shape, dtype);
  char* const target = static_cast<char*>(tensor.raw_data());
  if (dtype == ScalarType::Bool) {
    // NumPy takes any byte for a bool, and C++ only 0 and 1.
    std::ranges::transform(data, target, [](char byte) { return static_cast<char>(byte != 0); });
    return tensor;
  }
  std::ranges::copy(data, target);
  if (header.descr.starts_with(native_order == '<' ? '>' : '<')) {
    const std::size_t part = element_size(dtype) / (is_complex(dtype) ? 2 : 1);
    for (std::size_t i = 0; i < bytes; i += part) std::reverse(target + i, target + i + part);
  }
  return tensor;
}

std::string encode_npy(const Tensor& tensor) {
  const DtypeInfo& type = dtype_info(tensor.dtype());
  if (type.npy_name.empty())
    fail<Error>("NumPy has no dtype for {}. A .safetensors file can hold it.", type.name);
  if (tensor.device().type() == DeviceType::Meta) fail<Error>("a meta tensor has no data");
  if (!tensor.is_strided())
    fail<Error>("only a dense tensor fits, not one of {}", detail::layout_key_name(tensor));

  std::string shape;
  for (const std::int64_t size : tensor.sizes())
    shape += fmt::format("{}{}", shape.empty() ? "" : ", ", size);
  if (tensor.dim() == 1) shape += ',';
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   type.size == 1 ? '|' : native_order, type.npy_name, shape);
  // The version and the length take four bytes, and a newline ends the padding.
  while ((magic.size() + 4 + header.size() + 1) % header_alignment != 0) header += ' ';
  header += '\n';

  std::string file(magic);
  file += {1, 0, static_cast<char>(header.size() & 0xFFU), static_cast<char>(header.size() >> 8U)};
  file += header;
  const std::size_t start = file.size();
  file.resize(start + tensor.numel() * type.size);
  copy_into(from_blob(file.data() + start, tensor.sizes(), {.dtype = type.dtype}), tensor);
  return file;
}

}  // namespace opyard::tools
