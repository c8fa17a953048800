#include "tools/call_op/results.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <opyard/detail/elements.h>
#include <opyard/detail/format.h>
#include <opyard/detail/layout.h>
#include <opyard/kernel/element.h>
#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>

#include "support/contiguous.h"
#include "support/json_writer.h"

namespace opyard::tools {
namespace {

constexpr std::int64_t max_whole_elements = 1000;  ///< A larger tensor is shown by its edges.
constexpr std::int64_t edge_items = 3;

bool has_data(const Tensor& tensor) {
  return tensor.device().type() != DeviceType::Meta && tensor.is_strided();
}

/// A float has the fewest digits that read back the same, and always looks like a float.
template <class T>
std::string number_text(T value) {
  if constexpr (std::integral<T>) {
    return fmt::format("{}", value);
  } else if constexpr (detail::ComplexLike<T>) {
    const std::string imag = number_text(value.imag());
    return number_text(value.real()) + (imag.starts_with('-') ? "" : "+") + imag + 'j';
  } else {
    const std::conditional_t<std::same_as<T, double>, double, float> real = value;
    if (std::isnan(real)) return "nan";
    const std::string text = fmt::format("{}", real);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
}

std::string element_text(const Tensor& tensor, std::int64_t index) {
  return visit_dtype<dtypes::all>(
      tensor.dtype(), [&]<class T>() { return number_text(load_element(tensor.data<T>() + index)); });
}

std::string tensor_json(const Tensor& tensor) {
  JsonObject object;
  object.text("dtype", to_string(tensor.dtype())).json("shape", to_string(tensor.sizes()));
  if (!tensor.is_strided()) object.text("key", detail::layout_key_name(tensor));
  if (!has_data(tensor)) return object.str();
  const Tensor host = detail::contiguous_on_cpu(tensor);
  std::string data;
  for (std::int64_t i = 0; i < host.numel(); ++i) {
    const std::string text = element_text(host, i);
    const bool json_lacks_it = text == "nan" || text.ends_with("inf") || text.ends_with('j');
    data.append(i > 0 ? ", " : "").append(json_lacks_it ? json_string(text) : text);
  }
  return object.json("data", '[' + data + ']').str();
}

std::string value_json(ValueView value);

std::string dict_json(std::span<const ValueView> items) {
  std::string members;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    const std::string key = value_json(items[i]);
    members += fmt::format("{}{}: {}", i > 0 ? ", " : "", key.starts_with('"') ? key : json_string(key),
                           value_json(items[i + 1]));
  }
  return '{' + members + '}';
}

std::string value_json(ValueView value) {
  switch (value.tag()) {
    case Tag::None: return "null";
    case Tag::Bool: return number_text(value.to<bool>());
    case Tag::Int: return number_text(value.to<std::int64_t>());
    case Tag::UInt: return value.to_string();
    case Tag::Complex: return json_string(number_text(value.to<Scalar>().to_complex()));
    case Tag::Float: return json_real(value.to<double>());
    case Tag::ScalarType: return json_string(to_string(value.to<ScalarType>()));
    case Tag::Layout: return json_string(to_string(value.to<Layout>()));
    case Tag::MemoryFormat: return json_string(to_string(value.to<MemoryFormat>()));
    case Tag::Device: return json_string(value.to<Device>().to_string());
    case Tag::Tensor: return tensor_json(value.tensor());
    case Tag::Object: return json_string(value.to_string());
    case Tag::Str: return json_string(value.to<std::string_view>());
    case Tag::Dict: return dict_json(value.items());
    default: break;
  }
  std::string items;
  for (std::size_t i = 0; i < detail::element_count(value); ++i) {
    items.append(i > 0 ? ", " : "").append(value_json(detail::element_at(value, i)));
  }
  return '[' + items + ']';
}

/// How many items to show along each dimension, so that no more than `max_whole_elements` are in all. The
/// outer dimensions give way first.
std::vector<std::int64_t> shown_sizes(const Tensor& tensor) {
  std::vector<std::int64_t> shown(tensor.sizes().begin(), tensor.sizes().end());
  if (tensor.numel() <= max_whole_elements) return shown;
  std::int64_t total = 1;
  for (std::int64_t& size : shown) total *= size = std::min(size, 2 * edge_items);
  for (const std::int64_t most : {2, 1}) {
    for (std::int64_t& size : shown) {
      if (total <= max_whole_elements || size <= most) continue;
      total = total / size * most;
      size = most;
    }
  }
  return shown;
}

/// The elements of a row-major CPU tensor that has some, as nested lists.
class Grid {
 public:
  explicit Grid(const Tensor& tensor) : tensor_(tensor), shown_(shown_sizes(tensor)) {
    // The first pass finds the widest element.
    append(0, 0);
    text_.clear();
    append(0, 0);
  }

  const std::string& text() const { return text_; }

 private:
  void append(std::int64_t dim, std::int64_t offset) {
    if (dim == tensor_.dim()) {
      const std::string element = element_text(tensor_, offset);
      width_ = std::max(width_, element.size());
      text_.append(width_ - element.size(), ' ').append(element);
      return;
    }
    const std::int64_t inner_dims = tensor_.dim() - dim - 1;
    const std::string separator =
        fmt::format(",{}{:{}}", std::string(std::min<std::int64_t>(inner_dims, 2), '\n'), "",
                    inner_dims > 0 ? dim + 1 : 1);
    const std::int64_t size = tensor_.size(dim);
    const std::int64_t shown = shown_[dim];
    text_ += '[';
    for (std::int64_t i = 0; i < size; ++i) {
      if (i == (shown + 1) / 2 && shown < size) {
        text_.append(separator).append("...");
        i = size - (shown / 2);
        if (i == size) break;
      }
      if (i > 0) text_ += separator;
      append(dim + 1, offset + i * tensor_.stride(dim));
    }
    text_ += ']';
  }

  const Tensor& tensor_;
  std::vector<std::int64_t> shown_;
  std::size_t width_ = 0;
  std::string text_;
};

std::string tensor_text(const Tensor& tensor) {
  std::string text = fmt::format("{}{}", to_string(tensor.dtype()), to_string(tensor.sizes()));
  if (!tensor.is_strided()) text += " as " + detail::layout_key_name(tensor);
  if (!tensor.device().is_cpu()) text += " on " + tensor.device().to_string();
  if (has_data(tensor) && tensor.numel() > 0) text += '\n' + Grid(detail::contiguous_on_cpu(tensor)).text();
  return text;
}

std::string value_text(const std::string& label, ValueView value) {
  bool holds_tensor = false;
  for_each_tensor(value, [&](const Tensor& /*tensor*/) { holds_tensor = true; });
  if (holds_tensor && value.tag() != Tag::Tensor) {
    const bool is_dict = value.tag() == Tag::Dict;
    std::string text;
    for (std::size_t i = is_dict ? 1 : 0; i < detail::element_count(value); i += is_dict ? 2 : 1) {
      const std::string key = is_dict ? value.items()[i - 1].to_string() : std::to_string(i);
      text += value_text(fmt::format("{}[{}]", label, key), detail::element_at(value, i));
    }
    return text;
  }
  return fmt::format("{}{}{}\n", label, label.empty() ? "" : ": ",
                     holds_tensor ? tensor_text(value.tensor()) : value_json(value));
}

}  // namespace

std::string results_as_json(const Outcome& outcome) {
  JsonObject answer;
  answer.json("returns", json_array(outcome.results, value_json));
  if (outcome.written.empty()) return answer.str();
  JsonObject written;
  for (const auto& [name, value] : outcome.written) written.json(name, value_json(value));
  return answer.json("written", written.str()).str();
}

std::string results_as_text(const Outcome& outcome) {
  const std::vector<Value>& results = outcome.results;
  const std::span<const Argument> declared = outcome.returns;
  if (results.size() == 1 && outcome.written.empty()) return value_text("", results[0]);
  std::string text;
  for (std::size_t i = 0; i < results.size(); ++i) {
    // A graph, or a schema that returns `...`, declares no result.
    const std::string name = i < declared.size() ? declared[i].name : "";
    text += value_text(name.empty() ? std::to_string(i) : name, results[i]);
  }
  for (const auto& argument : outcome.written) text += value_text(argument.first, argument.second);
  return text;
}

}  // namespace opyard::tools
