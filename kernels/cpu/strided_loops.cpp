#include "kernels/cpu/strided_loops.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/strided_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

using std::int64_t;

/// Moves elements at small steps a vector at a time, and returns how many. Only AVX-512's masks leave the
/// gaps untouched at no cost.
template <class Word>
int64_t move_by_masks([[maybe_unused]] const Patch& to, [[maybe_unused]] const Patch& from,
                      [[maybe_unused]] int64_t rows, [[maybe_unused]] int64_t columns) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(Word) >= 4) {
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr int64_t lanes = 64 / sizeof(Word);
    const hn::ScalableTag<Word> tag;
    const int64_t step = from.column_stride;
    const int64_t to_step = to.column_stride;
    const int64_t widest = std::max(step, to_step);
    if (std::min(step, to_step) < 1 || widest > lanes / 3 || rows * columns < 4 * lanes) return 0;
    const int64_t count = (lanes - 1) / widest + 1;
    Word sources[lanes] = {};
    std::uint64_t bits[2] = {};
    for (int64_t i = 0; i < count; ++i) {
      sources[i * to_step] = static_cast<Word>(i * step);
      bits[0] |= std::uint64_t{1} << (i * step);
      bits[1] |= std::uint64_t{1} << (i * to_step);
    }
    const auto order = hn::IndicesFromVec(tag, hn::LoadU(tag, sources));
    const auto reads = hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits[0]));
    const auto writes = hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits[1]));
    const int64_t end = columns / count * count;
    for (int64_t row = 0; row < rows; ++row) {
      Word* const target = static_cast<Word*>(to.data) + row * to.row_stride;
      const Word* const source = static_cast<const Word*>(from.data) + row * from.row_stride;
      for (int64_t i = 0; i < end; i += count) {
        const auto words = hn::TableLookupLanes(hn::MaskedLoad(reads, tag, source + i * step), order);
        hn::BlendedStore(words, writes, tag, target + i * to_step);
      }
    }
    return end;
  }
#endif
  return 0;
}

/// Reverses whole vectors of each row, and returns how many elements that is.
template <class Word>
int64_t move_reversed(const Patch& to, const Patch& from, int64_t rows, int64_t columns) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<Word> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t end = columns / lanes * lanes;
  for (int64_t row = 0; row < rows; ++row) {
    Word* const target = static_cast<Word*>(to.data) + row * to.row_stride;
    const Word* const source = static_cast<const Word*>(from.data) + row * from.row_stride;
    for (int64_t i = 0; i < end; i += lanes)
      hn::StoreU(hn::Reverse(tag, hn::LoadU(tag, source - i - (lanes - 1))), tag, target + i);
  }
  return end;
}

/// Loads several elements before it stores them, and stores four as one where they are adjacent.
template <class Word>
HWY_NOINLINE void move_row(void* to, int64_t to_step, const void* from, int64_t step, int64_t count) {
  using Bits [[gnu::may_alias]] = Word;
  using Four [[gnu::vector_size(4 * sizeof(Word))]] = Word;
  Bits* const target = static_cast<Bits*>(to);
  const Bits* const source = static_cast<const Bits*>(from);
  int64_t written = 0;
  int64_t read = 0;
  for (; to_step == 1 && count >= 4; count -= 4, read += 4 * step, written += 4) {
    const Bits* const in = source + read;
    const Four four = {in[0], in[step], in[2 * step], in[3 * step]};
    std::memcpy(target + written, &four, sizeof four);
  }
  for (; count >= 2; count -= 2, read += 2 * step, written += 2 * to_step) {
    const Word second = source[read + step];
    target[written] = source[read];
    target[written + to_step] = second;
  }
  if (count > 0) target[written] = source[read];
}

template <class Word>
void move(const Patch& to, const Patch& from, int64_t rows, int64_t columns) {
  const bool reverses = from.column_stride == -1 && to.column_stride == 1;
  const int64_t done = (reverses ? move_reversed<Word> : move_by_masks<Word>)(to, from, rows, columns);
  for (int64_t row = 0; done < columns && row < rows; ++row) {
    move_row<Word>(static_cast<Word*>(to.data) + row * to.row_stride + done * to.column_stride,
                   to.column_stride,
                   static_cast<const Word*>(from.data) + row * from.row_stride + done * from.column_stride,
                   from.column_stride, columns - done);
  }
}

bool move_words(const Patch& to, const Patch& from, int64_t rows, int64_t columns) {
  const std::size_t size = element_size(to.dtype);
  if (size == 2) move<std::uint16_t>(to, from, rows, columns);
  if (size == 4) move<std::uint32_t>(to, from, rows, columns);
  if (size == 8) move<std::uint64_t>(to, from, rows, columns);
  return size >= 2 && size <= 8;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(move_words);

bool move_strided(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  return HWY_DYNAMIC_DISPATCH(move_words)(to, from, rows, columns);
}

}  // namespace opyard::kernels::cpu
#endif
