// The loop of a functor over rows of elements. Included once for each Highway target, after
// vector_functions.inc and widened_loads.inc.

/// How much a functor does for each element. The loops of the light ones take half dtypes as they lie.
enum class Work : std::uint8_t {
  Heavy,
  Light,
  Exact,  ///< Light, and a half dtype holds each of its results for operands of that dtype.
};

/// Only these targets are worth the code that light functors have beyond the others.
inline constexpr bool is_wide_target = loads_vectors<Float16>;

[[maybe_unused]] alignas(max_vector_bytes) constexpr std::uint16_t zero_halves[max_vector_bytes / 2] = {};

template <class Functor, Work work, class T, std::size_t... Input>
class RowLoopOf {
 public:
  // Every element goes through the vector code, so that a result does not depend on its position.
  static HWY_FLATTEN void run(void* out, const Row* operands, std::int64_t count, std::int64_t rows,
                              std::int64_t out_step) {
    if (HWY_UNLIKELY(count < lanes())) {
      if constexpr (work != Work::Heavy && sizeof(T) >= 4 && !gives_bool) {
        if (rows == 1) {
          run_singly(static_cast<Result*>(out), operands, count);
          return;
        }
      }
      run_padded({run, sizeof...(Input), sizeof(T), sizeof(Result), lanes()}, out, operands, count, rows,
                 out_step);
      return;
    }
    run_rows(out, operands, count, rows, out_step);
  }

 private:
  using Wide = Computed<T>;
  using M = VectorFunctions<Wide>;
  static constexpr bool gives_bool = Functor::traits.has(traits::gives_bool);
  using Result = std::conditional_t<gives_bool, bool, T>;
  /// A lane then holds two elements, which are computed apart, and no instruction crosses lanes.
  static constexpr bool takes_pairs = std::same_as<T, BFloat16> && !gives_bool;

  /// The vectors of one step. Two share the cost of the loop, where the conversions leave it little else.
  static constexpr std::int64_t width = Half<T> && !gives_bool ? 2 : 1;

  /// In plain arithmetic the loop costs as much as the work. Unrolling the rest would only slow the build.
  static constexpr bool is_unrolled = is_wide_target && work != Work::Heavy && std::floating_point<T> &&
                                      !gives_bool && sizeof...(Input) <= (sizeof(T) == 4 ? 4 : 2);

  struct alignas(max_vector_bytes) Constant {
    Wide lanes[max_vector_bytes / sizeof(Wide)];
  };

  static std::int64_t lanes() { return M::lanes() * width; }

  static HWY_INLINE void run_singly(Result* results, const Row* operands, std::int64_t count) {
    const T* const inputs[] = {static_cast<const T*>(operands[Input].data)...};
    const std::int64_t masks[] = {operands[Input].index_mask...};
    for (std::int64_t i = 0; i < count; ++i)
      results[i] = M::first(Functor::template apply<M>(M::splat(inputs[Input][i & masks[Input]])...));
  }

  static HWY_NOINLINE HWY_FLATTEN void run_rows(void* out, const Row* operands, std::int64_t count,
                                                std::int64_t rows, std::int64_t out_step) {
    // Field by field: loading a whole Row that was just stored in parts would stall.
    const std::int64_t masks[] = {operands[Input].index_mask...};
    // The last step may overlap the one before it, which may be written in place. So it is computed first,
    // and held until the end.
    const bool overlaps = count % lanes() != 0;
    const std::int64_t end = overlaps ? count - lanes() : count;
    Constant constants[sizeof...(Input)];
    alignas(max_vector_bytes) Result held[max_vector_bytes / sizeof(Result)];
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* const inputs[] = {start_of(operands[Input], masks[Input], row, constants[Input])...};
      auto* const results = reinterpret_cast<Result*>(static_cast<std::byte*>(out) + row * out_step);
      std::int64_t next = 0;
      if constexpr (is_unrolled) {
        const T* cursors[] = {inputs[Input]...};
        const std::int64_t steps[] = {(lanes() & masks[Input])...};
        for (; next + 4 * lanes() <= end; next += 4 * lanes()) {
#pragma GCC unroll 4
          for (int j = 0; j < 4; ++j) {
            apply_to(results + next + j * lanes(), masks, constants, cursors[Input]...);
            ((cursors[Input] += steps[Input]), ...);
          }
        }
        if (next == count) continue;
      }
      std::int64_t at = overlaps ? end : std::exchange(next, next + lanes());
      Result* to = overlaps ? held : results + at;
      do {
        apply_to(to, masks, constants, (inputs[Input] + (at & masks[Input]))...);
        at = std::exchange(next, next + lanes());
        to = results + at;
      } while (at < end);
      if (overlaps) release(results + end, held);
    }
  }

  /// Where the vectors of an operand start in that row.
  static HWY_INLINE const T* start_of(const Row& operand, std::int64_t mask, std::int64_t row,
                                      Constant& constant) {
    const void* const first = operand.at_row(row);
    if (mask != 0) {
      if constexpr (Half<T> && !takes_pairs) M::store(constant.lanes, M::zero());
      return static_cast<const T*>(first);
    }
    M::store(constant.lanes, M::splat(load_element(static_cast<const Wide*>(first))));
    if constexpr (Half<T> && !takes_pairs) return reinterpret_cast<const T*>(zero_halves);
    return reinterpret_cast<const T*>(constant.lanes);
  }

  /// Copies the results of one step as they were stored.
  static HWY_INLINE void release(Result* to, const Result* held) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    *to = *held;
#else
    constexpr std::size_t count = hn::MaxLanes(typename M::Tag()) * width;
    const hn::CappedTag<std::uint8_t, count * sizeof(Result)> bytes;
    hn::StoreU(hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(held)), bytes,
               reinterpret_cast<std::uint8_t*>(to));
#endif
  }

  /// For a half dtype, either the elements or the constant are zeros, so it takes no branch.
  static HWY_INLINE auto load(const T* from, [[maybe_unused]] const Constant& constant) {
    if constexpr (Half<T>) {
      return hn::Or(load_widened(from), M::load(constant.lanes));
    } else {
      return M::load(from);
    }
  }

  template <class... Pointers>
  static HWY_INLINE void apply_to(Result* to, const std::int64_t* masks, const Constant* constants,
                                  Pointers... from) {
    if constexpr (takes_pairs) {
      store_pairs(to, Functor::template apply<M>(even_of(from, masks[Input])...),
                  Functor::template apply<M>(odd_of(from, masks[Input])...));
    } else if constexpr (gives_bool) {
      M::store_conditions(to, Functor::template apply<M>(load(from, constants[Input])...));
    } else if constexpr (Half<T>) {
      const auto second = Functor::template apply<M>(load(from + M::lanes(), constants[Input])...);
      store_narrowed(Functor::template apply<M>(load(from, constants[Input])...), to);
      store_narrowed(second, to + M::lanes());
    } else {
      M::store(to, Functor::template apply<M>(M::load(from)...));
    }
  }

  // A constant is a whole float, which these two leave as it is.
  using Words = hn::RebindToUnsigned<SumTag<std::conditional_t<takes_pairs, T, float>>>;
  static HWY_INLINE auto even_of(const T* from, std::int64_t mask) {
    const auto pairs = hn::LoadU(Words(), reinterpret_cast<const std::uint32_t*>(from));
    return hn::BitCast(SumTag<T>(), hn::Shl(pairs, hn::Set(Words(), static_cast<std::uint32_t>(mask & 16))));
  }
  static HWY_INLINE auto odd_of(const T* from, std::int64_t mask) {
    const auto pairs = hn::LoadU(Words(), reinterpret_cast<const std::uint32_t*>(from));
    return hn::BitCast(SumTag<T>(),
                       hn::AndNot(hn::Set(Words(), static_cast<std::uint32_t>(mask & 0xFFFF)), pairs));
  }

  /// Rounds as `narrowed` does, but twice as many at a time. Whatever NaN a functor computes is quiet
  /// already.
  template <class V>
  static HWY_INLINE void store_pairs(T* to, V even, V odd) {
    const hn::Repartition<std::int16_t, hn::DFromV<V>> tag;
    auto upper =
        hn::OddEven(hn::BitCast(tag, odd), hn::BitCast(tag, hn::ShiftRight<16>(hn::BitCast(Words(), even))));
    if constexpr (work != Work::Exact) {
      const auto lower =
          hn::OddEven(hn::BitCast(tag, hn::ShiftLeft<16>(hn::BitCast(Words(), odd))), hn::BitCast(tag, even));
      // It is positive above a tie, and at one if the upper half is odd.
      const auto excess = hn::Or(hn::Xor(lower, hn::Set(tag, -0x8000)), hn::And(upper, hn::Set(tag, 1)));
      const auto is_nan = hn::Gt(hn::And(upper, hn::Set(tag, 0x7FFF)), hn::Set(tag, 0x7F80));
      upper = hn::Sub(upper, hn::VecFromMask(tag, hn::AndNot(is_nan, hn::Gt(excess, hn::Zero(tag)))));
    }
    hn::StoreU(upper, tag, reinterpret_cast<std::int16_t*>(to));
  }
};
