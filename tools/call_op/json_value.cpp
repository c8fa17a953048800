#include "tools/call_op/json_value.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include <nlohmann/json.hpp>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

#include "support/contiguous.h"
#include "support/safetensors.h"
#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

using detail::fail;
using nlohmann::json;

std::int64_t integer_of(const json& number) {
  if (number.is_number_unsigned() && number.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max()) {
    fail<Error>("{} is too large for int64", number.get<std::uint64_t>());
  }
  return number.get<std::int64_t>();
}

std::vector<std::int64_t> integers_of(const json& tensor, const char* member) {
  const json& list = tensor[member];
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_number_integer)) {
    fail<Error>("a tensor's \"{}\" must be a list of integers", member);
  }
  std::vector<std::int64_t> integers;
  for (const json& item : list) integers.push_back(integer_of(item));
  return integers;
}

/// The storage outside the elements holds NaN, or all ones, so a kernel that reads there is wrong in the same
/// way on every run.
Tensor make_with_gaps(const Tensor& like, IntList strides, std::int64_t offset) {
  const ScalarType dtype = like.dtype();
  const Tensor span = make_strided_tensor(like.sizes(), strides, dtype, DeviceType::Meta);
  std::int64_t length = 0;
  if (__builtin_add_overflow(offset, span.storage_bytes() / element_size(dtype), &length))
    fail<Error>("the offset {} is too large", offset);
  const Tensor storage = make_tensor({length}, dtype, like.device());
  if (storage.device().is_cpu() && length > 0)
    std::memset(storage.raw_data(), dtype == ScalarType::Bool ? 1 : 0xFF, storage.storage_bytes());
  return make_alias(make_view(storage, like.sizes(), strides, offset));
}

/// Where strides give several elements one place, those elements must be equal.
Tensor with_strides(const Tensor& tensor, IntList strides, std::int64_t offset) {
  Tensor strided = make_with_gaps(tensor, strides, offset);
  if (tensor.numel() == 0 || !tensor.device().is_cpu()) return strided;
  copy_into(strided, tensor);
  if (detail::bytes_of(detail::contiguous_on_cpu(strided)) != detail::bytes_of(tensor)) {
    fail<Error>(R"(the strides {} cannot hold this "data": they put elements that differ in one place)",
                to_string(strides));
  }
  return strided;
}

std::int64_t offset_of(const json& tensor) {
  if (!tensor.contains("offset")) return 0;
  if (!tensor["offset"].is_number_unsigned())
    fail<Error>(R"(a tensor's "offset" must be an integer of 0 or more)");
  return integer_of(tensor["offset"]);
}

/// It is contiguous.
Tensor data_of(const json& data, std::optional<ScalarType> dtype, TensorWords& words) {
  if (!data.is_string() || !is_tensor_word(data.get_ref<const std::string&>()))
    return tensor_from_lists(value_from_json(data, words, [] { return false; }),
                             dtype ? dtype : words.literal_dtype);
  const Tensor tensor = words.read(data.get_ref<const std::string&>());
  if (dtype && *dtype != tensor.dtype()) {
    fail<Error>(R"(a tensor's "dtype" is {}, but {} is of {})", to_string(*dtype), data.get<std::string>(),
                to_string(tensor.dtype()));
  }
  return tensor.device().is_cpu() ? detail::contiguous_on_cpu(tensor) : tensor;
}

constexpr std::string_view tensor_members[] = {"dtype", "shape", "data", "strides", "offset"};

Tensor tensor_of(const json& object, TensorWords& words) {
  for (const auto& member : object.items()) {
    if (std::ranges::count(tensor_members, member.key()) == 0)
      fail<Error>(R"(a tensor has "dtype", "shape", "data", "strides" and "offset", but no "{}")",
                  member.key());
  }
  if (!object.contains("data"))
    fail<Error>(R"(a tensor needs its "data". For random numbers, write "float32[2,3]" in its place.)");
  std::optional<ScalarType> dtype;
  if (object.contains("dtype")) {
    if (!object["dtype"].is_string()) fail<Error>(R"(a tensor's "dtype" must be a name, such as "float32")");
    dtype = parse_scalar_type(object["dtype"].get_ref<const std::string&>());
  }

  Tensor tensor = data_of(object["data"], dtype, words);
  if (object.contains("shape")) {
    const std::vector<std::int64_t> shape = integers_of(object, "shape");
    const Tensor wanted = make_tensor(shape, tensor.dtype(), DeviceType::Meta);
    if (wanted.numel() != tensor.numel()) {
      fail<Error>(R"(a tensor of shape {} has {} elements, but its "data" has {})", to_string(shape),
                  wanted.numel(), tensor.numel());
    }
    // Nested lists cannot show the sizes that follow a 0.
    if (tensor.dim() > 1 && tensor.numel() > 0 && tensor.sizes() != wanted.sizes()) {
      fail<Error>(R"(a tensor's "shape" is {}, but its "data" is nested as {}. Give flat data, or no shape.)",
                  to_string(shape), to_string(tensor.sizes()));
    }
    resize_tensor(tensor, shape);
  }
  if (object.contains("strides"))
    return with_strides(tensor, integers_of(object, "strides"), offset_of(object));
  return object.contains("offset") ? with_strides(tensor, tensor.strides(), offset_of(object)) : tensor;
}

bool is_tensor(const json& object) {
  const auto count = std::ranges::count_if(tensor_members, [&](auto name) { return object.contains(name); });
  // A dict may well have a "shape" and an "offset".
  return count - (object.contains("offset") && !object.contains("data") ? 1 : 0) >= 2;
}

}  // namespace

Value value_from_json(const json& json, TensorWords& words, const std::function<bool()>& wants_tensors) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    return is_tensor_word(text) && wants_tensors() ? Value(words.read(text)) : Value(text);
  }
  if (json.is_array()) {
    detail::ContainerBuilder list(OPYARD_LIST, json.size());
    for (const auto& item : json) list.add(value_from_json(item, words, wants_tensors));
    return list.finish();
  }
  if (json.is_null()) return {};
  if (is_tensor(json)) return tensor_of(json, words);
  detail::ContainerBuilder dict(OPYARD_DICT, 2 * json.size());
  for (const auto& member : json.items()) {
    dict.add(member.key());
    dict.add(value_from_json(member.value(), words, wants_tensors));
  }
  return dict.finish();
}

}  // namespace opyard::tools
