#pragma once

// What a .pt2 demands of its inputs.

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/program.h"
#include "graph/pt2/trees.h"
#include "support/json_view.h"

namespace opyard::detail::tracer::pt2 {

class Conditions {
 public:
  /// It reads the ranges into `signature`, and adds the rest to that later.
  Conditions(JsonView root, Signature& signature);

  /// The next input of the graph. `position` is among all the model's, and `placeholder` its name in the
  /// file.
  void add_tensor(const Leaf& leaf, std::size_t position, std::string_view placeholder, JsonView tensor_meta);
  void add_integer(const Leaf& leaf, std::size_t position, std::string_view placeholder, JsonView size);

  /// Once it has all the inputs.
  void read_guards();

 private:
  std::size_t add_names(const Leaf& leaf, std::size_t position, std::string_view placeholder);
  std::size_t find_input(std::span<const std::string_view> path) const;

  JsonView root_;
  Signature& signature_;
  std::size_t inputs_ = 0;
  /// The ways in which a guard may name an input, from the surest.
  std::unordered_map<std::string, std::size_t> by_path_;
  std::unordered_map<std::string, std::size_t> by_flat_name_;
};

}  // namespace opyard::detail::tracer::pt2
