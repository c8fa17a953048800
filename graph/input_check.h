#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/memory_order.h"
#include "graph/memory_uses.h"
#include "graph/program.h"

namespace opyard::detail::tracer {

inline constexpr std::string_view sizes_advice =
    "The traced code may have read the sizes. If it did not, use with_any_sizes "
    "(call_op: --any-sizes, C: OPYARD_ANY_SIZES).";

/// Holds the inputs of a replay to what the program was made for.
class InputCheck {
 public:
  /// It borrows the program.
  InputCheck(const Program& program, const std::vector<MemoryUse>& uses);

  /// The tensors to replay on: the inputs, or copies with the strides that an exported program counts on.
  /// Throws ArgumentError.
  std::vector<Tensor> accept(TensorList inputs) const;

 private:
  /// A dimension whose size is `scale * symbol + shift`, and which gives that symbol its value.
  struct Definition {
    const SymbolicSize* size;
    std::int64_t scale = 1;
    std::int64_t shift = 0;
    SymbolRange range;
  };

  struct Expectation {
    MemoryOrder order;
    MemoryUse use;
    bool is_exact = false;     ///< Only the example's strides and offset will do.
    std::vector<bool> varies;  ///< By dimension.
  };

  void define_symbols(const Signature& signature);
  [[noreturn]] void refuse(std::size_t position, const Tensor& input, std::string_view advice) const;
  [[noreturn]] void refuse_size(std::size_t input, std::size_t dim, TensorList inputs,
                                std::string_view wanted) const;
  void check_symbols(TensorList inputs) const;
  void check_guard(const Expression& guard, TensorList inputs) const;
  Tensor in_exported_order(std::size_t position, TensorList inputs) const;

  const Program& program_;
  std::vector<Expectation> expected_;  ///< By input.
  std::vector<Definition> definitions_;
  std::unordered_map<std::string_view, std::size_t> symbols_;  ///< Positions in `definitions_`.
  std::vector<const SymbolicSize*> derived_;                   ///< The dimensions that follow from those.
};

}  // namespace opyard::detail::tracer
