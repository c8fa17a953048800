#include <cmath>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;

TEST_CASE("a view borrows and a value owns") {
  std::string text = "borrowed";
  std::vector<std::int64_t> numbers{1, 2};
  const ValueView view = text;
  const Value owned_text = view;
  const Value owned_numbers = numbers;
  text[0] = 'B';
  numbers[0] = 9;
  CHECK(view.to<std::string>() == "Borrowed");
  CHECK(owned_text.to<std::string>() == "borrowed");
  CHECK(owned_numbers.to<IntList>() == IntList{1, 2});
}

TEST_CASE("a value keeps the tensors inside it alive") {
  float data = 0;
  bool freed = false;
  Value value = std::tuple(
      1.5, std::vector<std::vector<Tensor>>{{from_blob(&data, {}, {}, [&](void*) { freed = true; })}});
  Value copy = value;
  value = {};
  CHECK_FALSE(freed);
  CHECK(copy.to_string() == "(1.5, [[Tensor(float32[], cpu)]])");
  copy = 3;
  CHECK(freed);
}

TEST_CASE("unboxing is exact") {
  CHECK(ValueView(3).to<Scalar>() == Scalar(3));
  CHECK(ValueView(true).to<Scalar>().is_bool());
  CHECK(ValueView(std::nullopt).to<std::optional<double>>() == std::nullopt);
  CHECK(ValueView(Tensor()).is_none());
  CHECK_ERROR(ArgumentError, ValueView(3).to<double>(), "expected float, got int 3");
  CHECK_ERROR(ArgumentError, ValueView("a").to<Tensor>(), "expected Tensor, got str \"a\"");
  CHECK_ERROR(ArgumentError, Value(std::vector<double>{1}).to<IntList>(),
              "expected int[], got float[] [1.0]");
  CHECK_ERROR(ArgumentError, Scalar(std::nan("")).to_int(), "does not fit");
  CHECK_ERROR(ArgumentError, Scalar(0x1p63).to_int(), "does not fit");
}

TEST_CASE("values compare by contents, and tensors by identity") {
  const Tensor x = counting({1});
  CHECK(Value(Dict<std::string, Tensor>{{"x", x}}) == Value(Dict<std::string, Tensor>{{"x", x}}));
  CHECK_FALSE(ValueView(x) == ValueView(counting({1})));
  CHECK_FALSE(ValueView(1) == ValueView(1.0));
  CHECK_FALSE(Value(std::vector<bool>{true}) == Value(std::vector<bool>{false}));
  CHECK(*Dict<std::string, double>{{"a", 1}, {"b", 2}}.find("b") == 2);
}

TEST_CASE("long values are cut short in messages") {
  CHECK(Value(std::vector<std::int64_t>(100, 7)).to_string() == "[7, 7, 7, 7, 7, 7, 7, 7, ...]");
  CHECK(ValueView(std::string(39, 'a') + "é").to_string() == '"' + std::string(39, 'a') + "...\"");
}

TEST_CASE("copies of a generator share its position") {
  const Generator generator(42);
  const auto copy = ValueView(generator).to<Generator>();
  CHECK(generator.advance(10) == 0);
  CHECK(copy.advance(1) == 10);
  CHECK(copy.seed() == 42);
}
