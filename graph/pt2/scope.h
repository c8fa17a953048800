#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "graph/pt2/builder.h"
#include "support/json_view.h"

namespace opyard::detail::tracer::pt2 {

/// The names of one graph in a .pt2, the main one or one inside a call. It reads the arguments that use and
/// define them, such as `{"as_tensor": {"name": "x"}}`.
class Scope {
 public:
  /// How each symbolic size prints. A file has few different ones.
  using SizeTexts = std::unordered_map<std::string_view, std::string>;

  Scope(JsonView graph, Builder& builder, SizeTexts& size_texts);

  /// The name that an argument uses or defines. None for a literal or a list.
  static std::optional<std::string_view> name_in(JsonView argument);

  JsonView graph() const { return graph_; }
  JsonView meta_of(std::string_view tensor) const;
  /// A tensor as the graph describes it, with the sizes and strides of the example.
  Variable describe(std::string_view tensor) const;

  Operand read(JsonView argument) const;
  std::vector<Operand> read_outputs() const;
  Operand find(std::string_view name) const;

  /// Makes the variables of a result.
  Operand define(JsonView argument);
  /// Gives a result the value of an operand that there is already.
  void bind(JsonView argument, const Operand& operand);
  void bind(std::string_view name, const Operand& operand) { operands_.insert_or_assign(name, operand); }

 private:
  Operand read_list(JsonView list) const;
  Operand define_tensor(std::string_view name);
  const std::string& text_of(std::string_view formula) const;

  JsonView graph_;
  Builder& builder_;
  SizeTexts& size_texts_;
  absl::flat_hash_map<std::string_view, JsonView> metas_;
  absl::flat_hash_map<std::string_view, Operand> operands_;
};

}  // namespace opyard::detail::tracer::pt2
