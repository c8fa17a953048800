#pragma once

// The passes that optimise an exported program's body, in their order. They leave the program as it is.

#include <memory>
#include <optional>
#include <vector>

#include "graph/fusion.h"
#include "graph/optimizer/dataflow.h"
#include "graph/schedule.h"

namespace opyard::detail::tracer::optimizer {

class LaidOutFusion : public Fusion {
 public:
  /// Its result must have the strides that its calls would give. Otherwise any will do.
  bool keeps_strides = false;
};

/// A fusion, which runs where the last of its calls did. Only that call's result is used outside them.
struct Rewrite {
  std::vector<Position> calls;  ///< In order.
  std::unique_ptr<LaidOutFusion> fusion;
  bool picks_strides = false;  ///< Unless it must keep them, it gives other strides than its calls.
};

/// What the passes have found so far.
struct Draft {
  enum class Fate : std::uint8_t { Called, Folded, Fused };

  explicit Draft(const Dataflow& dataflow) : flow(dataflow), fates(dataflow.size()) {}

  /// The name of a call that no pass has taken yet. Empty for any other.
  std::string_view free_name(Position position) const {
    return position < flow.size() && fates[position] == Fate::Called ? flow.facts(position).name : "";
  }
  /// Null unless the operand is a float32 tensor that is the same in every replay.
  const Tensor* float_constant(const Operand& operand) const;
  /// A real number, in any form, that is the same in every replay.
  std::optional<double> number(const Operand& operand) const;
  void add(Rewrite rewrite);

  const Dataflow& flow;
  std::vector<Fate> fates;       ///< By position.
  std::vector<Value> constants;  ///< By variable. None for one that varies.
  std::vector<Rewrite> rewrites;
  std::vector<bool> restores_layout;  ///< By variable: a replay makes it contiguous once it is set.
};

/// Makes the calls that have only constant arguments. `plain` has every call, and `stored` the program's
/// constants.
void fold_constants(Draft& draft, const Schedule& plain, TensorList stored);
/// Heads of keys and values that are repeated for attention.
void share_heads(Draft& draft);
/// Attention that is written out.
void fuse_attention(Draft& draft);
/// Likewise RMS norms.
void fuse_rms_norms(Draft& draft);
/// Linear layers and convolutions with constant weights, with what scales, shifts and activates them.
void fuse_products(Draft& draft);
/// Calls that return their argument, and copies that nobody could tell from it.
void skip_no_ops(Draft& draft);
/// Keeps the strides that fusions pick from every output, and from every call that could tell.
void settle_layouts(Draft& draft);

}  // namespace opyard::detail::tracer::optimizer
