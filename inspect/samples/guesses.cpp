// Values for the arguments of a plugin's operator of which only the name and the type are known.

#include <algorithm>

#include "inspect/samples/evaluation.h"

namespace opyard::samples {
namespace {

double guess_float(Draw& draw, const std::string& name) {
  // A large one shows whether it is used at all.
  if (name.starts_with("eps")) return draw.one_of({1e-5, 1e-6, 0.125});
  if (name == "p" || name.ends_with("_p") || name.starts_with("prob")) return draw.one_of({0.25, 0.5, 1.0});
  if (name.starts_with("min") || name.starts_with("lo")) return draw.one_of({-1.5, -0.5, 0.25});
  return draw.one_of({0.5, 0.75, 1.0, 1.5, 2.0, 3.0});
}

}  // namespace

std::optional<Value> Evaluation::guess(const Argument& argument, const Type& type) {
  if (!draw_.is_steered() || chain_.back().is_built_in) return std::nullopt;
  const std::string& name = argument.name;
  const Literal* const usual = argument.default_value.get();
  switch (type.kind) {
    case TypeKind::Float: return guess_float(draw_, name);
    case TypeKind::Int: {
      const std::int64_t rank = std::max<std::int64_t>(std::ssize(leading_shape()), 1);
      if (name == "axis") return draw_.is_plain() ? -1 : draw_.integer(-rank, rank - 1);
      const bool has_number = usual != nullptr && usual->kind == Literal::Kind::Int;
      return has_number && usual->integer >= 0 && usual->integer < 1024 ? usual->integer + 1
                                                                        : draw_.integer(1, 3);
    }
    case TypeKind::List: break;
    default: return std::nullopt;
  }
  if (usual != nullptr) return std::nullopt;
  const bool is_of_tensors = type.elements[0].kind == TypeKind::Tensor;
  const std::int64_t most = is_of_tensors ? draw_.one_of({1, 2, 2, 3, 5, 9}) : draw_.integer(1, 3);
  std::vector<Value> items;
  for (auto count = type.fixed_size > 0 ? type.fixed_size : most; count > 0; --count) {
    std::optional<Value> item =
        is_of_tensors ? tensor_for(argument, leading_shape(), dtype_) : guess(argument, type.elements[0]);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return list_of(items);
}

}  // namespace opyard::samples
