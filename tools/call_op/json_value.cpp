#include "tools/call_op/json_value.h"

#include <cstring>
#include <limits>
#include <vector>

#include <nlohmann/json.hpp>

#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/containers.h>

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

/// Where strides give several elements one place, those elements must be equal.
Tensor with_strides(const Tensor& tensor, IntList strides) {
  Tensor strided = make_strided_tensor(tensor.sizes(), strides, tensor.dtype());
  if (tensor.numel() == 0) return strided;
  copy_into(strided, tensor);
  const Tensor held = make_tensor(tensor.sizes(), tensor.dtype());
  copy_into(held, strided);
  if (std::memcmp(held.raw_data(), tensor.raw_data(), tensor.numel() * element_size(tensor.dtype())) != 0) {
    fail<Error>(R"(the strides {} cannot hold this "data": they put elements that differ in one place)",
                to_string(strides));
  }
  return strided;
}

Tensor tensor_of(const json& object) {
  for (const auto& member : object.items()) {
    const std::string& name = member.key();
    if (name != "dtype" && name != "shape" && name != "data" && name != "strides") {
      fail<Error>(R"(a tensor has "dtype", "shape", "data" and "strides", but no "{}")", name);
    }
  }
  if (!object.contains("data")) fail<Error>(R"(a tensor needs its "data")");
  std::optional<ScalarType> dtype;
  if (object.contains("dtype")) {
    if (!object["dtype"].is_string()) fail<Error>(R"(a tensor's "dtype" must be a name, such as "float32")");
    dtype = parse_scalar_type(object["dtype"].get_ref<const std::string&>());
  }

  Tensor tensor = tensor_from_lists(value_from_json(object["data"]), dtype);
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
  return object.contains("strides") ? with_strides(tensor, integers_of(object, "strides")) : tensor;
}

bool is_tensor(const json& object) {
  return object.count("dtype") + object.count("shape") + object.count("data") + object.count("strides") >= 2;
}

}  // namespace

Value value_from_json(const json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number_float()) return json.get<double>();
  if (json.is_string()) return json.get_ref<const std::string&>();
  if (json.is_array()) {
    detail::ContainerBuilder list(OPYARD_LIST, json.size());
    for (const auto& item : json) list.add(value_from_json(item));
    return list.finish();
  }
  if (json.is_null()) return {};
  if (is_tensor(json)) return tensor_of(json);
  detail::ContainerBuilder dict(OPYARD_DICT, 2 * json.size());
  for (const auto& member : json.items()) {
    dict.add(member.key());
    dict.add(value_from_json(member.value()));
  }
  return dict.finish();
}

}  // namespace opyard::tools
