// Each line is walked in order, with a state in double or in 64 bits. A state's `advance(element, position)`
// takes in one element and gives the result there.

#include "kernels/cpu/scan_loops.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {
namespace {

/// Integers are unsigned, so that they wrap.
template <class T>
using RunningTotal = std::conditional_t<std::integral<T>, std::uint64_t, double>;

template <class T>
struct RunningSum {
  RunningTotal<T> total = 0;

  T advance(T x, std::int64_t /*position*/) { return static_cast<T>(total += x); }
};

template <class T>
struct RunningProduct {
  RunningTotal<T> total = 1;

  T advance(T x, std::int64_t /*position*/) { return static_cast<T>(total *= x); }
};

template <class T>
struct RunningProduct<Complex<T>> {
  double real = 1;
  double imag = 0;

  Complex<T> advance(Complex<T> z, std::int64_t position) {
    // Multiplied by the first state, an infinite part would make the other NaN.
    if (position == 0) {
      *this = {z.real(), z.imag()};
    } else {
      *this = {real * z.real() - imag * z.imag(), real * z.imag() + imag * z.real()};
    }
    return {static_cast<T>(real), static_cast<T>(imag)};
  }
};

/// `log(exp(peak) * (1 + rest))`.
template <class T>
struct RunningLogOfSum {
  double peak = 0;
  double rest = 0;

  [[gnu::noinline]] T advance(double x, std::int64_t position) {
    if (position == 0) return static_cast<T>(peak = x);
    const double ratio = x == peak ? 1 : std::exp(-std::abs(x - peak));  // Equal infinities have no distance.
    rest = x > peak ? (rest + 1) * ratio : rest + ratio;
    peak = std::max(peak, x);
    return static_cast<T>(peak + std::log1p(rest));
  }
};

template <class T, bool largest>
struct RunningExtreme {
  using Limits = std::numeric_limits<T>;
  static constexpr T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T least = Limits::has_infinity ? -most : Limits::lowest();

  T leader = largest ? least : most;
  std::int64_t index = 0;

  T advance(T x, std::int64_t position) {
    if constexpr (std::integral<T>) {
      // No branch, since ties are common and could not be predicted.
      leader = largest ? std::max(leader, x) : std::min(leader, x);
      index = leader == x ? position : index;
    } else if (!(largest ? leader > x : leader < x)) [[unlikely]] {
      if (!std::isnan(leader) || std::isnan(x)) *this = {x, position};
    }
    return leader;
  }
};

template <class State, class T>
class Scanner {
 public:
  static void run(const ScanBlock& block) {
    static_assert(sizeof(State) <= ScanBlock::state_bytes);
    const bool are_adjacent = block.out.gap == 1 && block.terms.gap == 1;
    if constexpr (is_plain) {
      const bool is_row = block.matrices * block.count == 1 && block.out.step == 1 && block.terms.step == 1;
      if (is_row || (are_adjacent && block.count >= 8)) {
        is_row ? scan_row(block) : scan_columns(block);
        return;
      }
    }
    const std::int64_t even = block.count & -2;
    if constexpr (std::same_as<State, RunningSum<T>> && std::floating_point<T>) {
      are_adjacent ? scan_pairs<true>(block, even) : scan_lines<2>(block, 0, even);
    } else if constexpr (is_plain && std::floating_point<T>) {
      are_adjacent ? scan_pairs<true>(block, even) : scan_pairs<false>(block, even);
    } else {
      scan_lines<2>(block, 0, even);
    }
    if (even < block.count) scan_lines<1>(block, even, block.count);
  }

 private:
  static constexpr bool has_index = requires(State state) { state.index; };
  static constexpr bool is_plain = sizeof(State) == sizeof(double);

  template <class Element>
  static Element* start_of(const ScanLayout& layout, std::int64_t matrix, std::int64_t line) {
    return static_cast<Element*>(layout.data) + matrix * layout.matrix + line * layout.gap;
  }

  /// Takes `count` lines at once, so that while one waits for its state, the other advances.
  template <int count>
  [[gnu::always_inline]] static void advance_lines(const ScanBlock& block, State* saved, T* out,
                                                   const T* terms, [[maybe_unused]] std::int64_t* indices) {
    State a = block.start > 0 ? saved[0] : State();
    State b = block.start > 0 ? saved[count - 1] : State();
    std::int64_t position = block.start;
    do {
      *out = a.advance(*terms, position);
      if constexpr (count == 2) out[block.out.gap] = b.advance(terms[block.terms.gap], position);
      if constexpr (has_index) {
        *indices = a.index;
        if constexpr (count == 2) indices[block.indices.gap] = b.index;
        indices += block.indices.step;
      }
      out += block.out.step;
      terms += block.terms.step;
    } while (++position < block.start + block.length);
    saved[0] = a;
    if constexpr (count == 2) saved[1] = b;
  }

  template <int count>
  [[gnu::noinline]] static void scan_lines(const ScanBlock& given, std::int64_t first, std::int64_t end) {
    const ScanBlock block = given;  // A store could change whatever is behind a reference.
    for (std::int64_t matrix = 0; matrix < block.matrices; ++matrix) {
      T* out = start_of<T>(block.out, matrix, first);
      const T* terms = start_of<T>(block.terms, matrix, first);
      for (std::int64_t line = first; line < end; line += count) {
        advance_lines<count>(block, static_cast<State*>(block.states) + line, out, terms,
                             has_index ? start_of<std::int64_t>(block.indices, matrix, line) : nullptr);
        out += count * block.out.gap;
        terms += count * block.terms.gap;
      }
    }
  }

  /// Two lines, such as the parts of a complex one, share a vector.
  template <bool are_adjacent>
  [[gnu::noinline]] static void scan_pairs(const ScanBlock& given, std::int64_t end) {
    using Totals [[gnu::vector_size(2 * sizeof(double))]] = double;
    using Pair [[gnu::vector_size(2 * sizeof(T))]] = T;
    const ScanBlock block = given;
    const std::int64_t gap = are_adjacent ? 1 : block.terms.gap;
    for (std::int64_t line = 0; line < end; line += 2) {
      void* const saved = static_cast<State*>(block.states) + line;
      Totals earlier = {State().total, State().total};
      if (block.start > 0) std::memcpy(&earlier, saved, sizeof(earlier));
      Totals totals;
      T* outs = start_of<T>(block.out, 0, line);
      const T* inputs = start_of<T>(block.terms, 0, line);
      std::int64_t matrices = block.matrices;
      do {
        T* out = std::exchange(outs, outs + block.out.matrix);
        const T* terms = std::exchange(inputs, inputs + block.terms.matrix);
        totals = earlier;
        std::int64_t left = block.length;
        do {
          const Totals numbers{terms[0], terms[gap]};
          totals = std::same_as<State, RunningSum<T>> ? totals + numbers : totals * numbers;
          const Pair pair = __builtin_convertvector(totals, Pair);
          if constexpr (are_adjacent) {
            std::memcpy(out, &pair, sizeof(pair));
          } else {
            out[0] = pair[0];
            out[block.out.gap] = pair[1];
          }
          out += block.out.step;
          terms += block.terms.step;
        } while (--left > 0);
      } while (--matrices > 0);
      std::memcpy(saved, &totals, sizeof(totals));
    }
  }

  [[gnu::noinline]] static void scan_row(const ScanBlock& block) {
    State& saved = *static_cast<State*>(block.states);
    State state = block.start > 0 ? saved : State();
    T* const out = start_of<T>(block.out, 0, 0);
    const T* const terms = start_of<T>(block.terms, 0, 0);
    const std::int64_t length = block.length;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < length; ++i) out[i] = state.advance(terms[i], 0);
    saved = state;
  }

  static void scan_columns(const ScanBlock& given) {
    const ScanBlock block = given;
    auto* const states = static_cast<State*>(block.states);
    const std::int64_t count = block.count;
    for (std::int64_t matrix = 0; matrix < block.matrices; ++matrix) {
      if (block.start == 0) std::fill_n(states, count, State());
      for (std::int64_t i = 0; i < block.length; ++i) {
        T* const out = start_of<T>(block.out, matrix, 0) + i * block.out.step;
        const T* const terms = start_of<T>(block.terms, matrix, 0) + i * block.terms.step;
#pragma omp simd
        for (std::int64_t k = 0; k < count; ++k) out[k] = states[k].advance(terms[k], 0);
      }
    }
  }
};

}  // namespace

ScanLoop scan_loop(ScanKind kind, ScalarType dtype) {
  if (dtype == ScalarType::Complex64) return Scanner<RunningProduct<Complex<float>>, Complex<float>>::run;
  if (dtype == ScalarType::Complex128) return Scanner<RunningProduct<Complex<double>>, Complex<double>>::run;
  return visit_staging_dtype(dtype, [kind]<class T>() -> ScanLoop {
    if constexpr (std::floating_point<T>) {
      if (kind == ScanKind::LogOfSum) return Scanner<RunningLogOfSum<T>, T>::run;
    }
    if (kind == ScanKind::Max) return Scanner<RunningExtreme<T, true>, T>::run;
    if (kind == ScanKind::Min) return Scanner<RunningExtreme<T, false>, T>::run;
    return kind == ScanKind::Sum ? Scanner<RunningSum<T>, T>::run : Scanner<RunningProduct<T>, T>::run;
  });
}

}  // namespace opyard::kernels::cpu
