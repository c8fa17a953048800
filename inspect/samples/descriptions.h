#pragma once

// The descriptions of operators' inputs. docs/testing.md describes the notation.

#include <string>
#include <string_view>
#include <vector>

#include <opyard/tensor/dtype.h>

namespace opyard::samples {

struct Description {
  std::string op;     ///< "aten::add.Tensor"
  std::string place;  ///< "arithmetic.yaml:12"
  DtypeSet dtypes = dtypes::standard;
  std::vector<std::string> forms;  ///< Its in-place and `out=` overloads, which take the same inputs.
  std::string text;                ///< Empty if the declaration has none.
  bool is_built_in = false;
};

using Descriptions = std::vector<Description>;

/// Those that definitions give now, and then those of the built-in operators.
Descriptions descriptions_of_registry();

/// That of the operator, or of the one whose form it is. Throws LookupError.
const Description& find_description(const Descriptions& descriptions, std::string_view op);

}  // namespace opyard::samples
