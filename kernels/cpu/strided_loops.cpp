#include "kernels/cpu/strided_loops.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/cpu/transposition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/strided_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

constexpr int64_t widest_move = std::clamp<int64_t>(HWY_MAX_BYTES, 16, max_vector_bytes);

/// Where `count` things lie on each side, by steps in bytes.
struct Line {
  int64_t count;
  int64_t to_step;
  int64_t from_step;
};

/// As one vector, where `memcpy` would take several narrow ones.
template <int64_t Bytes>
HWY_INLINE void move_bytes(std::byte* to, const std::byte* from) {
  using Piece [[gnu::vector_size(Bytes), gnu::aligned(1), gnu::may_alias]] = std::uint8_t;
  *reinterpret_cast<Piece*>(to) = *reinterpret_cast<const Piece*>(from);
}

/// Copies runs of `Piece` bytes or more. The last piece of each may overlap the one before.
template <int64_t Piece>
HWY_NOINLINE void copy_in_pieces(std::byte* to, const std::byte* from, Line runs, int64_t bytes) {
  const int64_t last = bytes - Piece;
  if (last == 0) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < runs.count; ++i)
      move_bytes<Piece>(to + i * runs.to_step, from + i * runs.from_step);
    return;
  }
  for (int64_t i = 0; i < runs.count; ++i) {
    std::byte* const target = to + i * runs.to_step;
    const std::byte* const source = from + i * runs.from_step;
    move_bytes<Piece>(target, source);
    if constexpr (Piece == widest_move) {
      // From where the target is aligned, if that is worth another move.
      const int64_t skew = last < 4 * Piece ? 0 : reinterpret_cast<std::intptr_t>(target) & (Piece - 1);
#pragma GCC unroll 2
      for (int64_t at = Piece - skew; at < last; at += Piece) move_bytes<Piece>(target + at, source + at);
    }
    move_bytes<Piece>(target + last, source + last);
  }
}

template <int64_t Piece = widest_move>
void copy_runs(std::byte* to, const std::byte* from, Line runs, int64_t bytes) {
  if constexpr (Piece > 1) {
    if (bytes < Piece) {
      copy_runs<Piece / 2>(to, from, runs, bytes);
      return;
    }
  }
  copy_in_pieces<Piece>(to, from, runs, bytes);
}

/// Fills runs of `Piece` bytes or more, each with one element.
template <class Word, int64_t Piece = widest_move>
void fill_runs(std::byte* to, const std::byte* from, Line runs, int64_t bytes) {
  if constexpr (Piece > 2 * sizeof(Word)) {
    if (bytes < Piece) {
      fill_runs<Word, Piece / 2>(to, from, runs, bytes);
      return;
    }
  }
  using Words [[gnu::vector_size(Piece), gnu::aligned(1), gnu::may_alias]] = Word;
  for (int64_t i = 0; i < runs.count; ++i) {
    Word word = 0;
    std::memcpy(&word, from + i * runs.from_step, sizeof word);
    const Words words = Words{} + word;
    std::byte* const target = to + i * runs.to_step;
    *reinterpret_cast<Words*>(target) = words;
    if constexpr (Piece == widest_move) {
#pragma GCC unroll 2
      for (int64_t at = Piece; at < bytes - Piece; at += Piece)
        *reinterpret_cast<Words*>(target + at) = words;
    }
    *reinterpret_cast<Words*>(target + bytes - Piece) = words;
  }
}

/// Where the target is dense and 16 bytes of the source hold several elements, one shuffle moves them all.
/// Each of the `lines` has `items`, which are made of `parts`. Returns how many items of each it has moved.
HWY_NOINLINE int64_t move_by_shuffles([[maybe_unused]] std::byte* to, [[maybe_unused]] const std::byte* from,
                                      [[maybe_unused]] Line lines, [[maybe_unused]] Line items,
                                      [[maybe_unused]] Line parts) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  return 0;
#else
  constexpr int64_t window = 16;
  const int64_t size = parts.to_step;
  const int64_t step = std::abs(items.from_step);
  const int64_t span = (parts.count - 1) * std::abs(parts.from_step) + size;
  if (step == 0 || span > window || items.to_step > window) return 0;
  const int64_t count = std::min(window / items.to_step, (window - span) / step + 1);
  // No window may reach beyond the last item, on either side.
  const int64_t room[] = {(items.count - 1) * step + span - window, items.count * items.to_step - window};
  if (count * parts.count < 2 || std::min(room[0], room[1]) < 0) return 0;
  const int64_t windows = std::min(room[0] / (count * step), room[1] / (count * items.to_step)) + 1;

  const int64_t lowest = std::min<int64_t>((parts.count - 1) * parts.from_step, 0);
  const int64_t start = items.from_step > 0 ? lowest : lowest + span - window;
  std::uint8_t places[window] = {};
  for (int64_t item = 0, next = 0; item < count; ++item) {
    for (int64_t part = 0; part < parts.count; ++part) {
      for (int64_t byte = 0; byte < size; ++byte)
        places[next++] =
            static_cast<std::uint8_t>(item * items.from_step + part * parts.from_step + byte - start);
    }
  }
  const hn::Full128<std::uint8_t> tag;
  const auto order = hn::LoadU(tag, places);
  for (int64_t line = 0; line < lines.count; ++line) {
    auto* const target = reinterpret_cast<std::uint8_t*>(to + line * lines.to_step);
    const auto* const source = reinterpret_cast<const std::uint8_t*>(from + line * lines.from_step + start);
#pragma GCC unroll 4
    for (int64_t i = 0; i < windows; ++i) {
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(tag, source + i * count * items.from_step), order), tag,
                 target + i * count * items.to_step);
    }
  }
  return windows * count;
#endif
}

/// Moves elements at small steps a vector at a time, and returns how many. Only AVX-512's masks leave the
/// gaps untouched at no cost.
template <class Word>
int64_t move_by_masks([[maybe_unused]] const Patch& to, [[maybe_unused]] const Patch& from,
                      [[maybe_unused]] int64_t rows, [[maybe_unused]] int64_t columns) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (sizeof(Word) >= 4) {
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

/// Takes every second element of each row, two vectors at a time, and returns how many.
template <class Word>
int64_t move_evens([[maybe_unused]] std::byte* to, [[maybe_unused]] const std::byte* from,
                   [[maybe_unused]] Line rows, [[maybe_unused]] int64_t columns) {
#if HWY_TARGET == HWY_SCALAR
  return 0;
#else
  const hn::ScalableTag<Word> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  // The gap after the last element may not exist.
  const int64_t count = columns - 1;
  if (count < lanes) return 0;
  for (int64_t row = 0; row < rows.count; ++row) {
    Word* const target = reinterpret_cast<Word*>(to + row * rows.to_step);
    const Word* const source = reinterpret_cast<const Word*>(from + row * rows.from_step);
    const auto move = [&](int64_t i) HWY_ATTR {
      hn::StoreU(hn::ConcatEven(tag, hn::LoadU(tag, source + 2 * i + lanes), hn::LoadU(tag, source + 2 * i)),
                 tag, target + i);
    };
    for (int64_t i = 0; i < count - lanes; i += lanes) move(i);
    move(count - lanes);
  }
  return count;
#endif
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
#pragma GCC unroll 2
  for (; count >= 2; count -= 2, read += 2 * step, written += 2 * to_step) {
    const Word second = source[read + step];
    target[written] = source[read];
    target[written + to_step] = second;
  }
  if (count > 0) target[written] = source[read];
}

/// Goes along the longer side, where rows are very short, and so a band of rows at a time.
template <class Word>
void move_singly(std::byte* to, const std::byte* from, Line rows, Line columns) {
  const bool goes_down = columns.count < 12 && rows.count > columns.count;
  const Line inner = goes_down ? rows : columns;
  const Line outer = goes_down ? columns : rows;
  const int64_t band = goes_down ? 128 : inner.count;
  constexpr int64_t size = sizeof(Word);
  for (int64_t first = 0; first < inner.count; first += band) {
    for (int64_t i = 0; i < outer.count; ++i) {
      move_row<Word>(to + i * outer.to_step + first * inner.to_step, inner.to_step / size,
                     from + i * outer.from_step + first * inner.from_step, inner.from_step / size,
                     std::min(band, inner.count - first));
    }
  }
}

/// For elements that are not adjacent on one side or both.
template <class Word>
void move_words(const Patch& to, const Patch& from, Line rows, Line columns) {
  constexpr int64_t size = sizeof(Word);
  auto* const target = static_cast<std::byte*>(to.data);
  const auto* const source = static_cast<const std::byte*>(from.data);
  if (to.column_stride == 1 && from.column_stride == 0) {
    fill_runs<Word>(target, source, rows, columns.count * size);
    return;
  }
  const bool takes_evens = to.column_stride == 1 && from.column_stride == 2;
  int64_t done = takes_evens ? move_evens<Word>(target, source, rows, columns.count) : 0;
  if (done == 0) done = move_by_masks<Word>(to, from, rows.count, columns.count);
  if (done == 0 && to.column_stride == 1 && rows.count * columns.count >= 64)
    done = move_by_shuffles(target, source, rows, columns, {1, size, 0});
  if (done == columns.count) return;
  columns.count -= done;
  move_singly<Word>(target + done * columns.to_step, source + done * columns.from_step, rows, columns);
}

/// Beyond this many bytes `memcpy` is faster. See `copy_long_run` for why that comes later on AMD's CPUs.
int64_t longest_vector_copy() {
#ifdef __x86_64__
  if (__builtin_cpu_is("amd")) return 1 << 20;
#endif
  return 1 << 14;
}

/// For elements of 16 bytes, which are not adjacent on one side or both.
void move_quads(std::byte* to, const std::byte* from, Line rows, Line columns) {
  constexpr int64_t size = 16;
  constexpr int64_t group = widest_move / size;
  for (int64_t i = 0; i < rows.count; ++i) {
    std::byte* const target = to + i * rows.to_step;
    const std::byte* const source = from + i * rows.from_step;
    int64_t done = 0;
    if (columns.to_step == size && columns.from_step == 0 && columns.count >= 64) {
      std::byte pattern[widest_move];
      copy_in_pieces<size>(pattern, source, {group, size, 0}, size);
      copy_in_pieces<widest_move>(target, pattern, {columns.count / group, widest_move, 0}, widest_move);
      done = columns.count / group * group;
    }
    copy_in_pieces<size>(target + done * size, source,
                         {columns.count - done, columns.to_step, columns.from_step}, size);
  }
}

void move_rectangle(Patch to, Patch from, int64_t row_count, int64_t column_count) {
  const auto size = static_cast<int64_t>(element_size(to.dtype));
  Line rows{row_count, to.row_stride * size, from.row_stride * size};
  const Line columns{column_count, to.column_stride * size, from.column_stride * size};
  const int64_t bytes = column_count * size;
  auto* target = static_cast<std::byte*>(to.data);
  auto* source = static_cast<std::byte*>(from.data);
  if (bytes <= 16 && row_count >= 32 && to.column_stride == 1 && to.row_stride == column_count) {
    const int64_t done = move_by_shuffles(target, source, {1, 0, 0}, rows, columns);
    if (done == rows.count) return;
    rows.count -= done;
    to.data = target += done * rows.to_step;
    from.data = source += done * rows.from_step;
  }
  if (column_count == 1 || (to.column_stride == 1 && from.column_stride == 1)) {
    if (bytes <= longest_vector_copy()) {
      copy_runs(target, source, rows, bytes);
      return;
    }
    for (int64_t i = 0; i < rows.count; ++i)
      std::memcpy(target + i * rows.to_step, source + i * rows.from_step, bytes);
  } else if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride > 1 && rows.count > 1) {
    transpose(target, to.row_stride, source, from.column_stride, column_count, rows.count, size);
  } else if (size == 16) {
    move_quads(target, source, rows, columns);
  } else {
    (size == 1   ? move_words<std::uint8_t>
     : size == 2 ? move_words<std::uint16_t>
     : size == 4 ? move_words<std::uint32_t>
                 : move_words<std::uint64_t>)(to, from, rows, columns);
  }
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(move_rectangle);

void move_strided(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(move_rectangle)(to, from, rows, columns);
}

}  // namespace opyard::kernels::cpu
#endif
