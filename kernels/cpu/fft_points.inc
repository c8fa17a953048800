// Complex numbers in vectors, with a lane for each of several lines, and their way from and to a tensor.
// Included once for each Highway target, inside its namespace. The vectors are the compiler's, which can be
// shuffled by any pattern and are compiled for that target.

/// How many lines are transformed together. With wider vectors, fewer lengths would fit the cache.
template <class T>
constexpr int fft_lanes = (HWY_MAX_BYTES >= 32 ? 32 : 16) / sizeof(T);

template <class T, int lanes>
struct LanesOf {
  using Type [[gnu::vector_size(lanes * sizeof(T))]] = T;
};
template <class T>
struct LanesOf<T, 1> {
  using Type = T;
};
template <class T, int lanes>
using Lanes = typename LanesOf<T, lanes>::Type;

/// One point of each line. It has as much of `std::complex` as KISS FFT uses.
template <class T, int lanes>
struct alignas(lanes * sizeof(T)) Point {
  using V = Lanes<T, lanes>;

  Point() = default;
  /// Each part is a vector, or a number for all lanes.
  template <class Real, class Imaginary>
  HWY_INLINE Point(Real x, Imaginary y) : re(splat(x)), im(splat(y)) {}

  HWY_INLINE V real() const { return re; }
  HWY_INLINE V imag() const { return im; }
  HWY_INLINE Point conjugate() const { return {re, -im}; }
  HWY_INLINE Point operator+(const Point& other) const { return {re + other.re, im + other.im}; }
  HWY_INLINE Point operator-(const Point& other) const { return {re - other.re, im - other.im}; }
  HWY_INLINE Point operator*(T factor) const { return {re * factor, im * factor}; }
  template <int other_lanes>
  HWY_INLINE Point operator*(const Point<T, other_lanes>& other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  HWY_INLINE void operator+=(const Point& other) { *this = *this + other; }
  HWY_INLINE void operator*=(V factor) { *this = {re * factor, im * factor}; }

  HWY_INLINE Point<T, 1> first_lane() const {
    if constexpr (lanes == 1) {
      return *this;
    } else {
      return {re[0], im[0]};
    }
  }

  V re;
  V im;

 private:
  template <class Part>
  HWY_INLINE static V splat(Part part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      return static_cast<T>(part) - V{};
    } else {
      return part;
    }
  }
};

/// The lines of one tensor that are transformed together. The lanes from `count` on repeat the last.
template <class T, int lanes>
struct LineGroup {
  /// Whether they are neighbouring columns of complex numbers.
  bool are_adjacent() const {
    for (int i = 1; i < lanes; ++i) {
      if (starts[i] != starts[0] + 2 * i) return false;
    }
    return true;
  }

  T* starts[lanes];
  std::int64_t stride;  ///< In real numbers.
  int count;
};

/// Swaps the blocks of `step` by `step` lanes that lie off the diagonal.
template <int step, class V, std::size_t... lane>
HWY_INLINE void transpose_lanes(V* rows, std::index_sequence<lane...> all) {
  constexpr int lanes = sizeof...(lane);
#pragma GCC unroll 8
  for (int i = 0; i < lanes; ++i) {
    if ((i & step) != 0) continue;
    const V a = rows[i];
    const V b = rows[i + step];
    rows[i] = __builtin_shufflevector(a, b, ((lane & step) != 0 ? lanes + lane - step : lane)...);
    rows[i + step] = __builtin_shufflevector(a, b, ((lane & step) != 0 ? lanes + lane : lane + step)...);
  }
  if constexpr (step > 1) transpose_lanes<step / 2>(rows, all);
}

template <class T, std::size_t... lane>
HWY_INLINE auto load_interleaved(const T* from, std::index_sequence<lane...> /*all*/) {
  constexpr int lanes = sizeof...(lane);
  Lanes<T, lanes> a;
  Lanes<T, lanes> b;
  std::memcpy(&a, from, sizeof(a));
  std::memcpy(&b, from + lanes, sizeof(b));
  return Point<T, lanes>(__builtin_shufflevector(a, b, (2 * lane)...),
                         __builtin_shufflevector(a, b, (2 * lane + 1)...));
}

template <class T, int lanes, std::size_t... lane>
HWY_INLINE void store_interleaved(T* to, const Point<T, lanes>& x, std::index_sequence<lane...> /*all*/) {
  const auto a = __builtin_shufflevector(x.re, x.im, (lane / 2 + lane % 2 * lanes)...);
  const auto b = __builtin_shufflevector(x.re, x.im, ((lanes + lane) / 2 + lane % 2 * lanes)...);
  std::memcpy(to, &a, sizeof(a));
  std::memcpy(to + lanes, &b, sizeof(b));
}

template <class T, int lanes, std::size_t... lane>
HWY_INLINE Point<T, lanes> reversed(const Point<T, lanes>& x, std::index_sequence<lane...> /*all*/) {
  return {__builtin_shufflevector(x.re, x.re, (lanes - 1 - lane)...),
          __builtin_shufflevector(x.im, x.im, (lanes - 1 - lane)...)};
}

/// `count` real numbers of each line. The vectors are `step` apart.
template <class T, int lanes>
void load_reals(Lanes<T, lanes>* to, std::int64_t step, const LineGroup<T, lanes>& lines,
                std::int64_t count) {
  std::int64_t i = 0;
  if (step == 1 && lines.stride == 1) {
    if constexpr (lanes == 1) {
      std::copy_n(lines.starts[0], count, to);
      return;
    } else {
      for (; i + lanes <= count; i += lanes) {
        Lanes<T, lanes> rows[lanes];
#pragma GCC unroll 8
        for (int j = 0; j < lanes; ++j) std::memcpy(&rows[j], lines.starts[j] + i, sizeof(rows[j]));
        transpose_lanes<lanes / 2>(rows, std::make_index_sequence<lanes>());
#pragma GCC unroll 8
        for (int j = 0; j < lanes; ++j) to[i + j] = rows[j];
      }
    }
  }
  for (; i < count; ++i) {
    T* const numbers = reinterpret_cast<T*>(to + i * step);
#pragma GCC unroll 8
    for (int j = 0; j < lanes; ++j) numbers[j] = lines.starts[j][i * lines.stride];
  }
}

/// Stores as many adjacent numbers of each line as fill whole vectors, and returns how many that is.
template <class T, int lanes>
HWY_INLINE std::int64_t store_rows(const LineGroup<T, lanes>& lines, const Lanes<T, lanes>* from,
                                   std::int64_t count, T scale) {
  if constexpr (lanes == 1) {
    T* const to = lines.starts[0];
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) to[i] = from[i] * scale;
  } else {
    for (std::int64_t i = 0; i + lanes <= count; i += lanes) {
      Lanes<T, lanes> rows[lanes];
#pragma GCC unroll 8
      for (int j = 0; j < lanes; ++j) rows[j] = from[i + j] * scale;
      transpose_lanes<lanes / 2>(rows, std::make_index_sequence<lanes>());
#pragma GCC unroll 8
      for (int j = 0; j < lanes; ++j) {
        if (j < lines.count) std::memcpy(lines.starts[j] + i, &rows[j], sizeof(rows[j]));
      }
    }
  }
  return count - count % lanes;
}

template <class T, int lanes>
void store_reals(const LineGroup<T, lanes>& lines, const Lanes<T, lanes>* from, std::int64_t step,
                 std::int64_t count, T scale) {
  std::int64_t i = step == 1 && lines.stride == 1 ? store_rows(lines, from, count, scale) : 0;
  for (; i < count; ++i) {
    const T* const numbers = reinterpret_cast<const T*>(from + i * step);
    for (int j = 0; j < lines.count; ++j) lines.starts[j][i * lines.stride] = numbers[j] * scale;
  }
}

/// The parts of the points in order, as a line of twice as many real numbers.
template <class T, int lanes>
Lanes<T, lanes>* parts_of(Point<T, lanes>* points) {
  return reinterpret_cast<Lanes<T, lanes>*>(points);
}

/// How many points ahead a column is fetched, since the processor does not follow long strides.
constexpr std::int64_t fft_prefetch = 8;

template <class T, int lanes>
void load_points(Point<T, lanes>* to, LineGroup<T, lanes> lines, std::int64_t count) {
  if (lines.stride == 2) {
    lines.stride = 1;
    load_reals(parts_of(to), 1, lines, 2 * count);
    return;
  }
  if constexpr (lanes > 1) {
    if (lines.are_adjacent()) {
      for (std::int64_t i = 0; i < count; ++i) {
        __builtin_prefetch(lines.starts[lanes - 1] + std::min(i + fft_prefetch, count - 1) * lines.stride);
        to[i] = load_interleaved(lines.starts[0] + i * lines.stride, std::make_index_sequence<lanes>());
      }
      return;
    }
  }
  load_reals(parts_of(to), 2, lines, count);
  for (T*& start : lines.starts) ++start;
  load_reals(parts_of(to) + 1, 2, lines, count);
}

template <class T, int lanes>
void store_points(LineGroup<T, lanes> lines, Point<T, lanes>* from, std::int64_t count, T scale) {
  if (lines.stride == 2) {
    lines.stride = 1;
    store_reals(lines, parts_of(from), 1, 2 * count, scale);
    return;
  }
  if constexpr (lanes > 1) {
    if (lines.are_adjacent()) {
      for (std::int64_t i = 0; i < count; ++i) {
        __builtin_prefetch(lines.starts[lanes - 1] + std::min(i + fft_prefetch, count - 1) * lines.stride, 1);
        store_interleaved(lines.starts[0] + i * lines.stride, from[i] * scale,
                          std::make_index_sequence<lanes>());
      }
      return;
    }
  }
  store_reals(lines, parts_of(from), 2, count, scale);
  for (T*& start : lines.starts) ++start;
  store_reals(lines, parts_of(from) + 1, 2, count, scale);
}
