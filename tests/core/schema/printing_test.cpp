#include <bit>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include <opyard/schema/schema.h>

#include "harness/catch.h"

using opyard::Argument;
using opyard::Literal;
using opyard::parse_schema;
using opyard::Schema;
using opyard::Type;
using opyard::TypeKind;

namespace {

/// Builds schemas as data, and not by parsing, so that the printer meets values that no text suggested.
class SchemaGenerator {
 public:
  explicit SchemaGenerator(std::uint64_t seed) : random_(seed) {}

  Schema schema() {
    Schema schema{.name = pick<std::string>({"f", "ns::f", "f.out", "ns::__or__.Tensor"})};
    schema.variadic_arguments = one_in(8);
    schema.variadic_returns = one_in(8);
    bool keyword_only = false;
    bool needs_default = false;
    for (std::size_t i = below(6); i > 0; --i) {
      keyword_only = keyword_only || one_in(5);
      Argument argument{.name = "a" + std::to_string(i), .keyword_only = keyword_only};
      const bool defaulted = !schema.variadic_arguments && ((needs_default && !keyword_only) || one_in(2));
      argument.type = type(3, defaulted);
      if (defaulted) argument.default_value = std::make_shared<opyard::Literal>(value(argument.type));
      needs_default = needs_default || defaulted;
      schema.arguments.push_back(std::move(argument));
    }
    for (std::size_t i = below(3); i > 0; --i) {
      schema.returns.push_back({.name = pick<std::string>({"", "out"}), .type = type(3, false)});
    }
    return schema;
  }

 private:
  using enum TypeKind;
  using Kind = Literal::Kind;

  std::size_t below(std::size_t count) { return random_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Type leaf(bool has_literals) {
    using Named = std::pair<TypeKind, const char*>;
    const auto [kind, name] =
        has_literals || one_in(2)
            ? pick<Named>(
                  {{Int, "SymInt"}, {Float, "float"}, {Bool, "bool"}, {Scalar, "Scalar"}, {Str, "str"}})
            : pick<Named>({{Tensor, "Tensor"}, {Object, "a.b.C"}, {Any, "tVal"}, {None, "None"}});
    return {.kind = kind, .name = name};
  }

  Type type(int depth, bool has_literals) {
    Type result = leaf(has_literals);
    if (depth > 0 && one_in(2)) {
      if (has_literals || one_in(2)) {
        result = Type{.kind = pick<TypeKind>({Optional, List, List, Tuple})};
      } else {
        result = pick<Type>({{.kind = Dict, .name = "Dict"}, {.kind = Union, .name = "Union"}});
      }
      if (!result.name.empty()) result.elements.push_back(leaf(true));
      for (std::size_t i = result.kind == Tuple ? below(3) : 1; i > 0; --i) {
        result.elements.push_back(type(depth - 1, has_literals));
      }
    }
    if (result.kind == Optional && result.elements[0].kind == Optional) return result.elements[0];
    if (result.kind == List) result.fixed_size = static_cast<std::uint16_t>(below(3));
    if (result.kind != Optional && result.kind != Tuple && one_in(3)) {
      result.alias = pick<std::string>({"", "a", "a|b", "*", "a -> *", "a|b -> c|d"});
      result.marked_written = one_in(2);
    }
    return result;
  }

  Literal number(TypeKind kind) {
    if (kind == Bool) return {.kind = Kind::Bool, .integer = one_in(2) ? 1 : 0};
    const auto small = static_cast<std::int64_t>(below(3)) - 1;
    if (kind == Int)
      return {.kind = Kind::Int, .integer = one_in(3) ? std::bit_cast<std::int64_t>(random_()) : small};
    const auto any = std::bit_cast<double>(random_());
    return {.kind = Kind::Float,
            .real = pick<double>({any, static_cast<double>(small), -0.0, 1e16, any * 1e300})};
  }

  Literal value(const Type& of) {
    Literal result{.kind = Kind::List};
    switch (of.kind) {
      case Optional: return one_in(2) ? Literal{} : value(of.elements[0]);
      case Scalar: return number(pick<TypeKind>({Bool, Int, Float}));
      case Str:
        result.kind = Kind::Str;
        for (std::size_t i = below(6); i > 0; --i) {
          result.text +=
              pick<std::string>({std::string(1, static_cast<char>(below(256))), "\"", "\\", "7", "é"});
        }
        return result;
      case List:
        for (std::size_t i = below(3); i > 0; --i) result.items.push_back(value(of.elements[0]));
        return result;
      case Tuple:
        for (const Type& element : of.elements) result.items.push_back(value(element));
        return result;
      default: return number(of.kind);
    }
  }

  std::mt19937_64 random_;
};

}  // namespace

TEST_CASE("a schema in the usual form prints as it was written") {
  for (const char* text : {
           "ns::f.out(Tensor(a -> *) x, Tensor!? y, *, Tensor(b! -> b|c)[](d!) out) -> (Tensor(a)[] views, "
           "int)",
           "f(int[2] a=1, int[2] b=[1, 2], int[3] c=[1, 1], int[] d=[1], (int, str)? e=(1, \"it's é\")) -> "
           "()",
           "f(int a=Mean, ScalarType? b=long, int c=0xFF, int[2] d=[Mean, 1], Device e=\"cuda:1\") -> Tensor "
           "out",
           "f(Scalar a=1, Scalar b=1.0, float c=-0.0, float d=1e-05, float e=-inf, float g=nan) -> ((int, "
           "int))",
           "f(DeviceIndex a, Dict(str, t)(a!) b, ...) -> ...",
       }) {
    CHECK(parse_schema(text).to_string() == text);
  }
}

TEST_CASE("other spellings print in the usual form") {
  CHECK(parse_schema("f(float a=1,int[2]b=[3,3],bool c=1,str d='\"',*)->void").to_string() ==
        R"(f(float a=1.0, int[2] b=3, bool c=True, str d="\"") -> ())");
  CHECK(parse_schema("f() -> (Tensor)").to_string() == "f() -> Tensor");
}

TEST_CASE("a string prints as one line of valid UTF-8") {
  CHECK(parse_schema("f(str s='''\n\r\033\377\355\240\200''') -> ()").to_string() ==
        R"(f(str s="\n\015\033\377\355\240\200") -> ())");
}

TEST_CASE("an argument prints alone") {
  const Schema schema = parse_schema("f(Tensor(a!) self, *, int dim=-1) -> ()");
  CHECK(opyard::detail::to_string(schema.arguments.at(0)) == "Tensor(a!) self");
  CHECK(opyard::detail::to_string(schema.arguments.at(1)) == "int dim=-1");
}

TEST_CASE("a random schema prints as text that parses to an equal schema") {
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    const Schema schema = SchemaGenerator(seed).schema();
    const std::string text = schema.to_string();
    INFO("seed " << seed << ": " << text);
    REQUIRE(parse_schema(text) == schema);
  }
}
