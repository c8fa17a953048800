#include <opyard/schema/schema.h>

#include <algorithm>
#include <cmath>

namespace opyard {

bool Type::writes() const { return marked_written || std::ranges::any_of(elements, &Type::writes); }

bool Type::operator==(const Type&) const = default;
bool Schema::operator==(const Schema&) const = default;

bool Argument::operator==(const Argument& other) const {
  const bool same_default = default_value && other.default_value ? *default_value == *other.default_value
                                                                 : default_value == other.default_value;
  return name == other.name && type == other.type && keyword_only == other.keyword_only && same_default;
}

bool Literal::operator==(const Literal& other) const {
  if (kind != other.kind) return false;
  switch (kind) {
    case Kind::None: break;
    case Kind::Bool:
    case Kind::Int: return integer == other.integer;
    case Kind::Float:
      if (std::isnan(real)) return std::isnan(other.real);
      return real == other.real && std::signbit(real) == std::signbit(other.real);
    case Kind::Str: return text == other.text;
    case Kind::List: return items == other.items;
  }
  return true;
}

}  // namespace opyard
