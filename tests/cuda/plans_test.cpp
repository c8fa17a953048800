// The pure functions that decide what a GPU will do.

#include <numeric>
#include <random>
#include <set>

#include <cblas.h>

#include <opyard/base/error.h>
#include <opyard/tensor/memory.h>

#include "harness/catch.h"
#include "kernels/cuda/cudnn_graph.h"
#include "kernels/cuda/plans/gemm_call.h"
#include "kernels/cuda/plans/reduction_plan.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;
using Values = std::vector<int64_t>;

Values values_of(IntList list) { return {list.begin(), list.end()}; }

TEST_CASE("a Divider is exact for every size of number") {
  constexpr int64_t most = std::numeric_limits<int64_t>::max();
  std::mt19937_64 random(1);
  const auto any = [&] { return static_cast<int64_t>(random() >> (1 + random() % 63)); };
  Values divisors{1, 2, 3, 7, (1LL << 31) - 1, 1LL << 31, (1LL << 32) + 1, 1LL << 62, most - 1, most};
  for (int i = 0; i < 2000; ++i) divisors.push_back(std::max<int64_t>(any(), 1));
  for (const int64_t divisor : divisors) {
    const int64_t multiple = any() / divisor * divisor;
    for (const int64_t number :
         {int64_t{0}, divisor - 1, divisor, multiple, std::max<int64_t>(multiple - 1, 0), any(), most}) {
      if (Divider(divisor).quotient(number) != number / divisor) FAIL(number << " / " << divisor);
    }
  }
  int64_t number = 1234;
  CHECK(Divider(100).take_digit(number) == 34);
  CHECK(number == 12);
}

TEST_CASE("the packs of a walk hold each element once, at its place in every operand") {
  const int width = GENERATE(1, 4, 16);
  const Walk walk({3, 5, 7}, {Dims(IntList{35, 7, 1}), Dims(IntList{1, 0, -3})}, width);
  std::set<int64_t> seen;
  for (int64_t index = 0; index < walk.size(); ++index) {
    const Place at = walk.at<2>(index);
    for (int i = 0; i < at.count; ++i) {
      const int64_t element = at.offsets[0] + i * walk.step(0);
      CHECK(seen.insert(element).second);
      CHECK(at.offsets[1] + i * walk.step(1) == element / 35 - 3 * (element % 7));
    }
  }
  CHECK(seen.size() == 105);
  CHECK(*seen.rbegin() == 104);
}

TEST_CASE("a walk reaches offsets beyond 32 bits") {
  constexpr int64_t side = 100'003;
  const Walk walk({side, side}, {Dims(IntList{side, 1}), Dims(IntList{1, side})}, 4);
  const Place last = walk.at<2>(walk.size() - 1);
  CHECK(walk.size() == side * 25'001);
  CHECK(last.count == 3);
  CHECK(last.offsets[0] == side * side - 3);
  CHECK(last.offsets[1] == side - 1 + (side - 3) * side);
}

TEST_CASE("a walk refuses more loops than a kernel has room for") {
  Dims strides;
  for (int64_t stride = 1; strides.size() < 26; stride *= 3) strides.push_back(stride);
  CHECK_ERROR(ArgumentError, Walk(Dims(26, 2), {strides}), "at most 25 dimensions");
}

TEST_CASE("teams give each task each of its members once") {
  const int64_t tasks = GENERATE(1, 5, 33, 700);
  const int64_t items = GENERATE(1, 3, 32, 100, 5000);
  for (const Teams teams : {Teams::along(items), Teams::across(tasks, items)}) {
    std::set<std::pair<int64_t, int>> seen;
    for (int64_t block = 0; block < teams.blocks_for(tasks); ++block) {
      for (int thread = 0; thread < block_threads; ++thread) {
        if (teams.task(block, thread) < tasks) seen.emplace(teams.task(block, thread), teams.member(thread));
      }
    }
    CHECK(std::ssize(seen) == tasks * teams.size);
    CHECK(teams.size < 2 * items);
  }
}

TEST_CASE("a reduction's neighbouring threads read neighbouring elements, and a large one fills a GPU") {
  const Tensor square = make_tensor({8192, 8192}, ScalarType::Float32, DeviceType::Meta);
  const ReductionPlan rows = ReductionPlan::of(square, DimSet(0b10), 4);
  CHECK((!rows.packs_results && rows.teams.spacing == 1 && rows.terms.step(0) == 1 && rows.slices == 1));
  const ReductionPlan columns = ReductionPlan::of(square, DimSet(0b01), 4);
  CHECK((columns.packs_results && columns.teams.spacing == warp_threads && columns.tasks.step(0) == 1));
  for (const DimSet dims : {DimSet(0b01), DimSet(0b10), DimSet(0b11)}) {
    CHECK(ReductionPlan::of(square, dims, 4).blocks() >= 2048);
  }
  CHECK(ReductionPlan::of(make_tensor({1000}), DimSet(1), 4).blocks() == 1);
}

/// A matrix of distinct numbers, with NaN in its gaps.
struct Factor {
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  std::vector<double> memory = filled();

  static double at(int64_t row, int64_t column) { return static_cast<double>(1 + 7 * row + column * column); }

  std::vector<double> filled() const {
    std::vector<double> numbers(200, std::nan(""));
    for (int64_t i = 0; i < rows * columns; ++i)
      numbers.at(i / columns * row_stride + i % columns * column_stride) = at(i / columns, i % columns);
    return numbers;
  }
};

/// Row-major and column-major, with and without gaps, and with any stride where a size is 1.
std::vector<Factor> factors(int64_t rows, int64_t columns) {
  std::vector<Factor> all;
  for (const int64_t gap : {0, 3}) {
    all.push_back({rows, columns, columns + gap, 1});
    all.push_back({rows, columns, 1, rows + gap});
    if (rows == 1) all.push_back({rows, columns, 0, 1 + gap});
    if (columns == 1) all.push_back({rows, columns, 1 + gap, 0});
  }
  return all;
}

TEST_CASE(
    "row-major products map to column-major BLAS, with no copy, for every transpose and leading dimension") {
  const int rows = GENERATE(1, 4);
  const int depth = GENERATE(1, 3);
  const int columns = GENERATE(1, 5);
  std::vector<double> expected(std::size_t{1} * rows * columns);
  for (int i = 0; i < rows * columns * depth; ++i) {
    expected[i / depth] +=
        Factor::at(i / depth / columns, i % depth) * Factor::at(i % depth, i / depth % columns);
  }
  const auto form_of = [](const Factor& x) {
    return transpose_for_blas(x.rows, x.columns, x.row_stride, x.column_stride).value();
  };
  const auto transpose = [](BlasFactor factor) { return factor.transposed ? CblasTrans : CblasNoTrans; };
  for (const Factor& left : factors(rows, depth)) {
    for (const Factor& right : factors(depth, columns)) {
      const GemmCall call = GemmCall::row_major(rows, columns, depth, form_of(left), form_of(right));
      std::vector<double> product(expected.size());
      const auto narrow = [](int64_t size) { return static_cast<int>(size); };
      cblas_dgemm(CblasColMajor, transpose(call.first), transpose(call.second), narrow(call.m),
                  narrow(call.n), narrow(call.k), 1, right.memory.data(), narrow(call.first.leading),
                  left.memory.data(), narrow(call.second.leading), 0, product.data(),
                  narrow(call.result_leading));
      CHECK(product == expected);
    }
  }
}

TEST_CASE("a matrix with no dense rows or columns, or with overlapping ones, is not given to BLAS") {
  CHECK_FALSE(transpose_for_blas(3, 4, 8, 2));
  CHECK_FALSE(transpose_for_blas(3, 4, 0, 1));
  CHECK_FALSE(transpose_for_blas(3, 4, 1, 2));
  CHECK_FALSE(transpose_for_blas(1, 4, 4, 0));
}

/// Two groups of 3 channels in and 4 out, on images of 9 by 8.
ConvolutionProblem grouped_problem(Role result, ScalarType dtype, std::size_t spatial_dims,
                                   bool channels_last) {
  const Convolution sizes{5, 2, 3, 4, false, {{{}, {9, 3, 5, 2, 1, 1}, {8, 2, 5, 1, 0, 3}}}};
  return {sizes, result, dtype, spatial_dims, channels_last, false};
}

TEST_CASE("a convolution's tensors have cuDNN's shapes and strides") {
  ConvolutionProblem problem = grouped_problem(Role::Y, ScalarType::Float32, 2, false);
  CHECK(values_of(problem.shape(Role::X)) == Values{5, 6, 9, 8});
  CHECK(values_of(problem.shape(Role::W)) == Values{8, 3, 3, 2});
  CHECK(values_of(problem.shape(Role::Y)) == Values{5, 8, 5, 5});
  CHECK(values_of(problem.strides(Role::X)) == Values{432, 72, 8, 1});
  problem.channels_last = true;
  CHECK(values_of(problem.strides(Role::X)) == Values{432, 1, 48, 6});
  CHECK(problem.suits_cudnn());
  problem.sizes.axes[2].output = 4;
  CHECK_FALSE(problem.suits_cudnn());
}

TEST_CASE("cuDNN accepts the descriptors of every direction, dtype and layout") {
  using enum ScalarType;
  const ConvolutionProblem problem =
      grouped_problem(GENERATE(Role::X, Role::W, Role::Y), GENERATE(Float16, BFloat16, Float32, Float64),
                      GENERATE(2U, 3U), GENERATE(false, true));
  const ConvolutionOperation made(problem);
  Values dilations(3);
  dilations.resize(
      made.settings.read<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, dilations));
  CHECK(dilations == (problem.spatial_dims == 2 ? Values{1, 3} : Values{1, 1, 3}));
}

TEST_CASE("cuDNN refuses descriptors whose sizes disagree") {
  ConvolutionProblem problem = grouped_problem(Role::Y, ScalarType::Float32, 2, false);
  problem.sizes.axes[2].output = 4;
  CHECK_ERROR(Error, ConvolutionOperation(problem), "cuDNN failed with CUDNN_STATUS_BAD_PARAM");
}

}  // namespace
}  // namespace opyard::kernels::cuda
