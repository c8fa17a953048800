// A seeded property: whatever goes in comes out the same, boxed or unboxed on either side.

#include <random>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

class RandomValues {
 public:
  explicit RandomValues(unsigned seed) : random_(seed) {}

  template <class T>
  T make() {
    return make(static_cast<T*>(nullptr));
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  bool make(bool*) { return below(2) == 0; }
  int64_t make(int64_t*) { return static_cast<int64_t>(random_()); }
  double make(double*) { return static_cast<double>(make<int64_t>()) / 1e9; }
  Scalar make(Scalar*) {
    return below(3) == 0   ? Scalar(make<bool>())
           : below(2) == 0 ? Scalar(make<int64_t>())
                           : Scalar(make<double>());
  }
  std::string make(std::string*) { return std::string(below(30), static_cast<char>(random_())); }
  Tensor make(Tensor*) { return counting({static_cast<int64_t>(below(4))}); }
  ScalarType make(ScalarType*) { return static_cast<ScalarType>(below(8)); }
  Layout make(Layout*) { return static_cast<Layout>(below(2)); }
  MemoryFormat make(MemoryFormat*) { return static_cast<MemoryFormat>(below(4)); }
  Device make(Device*) { return {static_cast<DeviceType>(below(3)), static_cast<int>(below(4)) - 1}; }
  Generator make(Generator*) { return Generator(random_()); }
  Value make(Value*) { return below(2) == 0 ? Value(make<Scalar>()) : Value(make<std::vector<Tensor>>()); }
  template <class T>
  std::optional<T> make(std::optional<T>*) {
    return below(3) == 0 ? std::optional<T>() : make<T>();
  }
  template <class T>
  std::vector<T> make(std::vector<T>*) {
    std::vector<T> items;
    for (std::size_t count = below(5); count > 0; --count) items.push_back(make<T>());
    return items;
  }
  template <class... Ts>
  std::tuple<Ts...> make(std::tuple<Ts...>*) {
    return {make<Ts>()...};
  }
  template <class K, class V>
  Dict<K, V> make(Dict<K, V>*) {
    Dict<K, V> entries;
    for (std::size_t count = below(4); count > 0; --count) entries.emplace_back(make<K>(), make<V>());
    return entries;
  }

  std::mt19937_64 random_;
};

/// An operator that swaps its two arguments, with an inferred schema, through each caller and each kernel.
template <class A, class B>
void check_agreement(RandomValues& random) {
  using Swapped = std::tuple<B, A>;
  Library lib("t");
  lib.def("swap", [](const A& a, const B& b) { return Swapped(b, a); });
  const Operator op = find_operator("t::swap");
  INFO(op.schema().to_string());
  const auto typed = op.typed<Swapped(const A&, const B&)>();

  for (const bool boxed_kernel : {false, true}) {
    if (boxed_kernel) {
      lib.impl("swap", [](BoxedCall& boxed) {
        boxed.add_result(boxed.arg(1));
        boxed.add_result(boxed.arg(0));
      });
    }
    for (int round = 0; round < 50; ++round) {
      const auto a = random.make<A>();
      const auto b = random.make<B>();
      const Value expected = Swapped(b, a);
      const ValueView args[] = {expected.items()[1], expected.items()[0]};
      Value results[2];
      op.call_boxed(args, results);
      INFO(expected.to_string());
      REQUIRE((results[0] == args[1] && results[1] == args[0]));
      REQUIRE(Value(typed(a, b)) == expected);
      REQUIRE(call("t::swap", args) == expected);
    }
  }
}

}  // namespace

TEST_CASE("boxed and unboxed calls agree on random values of every type") {
  using std::optional;
  using std::vector;
  RandomValues random(GENERATE(1U, 2U, 3U));
  check_agreement<Tensor, int64_t>(random);
  check_agreement<double, bool>(random);
  check_agreement<Scalar, std::string>(random);
  check_agreement<optional<Device>, std::tuple<ScalarType, Layout, MemoryFormat>>(random);
  check_agreement<optional<Generator>, Value>(random);
  check_agreement<vector<bool>, optional<vector<double>>>(random);
  check_agreement<vector<optional<Tensor>>, vector<vector<int64_t>>>(random);
  check_agreement<Dict<std::string, vector<Tensor>>, vector<std::tuple<optional<Scalar>, std::string>>>(
      random);
}
