#pragma once

// Where an operator's calls come from.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <opyard/dispatcher/operator.h>
#include <opyard/schema/schema.h>

#include "inspect/samples/descriptions.h"
#include "inspect/samples/draw.h"
#include "inspect/workbench/elements.h"
#include "inspect/workbench/spec.h"

namespace opyard::workbench {

/// A call, before its elements and strides are varied.
struct Draft {
  Args args;
  Shape sizes;                           ///< Those that `Spec::sizes` can change.
  std::vector<samples::Leeway> leeways;  ///< A tensor with none keeps its elements and its strides.
  Tensors constants = {};                ///< No gradient is due to these.
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual DtypeSet dtypes() const = 0;
  /// None if the sizes leave no call. Throws Error for a fault in a description.
  virtual std::optional<Draft> draw(const Spec& spec) const = 0;
};

struct Sources {
  enum class Kind : std::uint8_t { Description, Examples, Schema };

  Kind kind = Kind::Schema;
  std::string origin;  ///< For the report: "its description".
  std::vector<std::shared_ptr<const Source>> all;
};

/// Throws Error if the description of `op` among these does not parse.
std::shared_ptr<const Source> described_source(const samples::Descriptions& descriptions, Operator op,
                                               std::uint64_t seed);

/// The calls of `source`, which are those of `from`, as calls of `op`: a form of it, or an operator like it.
std::shared_ptr<const Source> converted_source(std::shared_ptr<const Source> source, Operator from,
                                               Operator op);

/// `args` are as `call_boxed` takes them. Unless `may_resize`, it keeps its sizes.
std::shared_ptr<const Source> example_source(Args args, bool may_resize);

/// Descriptions that might fit an operator that has none, the likeliest first.
std::vector<std::string> guess_descriptions(Operator op);

/// Whether the argument is written, and is named as a result is.
bool is_out_argument(const Argument& argument);

}  // namespace opyard::workbench
