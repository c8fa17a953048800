// KISS FFT does most butterflies, on several lines at once. Around it are the steps that bring any transform
// to lengths for which it is quick: a long line becomes a matrix, a large prime factor a convolution, and
// real numbers half as many complex ones.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/fft.h"
#include "kernels/cpu/workspace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fft_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/fft_points.inc"

// KISS FFT's template computes in `std::complex`. In this namespace that name finds a vector of points, and
// the template is compiled for this instruction set. The standard headers that it includes are already above.
namespace kiss {
namespace std {
using ::std::acos, ::std::conj, ::std::size_t, ::std::swap, ::std::vector;  // NOLINT(misc-unused-using-decls)

template <class T>
using complex = Point<T, fft_lanes<T>>;

/// For its twiddle factors, which are the same in all lanes.
template <class T, int lanes>
Point<T, lanes> exp(const Point<T, lanes>& power) {
  const ::std::complex<double> value = ::std::exp(::std::complex<double>(power.re[0], power.im[0]));
  return {value.real(), value.imag()};
}
}  // namespace std

#undef KISSFFT_CLASS_HH
#include <kissfft.hh>
}  // namespace kiss

/// The most complex points of a line that is transformed in one lane. A column alone would use little of each
/// cache line that it reads.
constexpr std::int64_t longest_row_in_lane = 2048;
constexpr std::int64_t longest_column_in_lane = 32768;

/// What a point costs in one pass, in cheap elements.
constexpr std::int64_t fft_point_cost = 4;

template <class Tables>
std::shared_ptr<const FftTables> make_tables(std::int64_t n, bool is_inverse) {
  return std::shared_ptr<const FftTables>(new Tables(n, is_inverse));
}

template <class Tables>
std::shared_ptr<const Tables> cached(std::int64_t n, bool is_inverse) {
  return std::static_pointer_cast<const Tables>(cached_fft_tables(make_tables<Tables>, n, is_inverse));
}

template <class T, int lanes = 1>
Point<T, lanes> point_of(std::complex<double> value) {
  return {value.real(), value.imag()};
}

/// The butterfly of an odd prime, on points that are `apart`. It takes the points in mirrored pairs, and so
/// needs a quarter of the multiplications of KISS FFT's. `roots` are those of unity, `step` apart.
template <class T, int lanes>
void join_prime(Point<T, lanes>* points, std::int64_t apart, int prime, const Point<T, 1>* roots,
                std::int64_t step) {
  using P = Point<T, lanes>;
  P sums[max_fft_prime / 2 + 1];
  P differences[max_fft_prime / 2 + 1];
  const P first = points[0];
  P total = first;
  for (int j = 1; 2 * j < prime; ++j) {
    sums[j] = points[j * apart] + points[(prime - j) * apart];
    differences[j] = points[j * apart] - points[(prime - j) * apart];
    total += sums[j];
  }
  points[0] = total;
  for (int k = 1; 2 * k < prime; ++k) {
    P even = first;
    P odd(0, 0);
    for (int j = 1, power = k; 2 * j < prime; ++j, power += power + k < prime ? k : k - prime) {
      even += sums[j] * roots[power * step].re;
      odd += differences[j] * roots[power * step].im;
    }
    const P turned(-odd.im, odd.re);
    points[k * apart] = even + turned;
    points[(prime - k) * apart] = even - turned;
  }
}

/// A transform of a length with small factors, in each lane. KISS FFT takes those up to 5.
template <class T, int lanes>
class SmoothFft : public FftTables {
 public:
  using P = Point<T, lanes>;

  SmoothFft(std::int64_t n, bool is_inverse) : n_(n), kiss_(five_smooth_part(n), is_inverse) {
    bytes = n * static_cast<std::int64_t>(sizeof(P));
    std::int64_t rest = n / five_smooth_part(n);
    if (rest == 1) return;
    for (int prime = 7; rest > 1; ++prime) {
      for (; rest % prime == 0; rest /= prime) primes_.push_back(prime);
    }
    const RootsOfUnity roots(n, is_inverse);
    for (std::int64_t power = 0; power < n; ++power) roots_.push_back(point_of<T>(roots(power)));
  }

  /// Of every `stride`th point, where that is the product of the first `level` primes.
  void transform(const P* in, P* out, std::size_t level = 0, std::int64_t stride = 1) const {
    if (level == primes_.size()) {
      if (stride == n_) {
        *out = *in;
      } else {
        kiss_.transform(in, out, 0, 1, stride);
      }
      return;
    }
    const int prime = primes_[level];
    const std::int64_t rest = n_ / (stride * prime);
    for (int j = 0; j < prime; ++j) transform(in + j * stride, out + j * rest, level + 1, stride * prime);
    for (std::int64_t k = 0; k < rest; ++k) {
      for (int j = 1; k > 0 && j < prime; ++j) out[j * rest + k] = out[j * rest + k] * roots_[j * k * stride];
      join_prime(out + k, rest, prime, roots_.data(), rest * stride);
    }
  }

 private:
  std::int64_t n_;
  kiss::kissfft<T> kiss_;
  std::vector<int> primes_;  ///< The factors above 5.
  std::vector<Point<T, 1>> roots_;
};

/// That of one long line, by Bailey's four steps. As a matrix, its columns are transformed and twiddled. They
/// become the rows of the result, whose columns are transformed in turn. Threads share the columns.
template <class T>
class SmoothFft<T, 1> : public FftTables {
 public:
  SmoothFft(std::int64_t n, bool is_inverse)
      : height_(middle_divisor(n)),
        width_(n / height_),
        is_inverse_(is_inverse),
        roots_(n, is_inverse),
        steps_(height_) {
    for (std::int64_t row = 0; row < height_; ++row) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Point<T, 1> root = point_of<T>(roots_(row * lane % n));
        steps_[row].re[lane] = root.re;
        steps_[row].im[lane] = root.im;
      }
    }
    bytes = (height_ + width_) * static_cast<std::int64_t>(sizeof(Wide));
  }

  void transform(Point<T, 1>* in, Point<T, 1>* out) const {
    transform_columns(parts_of(in), parts_of(out), height_, width_);
    transform_columns(parts_of(out), parts_of(out), width_, height_);
  }

 private:
  static constexpr int lanes = fft_lanes<T>;
  using Wide = Point<T, lanes>;

  static LineGroup<T, lanes> lines_of(T* matrix, std::int64_t first, std::int64_t count, std::int64_t apart,
                                      std::int64_t stride) {
    LineGroup<T, lanes> lines{{}, 2 * stride, static_cast<int>(std::min<std::int64_t>(lanes, count - first))};
    for (int i = 0; i < lanes; ++i)
      lines.starts[i] = matrix + 2 * (first + std::min(i, lines.count - 1)) * apart;
    return lines;
  }

  /// The first pass is the one that is not in place.
  void transform_columns(T* in, T* out, std::int64_t rows, std::int64_t columns) const {
    const std::int64_t grain = grain_size / (fft_point_cost * lanes * rows);
    parallel_for(0, (columns - 1) / lanes + 1, grain, [&](std::int64_t from, std::int64_t to) HWY_ATTR {
      const auto fft = cached<SmoothFft<T, lanes>>(rows, is_inverse_);
      const Workspace memory(2 * rows, sizeof(Wide));
      Wide* const points = memory.data<Wide>();
      Wide* const results = points + rows;
      for (std::int64_t first = from * lanes; first < to * lanes; first += lanes) {
        const LineGroup<T, lanes> source = lines_of(in, first, columns, 1, columns);
        load_points(points, source, rows);
        fft->transform(points, results);
        if (in != out) {
          for (std::int64_t row = 1; row < rows; ++row)
            results[row] = results[row] * (steps_[row] * point_of<T>(roots_(row * first)));
        }
        store_points(in == out ? source : lines_of(out, first, columns, rows, 1), results, rows, T{1});
      }
    });
  }

  std::int64_t height_;
  std::int64_t width_;
  bool is_inverse_;
  RootsOfUnity roots_;
  std::vector<Wide> steps_;  ///< For each row, the twiddle factors of the first columns.
};

/// A complex transform of any length. With a large prime factor it is Bluestein's convolution with a chirp.
template <class T, int lanes>
class ComplexFft : public FftTables {
 public:
  using P = Point<T, lanes>;

  ComplexFft(std::int64_t n, bool is_inverse)
      : length_(working_fft_length(n)), smooth_(length_, is_inverse && length_ == n) {
    bytes = smooth_.bytes;
    if (length_ == n) return;
    bytes += (n + length_) * static_cast<std::int64_t>(2 * sizeof(T));
    chirp_.resize(n);
    filter_.resize(length_);
    const RootsOfUnity roots(2 * n, is_inverse);
    const Workspace memory(2 * length_, sizeof(P));
    P* const taps = memory.data<P>();
    std::fill_n(taps, length_, P(0, 0));
    // The square of `i`, modulo a whole turn.
    for (std::int64_t i = 0, square = 0; i < n; square = (square + 2 * i + 1) % (2 * n), ++i) {
      chirp_[i] = point_of<T>(roots(square));
      taps[i] = taps[i == 0 ? 0 : length_ - i] = P(chirp_[i].re, -chirp_[i].im);
    }
    smooth_.transform(taps, taps + length_);
    const auto scale = static_cast<T>(1 / static_cast<double>(length_));
    for (std::int64_t i = 0; i < length_; ++i) filter_[i] = taps[length_ + i].first_lane() * scale;
  }

  /// How many points `in` and `out` must have room for.
  std::int64_t room() const { return length_; }

  bool overwrites_input() const { return !chirp_.empty(); }

  void transform(P* in, P* out) const {
    const std::int64_t n = std::ssize(chirp_);
    if (n == 0) {
      smooth_.transform(in, out);
      return;
    }
    const Point<T, 1>* const chirp = chirp_.data();
    const Point<T, 1>* const filter = filter_.data();
#pragma omp simd
    for (std::int64_t i = 0; i < n; ++i) in[i] = in[i] * chirp[i];
    std::memset(static_cast<void*>(in + n), 0, (length_ - n) * sizeof(P));
    smooth_.transform(in, out);
    // Between two conjugations, the forward transform is the inverse.
#pragma omp simd
    for (std::int64_t i = 0; i < length_; ++i) in[i] = (out[i] * filter[i]).conjugate();
    smooth_.transform(in, out);
#pragma omp simd
    for (std::int64_t i = 0; i < n; ++i) out[i] = out[i].conjugate() * chirp[i];
  }

 private:
  std::int64_t length_;
  SmoothFft<T, lanes> smooth_;
  std::vector<Point<T, 1>> chirp_;
  std::vector<Point<T, 1>> filter_;
};

/// Converts between the transform of `2 * n` real numbers and that of the `n` complex ones that pair them.
template <class T>
class RealSplit : public FftTables {
 public:
  RealSplit(std::int64_t n, bool is_inverse) : n_(n), twiddles_(n / 2 + 1) {
    const RootsOfUnity roots(2 * n, is_inverse);
    for (std::int64_t k = 0; k <= n / 2; ++k) {
      const std::complex<double> root = is_inverse ? roots(k) : -roots(k);
      twiddles_[k] = {-root.imag(), root.real()};
    }
    bytes = n * static_cast<std::int64_t>(sizeof(T));
  }

  /// In place, on `n + 1` points. Going forward, the last must repeat the first, and the results are doubled.
  template <int lanes>
  void convert(Point<T, lanes>* points) const {
    std::int64_t k = 0;
    if constexpr (lanes == 1) k = convert_neighbours(points, std::make_index_sequence<fft_lanes<T>>());
    for (; k <= n_ / 2; ++k) {
      const Point<T, lanes> mirrored = points[n_ - k].conjugate();
      const Point<T, lanes> even = points[k] + mirrored;
      const Point<T, lanes> odd = (points[k] - mirrored) * twiddles_[k];
      points[n_ - k] = (even - odd).conjugate();
      points[k] = even + odd;
    }
  }

 private:
  /// The same steps for one line, on whole vectors from both ends. Returns how far it came.
  template <std::size_t... lane>
  std::int64_t convert_neighbours(Point<T, 1>* points, std::index_sequence<lane...> all) const {
    constexpr int lanes = sizeof...(lane);
    std::int64_t k = 0;
    for (; k + lanes <= n_ / 2; k += lanes) {
      T* const high = parts_of(points + n_ - k - (lanes - 1));
      const Point<T, lanes> own = load_interleaved(parts_of(points + k), all);
      const Point<T, lanes> mirrored = reversed(load_interleaved(high, all), all).conjugate();
      const Point<T, lanes> even = own + mirrored;
      const Point<T, lanes> odd = (own - mirrored) * load_interleaved(&twiddles_[k].re, all);
      store_interleaved(high, reversed(even - odd, all).conjugate(), all);
      store_interleaved(parts_of(points + k), even + odd, all);
    }
    return k;
  }

  std::int64_t n_;
  std::vector<Point<T, 1>> twiddles_;
};

/// The points of the transform, and of the complex one that stands for it.
struct FftLengths {
  explicit FftLengths(const FftPass& pass)
      : signal((pass.kind == FftKind::ComplexToReal ? pass.out : pass.in).size(pass.dim)),
        complex(pass.kind != FftKind::ComplexToComplex && signal % 2 == 0 ? signal / 2 : signal) {}

  std::int64_t signal;
  std::int64_t complex;
};

/// One thread's share of a pass.
template <class T, int lanes>
class LineTransformer {
 public:
  LineTransformer(const FftPass& pass, FftLengths lengths)
      : pass_(pass),
        n_(lengths.signal),
        scale_(static_cast<T>(pass.scale)),
        fft_(cached<ComplexFft<T, lanes>>(lengths.complex, pass.is_inverse)),
        split_(lengths.complex < n_ ? cached<RealSplit<T>>(lengths.complex, pass.is_inverse) : nullptr),
        input_memory_(fft_->room() + (split_ ? 1 : 0), sizeof(P)),
        output_memory_(std::max(fft_->room() + (split_ ? 1 : 0),
                                pass.kind == FftKind::ComplexToReal ? 0 : pass.out.size(pass.dim)),
                       sizeof(P)),
        a_(input_memory_.data<P>()),
        b_(output_memory_.data<P>()) {}

  void transform(std::int64_t from, std::int64_t to) const {
    const std::int64_t in_parts = pass_.kind == FftKind::RealToComplex ? 1 : 2;
    const std::int64_t out_parts = pass_.kind == FftKind::ComplexToReal ? 1 : 2;
    T* const source = static_cast<T*>(pass_.in.raw_data());
    T* const target = static_cast<T*>(pass_.out.raw_data());
    Group in{{}, pass_.in.strides()[pass_.dim] * in_parts, 0};
    Group out{{}, pass_.out.strides()[pass_.dim] * out_parts, 0};
    FftLineCursor line(pass_, from);
    for (; from < to; from += lanes) {
      in.count = out.count = static_cast<int>(std::min<std::int64_t>(lanes, to - from));
      for (int i = 0; i < lanes; ++i) {
        in.starts[i] = source + line.in * in_parts;
        out.starts[i] = target + line.out * out_parts;
        if (from + i + 1 < to) line.advance();
      }
      switch (pass_.kind) {
        case FftKind::ComplexToComplex: complex_to_complex(in, out); break;
        case FftKind::RealToComplex: real_to_complex(in, out); break;
        case FftKind::ComplexToReal: complex_to_real(in, out); break;
      }
    }
  }

 private:
  using P = Point<T, lanes>;
  using V = Lanes<T, lanes>;
  using Group = LineGroup<T, lanes>;

  /// Completes a Hermitian spectrum up to `end`.
  void mirror(P* points, std::int64_t end) const {
    for (std::int64_t k = n_ / 2 + 1; k < end; ++k) points[k] = points[n_ - k].conjugate();
  }

  /// The points of a line that can be read where they are, or null.
  P* in_place(const Group& in, std::int64_t stride) const {
    const bool fits = lanes == 1 && in.stride == stride && !fft_->overwrites_input();
    return fits ? reinterpret_cast<P*>(in.starts[0]) : nullptr;
  }

  void complex_to_complex(const Group& in, const Group& out) const {
    P* const points = in_place(in, 2);
    if (points == nullptr) load_points(a_, in, n_);
    fft_->transform(points == nullptr ? a_ : points, b_);
    store_points(out, b_, n_, scale_);
  }

  void real_to_complex(const Group& in, const Group& out) const {
    if (split_) {
      P* const points = in_place(in, 1);
      if (points == nullptr) load_reals(parts_of(a_), 1, in, n_);
      fft_->transform(points == nullptr ? a_ : points, b_);
      b_[n_ / 2] = b_[0];
      split_->convert(b_);
    } else {
      load_reals(parts_of(b_), 1, in, n_);
      for (std::int64_t i = 0; i < n_; ++i) a_[i] = {parts_of(b_)[i], 0};
      fft_->transform(a_, b_);
      b_[0].im = V{};
    }
    const std::int64_t bins = pass_.out.size(pass_.dim);
    mirror(b_, bins);
    store_points(out, b_, bins, split_ ? scale_ / 2 : scale_);
  }

  void complex_to_real(const Group& in, const Group& out) const {
    load_points(a_, in, n_ / 2 + 1);
    a_[0].im = V{};
    if (split_) {
      a_[n_ / 2].im = V{};
      split_->convert(a_);
    } else {
      mirror(a_, n_);
    }
    fft_->transform(a_, b_);
    for (std::int64_t i = 0; !split_ && i < n_; ++i) parts_of(b_)[i] = b_[i].re;
    store_reals(out, parts_of(b_), 1, n_, scale_);
  }

  const FftPass& pass_;
  std::int64_t n_;
  T scale_;
  std::shared_ptr<const ComplexFft<T, lanes>> fft_;
  std::shared_ptr<const RealSplit<T>> split_;
  Workspace input_memory_;
  Workspace output_memory_;
  P* a_;
  P* b_;
};

template <class T>
void transform_lines_of(const FftPass& pass) {
  constexpr int lanes = fft_lanes<T>;
  const FftLengths lengths(pass);
  const std::int64_t lines = pass.out.numel() / pass.out.size(pass.dim);
  const std::int64_t cost = fft_point_cost * lengths.complex;
  const bool has_columns = lines >= lanes && pass.out.strides()[pass.dim] >= lanes;
  if (lengths.complex > (has_columns ? longest_column_in_lane : longest_row_in_lane)) {
    parallel_tasks(lines, cost, [&](std::int64_t line) HWY_ATTR {
      LineTransformer<T, 1>(pass, lengths).transform(line, line + 1);
    });
    return;
  }
  parallel_for(
      0, (lines - 1) / lanes + 1, grain_size / (cost * lanes),
      [&](std::int64_t from, std::int64_t to) HWY_ATTR {
        LineTransformer<T, lanes>(pass, lengths).transform(from * lanes, std::min(to * lanes, lines));
      });
}

void transform_any_lines(const FftPass& pass) {
  if (pass.out.dtype() == ScalarType::Float64 || pass.out.dtype() == ScalarType::Complex128) {
    transform_lines_of<double>(pass);
  } else {
    transform_lines_of<float>(pass);
  }
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(transform_any_lines);

void transform_lines(const FftPass& pass) { HWY_DYNAMIC_DISPATCH(transform_any_lines)(pass); }

}  // namespace opyard::kernels::cpu
#endif
