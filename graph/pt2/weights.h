#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/pt2/archive.h"
#include "graph/pt2/builder.h"

namespace opyard::detail::tracer::pt2 {

/// Makes constants of the parameters, buffers and other tensors that a .pt2 stores.
class Weights {
 public:
  Weights(Archive& archive, Builder& builder);

  /// The one of this name. `expected` is what the graph takes it for. Tied ones are one constant.
  Operand constant(std::string_view name, const Variable& expected, bool is_parameter);

 private:
  struct Stored {
    JsonView payload;
    std::string_view kind;  ///< "weights" or "constants"
  };
  using Place = std::tuple<std::size_t, std::vector<std::int64_t>, std::vector<std::int64_t>, std::int64_t>;

  std::size_t buffer_of(const Stored& stored, ScalarType dtype);

  Archive& archive_;
  Builder& builder_;
  std::vector<JsonDocument> indices_;
  std::unordered_map<std::string_view, Stored> stored_;
  std::map<std::pair<std::string, ScalarType>, std::size_t> buffers_;
  std::map<Place, VariableId> constants_;
};

}  // namespace opyard::detail::tracer::pt2
