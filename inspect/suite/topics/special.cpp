#include <limits>
#include <numbers>
#include <numeric>

#include "inspect/suite/elementwise_rows.h"

namespace opyard::suite::special_topic {
namespace {

using enum ScalarType;

constexpr double endless = std::numeric_limits<double>::infinity();

/// Each point is the arguments, which a float32 holds, and then the value. `epsilons` bounds the error in
/// float64.
void check_points(Suite& suite, const char* overload, double epsilons, const std::vector<Numbers>& points) {
  std::vector<Numbers> columns(points[0].size());
  for (const Numbers& point : points) {
    for (std::size_t i = 0; i < point.size(); ++i) columns[i].push_back(point[i]);
  }
  const Shape shape{std::ssize(points)};
  for (const ScalarType dtype : {Float32, Float64}) {
    Call call{overload, {}};
    for (std::size_t i = 0; i + 1 < columns.size(); ++i)
      call.args.emplace_back(tensor_of(columns[i], shape, dtype));
    const Options options{.epsilons = dtype == Float32 ? 4 : epsilons};
    suite.on_every_target([&] { suite.check(call, {{dtype, shape, columns.back()}}, options); });
  }
}

/// The values are mpmath's, and there is a point for each method that a function chooses among.
void check_values(Suite& suite) {
  check_points(suite, "digamma", 16,
               {{9.5367431640625e-07, -1048576.5772140962},
                {0.5, -1.9635100260214235},
                {9.75, 2.225109535044576},
                {10000000000, 23.025850929890456},
                {-0.25, 2.9141391202135276},
                {-1000.75, 3.7674118863554633}});
  check_points(suite, "special_zeta", 16,
               {{1.0009765625, 1, 1024.5772867695046},
                {2, 0.25, 17.19732915450711},
                {2.5, 3, 0.1647105619542803},
                {60, 2, 8.673617380119933e-19},
                {8, 10000, 1.4290714952380941e-29},
                {3, -2.25, -61.94847488703008},
                {4, -100.5, 32.469696687819955}});
  check_points(suite, "erfinv", 8,
               {{8.470329472543003e-22, 7.506634046023668e-22},
                {-0.5, -0.4769362762044699},
                {0.875, 1.0847870400692832},
                {0.9999998807907104, 3.7439211627767994}});
  check_points(suite, "special_ndtri", 8,
               {{7.52316384526264e-37, -12.626696560491395},
                {0.0009765625, -3.0972690781987846},
                {0.25, -0.6744897501960817},
                {0.625, 0.31863936396437514}});  // NOLINT(modernize-use-std-numbers): it is not 1 / pi.
  check_points(suite, "i0", 16,
               {{0, 1.0},
                {-3, 4.8807925858650245},
                {19.5, 26760525.339838766},
                {20, 43558282.559553534},
                {90, 5.139238345508664e+37}});
  check_points(suite, "special_i1", 16,
               {{8.470329472543003e-22, 4.235164736271502e-22},
                {-3, -3.9533702174026093},
                {19.5, 26065069.264457166},
                {-20, -42454973.38512777},
                {90, 5.110606815256598e+37}});
  check_points(suite, "special_i0e", 16, {{-3, 0.2430003541618254}, {1000000, 0.00039894233026924577}});
  check_points(suite, "special_i1e", 16, {{3, 0.19682671329730086}, {-1000000, -0.0003989421307980308}});
  check_points(suite, "sinc", 8, {{0, 1.0}, {0.25, 0.9003163161571061}, {-2.5, 0.12732395447351627}});
  check_points(suite, "igamma", 256,
               {{9.313225746154785e-10, 0.5, 0.9999999994786702},
                {0.5, 0.25, 0.5204998778130465},
                {3, 7, 0.9703638361194782},
                {20, 18, 0.34908387201929825},
                {20, 45, 0.9999897629535589},
                {5000, 5100, 0.9206711189223811},
                {40000, 39800, 0.15865424212199994},
                {40000, 40512, 0.99462655656359}});
  check_points(suite, "igammac", 256,
               {{9.313225746154785e-10, 0.5, 5.213297857431621e-10},
                {0.5, 0.25, 0.4795001221869535},
                {3, 7, 0.029636163880521777},
                {20, 18, 0.6509161279807018},
                {20, 45, 1.0237046441079244e-05},
                {5000, 5100, 0.07932888107761897},
                {40000, 39800, 0.841345757878},
                {40000, 40512, 0.005373443436409963}});
  const Tensor x = tensor_of({0.25, 12, -1.75}, {3}, Float64);
  suite.check({"polygamma", {1, x}},
              {{Float64, {3}, {17.19732915450711, 0.08690187287176838, 19.301637544529786}}},
              {.epsilons = 16});
  suite.check({"polygamma", {2, x}},
              {{Float64, {3}, {-129.32773993753693, -0.007547205368998912, -124.21382135423057}}},
              {.epsilons = 16});
}

/// Poles, limits, and arguments on which a plain series would never end.
void check_limits(Suite& suite) {
  check_points(suite, "digamma", 0,
               {{0, -endless}, {-2, NAN}, {endless, endless}, {-endless, NAN}, {NAN, NAN}});
  check_points(suite, "special_zeta", 0,
               {{1, 2, endless},
                {0.5, 2, NAN},
                {2, -3, endless},
                {2.5, -0.5, NAN},
                {1e30, 1, 1},
                {1e30, 1e29, 0},
                {endless, 1, 1},
                {2, endless, NAN},
                {2, NAN, NAN}});
  check_points(suite, "erfinv", 0, {{1, endless}, {-1, -endless}, {1.5, NAN}, {NAN, NAN}});
  check_points(suite, "special_ndtri", 0, {{0, -endless}, {1, endless}, {-0.5, NAN}, {2, NAN}});
  check_points(suite, "special_i1", 0, {{-1e30, -endless}, {1e4, endless}, {NAN, NAN}});
  check_points(suite, "special_i0e", 0, {{endless, 0}});
  check_points(suite, "igamma", 64,
               {{0, 0, NAN},
                {0, 1, 1},
                {1, 0, 0},
                {-1, 1, NAN},
                {endless, 1, 0},
                {1, endless, 1},
                {1e30, 1e30, 0.5},
                {1e30, 1, 0},
                {1, 1e30, 1}});
  suite.refuses({"polygamma", {-1, sample({2}, Float32)}}, "'n'");
}

void check_representations(Suite& suite) {
  const Tensor x = tensor_of({0, -3, 0x1p-24, 65504, endless}, {5}, Float16);
  suite.check({"frexp.Tensor", {x}},
              {{Float16, {5}, {0, -0.75, 0.5, 65504 / 65536.0, endless}}, {Int32, {5}, {0, 2, -23, 16, 0}}});
  const auto toward = [](double target, ScalarType dtype) { return tensor_of({target}, {1}, dtype); };
  suite.check({"nextafter", {x, toward(endless, Float16)}},
              {{Float16, {5}, {0x1p-24, -3 + 0x1p-9, 0x1p-23, endless, endless}}});
  suite.check({"nextafter", {x, toward(-3, Float16)}}, {{Float16, {5}, {-0x1p-24, -3, 0, 65472, 65504}}});
  for (const auto& [dtype, gap] : {std::pair{BFloat16, 0x1p-7}, {Float32, 0x1p-23}, {Float64, 0x1p-52}}) {
    suite.check({"nextafter", {toward(1, dtype), tensor_of({2, 0, NAN}, {3}, dtype)}},
                {{dtype, {3}, {1 + gap, 1 - gap / 2, NAN}}});
  }
  check_points(
      suite, "ldexp.Tensor", 2,
      {{0x1p-100, 200, 0x1p100}, {0x1p100, -200, 0x1p-100}, {3, 1.5, 6 * std::numbers::sqrt2}, {0, 1e30, 0}});
}

void cases(Suite& suite) {
  using X = Elements;
  // clang-format off
  check_rows(suite, {
      {"gcd", "TT", Takes::Integers, [](X x) -> double { return std::gcd(std::llround(x.a), std::llround(x.b)); }},
      {"lcm", "TT", Takes::Integers, [](X x) -> double { return std::lcm(std::llround(x.a), std::llround(x.b)); }},
  });
  // clang-format on
  check_values(suite);
  check_limits(suite);
  check_representations(suite);
}

const Topic topic("special", cases);

}  // namespace
}  // namespace opyard::suite::special_topic
