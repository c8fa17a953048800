#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::image_blocks_topic {
namespace {

using enum ScalarType;

void shuffles(Suite& suite) {
  const Tensor planes = sample({2, 12, 50, 70}, Int16);
  for (const Tensor& x : {planes, channels_last(planes)}) {
    const Expected shuffled = picked(x, {2, 3, 100, 140}, [](const Shape& at) {
      return Shape{at[0], at[1] * 4 + at[2] % 2 * 2 + at[3] % 2, at[2] / 2, at[3] / 2};
    });
    suite.check({"pixel_shuffle", {x, 2}}, {shuffled}, {.needs_strides = true});
    suite.check({"pixel_unshuffle", {suite.run({"pixel_shuffle", {x, 2}})[0], 2}}, {same_as(x)},
                {.needs_strides = true});
  }
  suite.check({"pixel_unshuffle", {sample({0, 1, 2, 4}, Int16), 2}}, {{Int16, {0, 4, 1, 2}}});
  suite.refuses({"pixel_shuffle", {planes, 3}}, "multiple of the square");
  suite.refuses({"pixel_shuffle", {planes, std::int64_t{1} << 32}}, "overflows");
  suite.refuses({"pixel_unshuffle", {planes, 0}}, "positive");
  suite.refuses({"channel_shuffle", {planes, 5}}, "divide the 12 channels");
}

void blocks(Suite& suite) {
  const Shape ones{1, 1};
  const Shape none{0, 0};
  const Tensor row = tensor_of({1, 2, 3}, {1, 1, 3});
  // A vast padding is never made.
  const std::int64_t vast = std::int64_t{1} << 40;
  suite.check({"im2col", {row, Shape{1, 2}, ones, Shape{0, vast}, Shape{1, vast}}},
              {{Float32, {2, 3}, {0, 1, 0, 0, 2, 0}}});
  // Overlapping halves are rounded once: in bfloat16, 256 + 1 would stay 256.
  suite.check({"col2im",
               {tensor_of({0, 0, 256, 0, 1, 0, 1, 0, 0}, {3, 3}, BFloat16), Shape{1, 5}, Shape{1, 3}, ones,
                none, ones}},
              {{BFloat16, {1, 1, 5}, {0, 0, 258, 0, 0}}});
  suite.refuses({"im2col", {row, Shape{2, 2}, ones, none, ones}}, "too small");
  suite.refuses({"im2col", {row, ones, ones, Shape{0, std::numeric_limits<std::int64_t>::max()}, ones}},
                "overflows");
  suite.refuses({"im2col", {row, ones, ones, none, none}}, "'stride'");
  suite.refuses({"col2im", {row, Shape{2, 2}, ones, ones, none, ones}}, "[channels * 1, 4]");
}

void cases(Suite& suite) {
  shuffles(suite);
  blocks(suite);
}

const Topic topic("image_blocks", cases);

}  // namespace
}  // namespace opyard::suite::image_blocks_topic
