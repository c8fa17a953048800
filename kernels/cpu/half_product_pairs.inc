// A large product of bfloat16 with AVX512-BF16, whose one instruction adds two products to each lane. Both
// factors are packed as pairs: 32-bit words with two neighbours along the depth. Included by
// half_product_loops.cpp.

using Pairs = hn::RebindToUnsigned<Floats>;
using PairMatrix = Matrix<uint32_t>;

constexpr int pair_rows = 6;
constexpr int pair_vectors = 4;
constexpr int64_t pair_columns = pair_vectors * lanes;
constexpr int64_t max_pair_depth = 1024;
/// The elements in a block of `b`.
constexpr int64_t pair_block = 64 << 10;
static_assert(pair_block / 2 + (HalfProductLoops::max_pair_rows + lanes) * (max_pair_depth / 2 + lanes) <=
              HalfProductLoops::pair_scratch_size);

constexpr int64_t rounded_up(int64_t size, int64_t unit) { return (size + unit - 1) / unit * unit; }

/// Packs a factor, and notes the smallest exponent of its elements that are not 0.
class PairPacker {
 public:
  // GCC would compile an implicit one for the baseline instruction set.
  PairPacker() : least_(hn::Set(Bits(), 0xFFFF)) {}

  /// Copies `from`, whose rows are along the depth, to panels of `width` columns that follow each other.
  /// Zeros fill the last pair and the last vector.
  void pack_panels(const HalfMatrix from, uint32_t* to, int64_t width) {
    const int64_t depth = (from.rows + 1) / 2;
    if (from.column_stride == 1) {
      interleave(from, to, width);
      return;
    }
    for (int64_t j = 0; j < from.columns; j += lanes) {
      const HalfMatrix columns = from.some_columns(j, std::min(lanes, from.columns - j));
      const PairMatrix pairs{to + j / width * width * depth + j % width, depth, lanes, width};
      if (from.row_stride == 1) {
        transpose(columns, pairs);
      } else {
        gather(columns, pairs);
      }
    }
  }

  /// Copies a left factor, in the orientation that it has.
  PairMatrix pack_left(const HalfMatrix a, uint32_t* to) {
    // An odd number of cache lines keeps the rows from competing for one set of the cache.
    const auto pitch_for = [](int64_t size) { return rounded_up(size, lanes) | lanes; };
    const int64_t depth = (a.columns + 1) / 2;
    if (a.column_stride != 1) {
      pack_panels(a.transposed(), to, pitch_for(a.rows));
      return {to, a.rows, depth, 1, pitch_for(a.rows)};
    }
    const PairMatrix pairs{to, a.rows, depth, pitch_for(depth)};
    auto least = least_;
    for (int64_t i = 0; i < a.rows; ++i) {
      for (int64_t k = 0; k < a.columns; k += 2 * lanes) {
        prefetch(&a.at(i, k), 2 * a.row_stride);
        hn::Store(noted(load_some(&a.at(i, k), a.columns - k), least), Pairs(), &pairs.at(i, k / 2));
      }
    }
    least_ = least;
    return pairs;
  }

  /// Whether no product or sum can be denormal. That holds if the last place of each product is a normal
  /// number.
  bool is_safe_with(const PairPacker& other) const {
    constexpr int bias = 127;
    constexpr int places = 7;
    const int own = exponent();
    const int others = other.exponent();
    return own > 0 && others > 0 && own + others - 2 * (bias + places) >= 1 - bias;
  }

 private:
  using Halves = hn::Vec<Bits>;

  /// Up to a vector's worth of elements, and then zeros.
  static HWY_INLINE Halves load_some(const uint16_t* from, int64_t count) {
    return count >= 2 * lanes ? hn::LoadU(Bits(), from)
                              : hn::MaskedLoad(hn::FirstN(Bits(), count), Bits(), from);
  }

  /// Doubling drops the sign, and subtracting 1 makes 0 the largest number.
  static HWY_INLINE hn::Vec<Pairs> noted(Halves x, Halves& least) {
    least = hn::Min(least, hn::Sub(hn::Add(x, x), hn::Set(Bits(), 1)));
    return hn::BitCast(Pairs(), x);
  }

  /// With its bias.
  int exponent() const {
    const auto pairs = hn::BitCast(Pairs(), least_);
    const auto lesser = hn::Min(hn::ShiftRight<16>(pairs), hn::And(pairs, hn::Set(Pairs(), 0xFFFF)));
    return static_cast<int>((hn::GetLane(hn::MinOfLanes(Pairs(), lesser)) + 1) >> 8);
  }

  /// The first halves of two vectors, with their elements in turn, or with `Upper` the second halves.
  template <bool Upper, class Lane>
  static HWY_INLINE __m512i zip(__m512i x, __m512i y) {
    constexpr int count = 64 / sizeof(Lane);
    alignas(64) static constexpr auto order = [] {
      std::array<Lane, count> indices{};
      for (int i = 0; i < count; ++i) indices[i] = i / 2 + i % 2 * count + (Upper ? count / 2 : 0);
      return indices;
    }();
    const __m512i indices = _mm512_load_si512(order.data());
    return sizeof(Lane) == 2 ? _mm512_permutex2var_epi16(x, indices, y)
                             : _mm512_permutex2var_epi32(x, indices, y);
  }

  void interleave(const HalfMatrix from, uint32_t* to, int64_t width) {
    const int64_t depth = (from.rows + 1) / 2;
    auto least = least_;
    for (int64_t k = 0; k < from.rows; k += 2) {
      const uint16_t* const even = from.data + k * from.row_stride;
      for (int64_t first = 0; first < from.columns; first += width) {
        uint32_t* const target = to + first * depth + k / 2 * width;
        const int64_t count = std::min(width, from.columns - first);
        for (int64_t j = 0; j < count; j += 2 * lanes) {
          const uint16_t* const source = even + first + j;
          const __m512i x = noted(load_some(source, count - j), least).raw;
          const __m512i y = k + 1 < from.rows
                                ? noted(load_some(source + from.row_stride, count - j), least).raw
                                : hn::Zero(Pairs()).raw;
          _mm512_store_si512(target + j, zip<false, uint16_t>(x, y));
          if (j + lanes < count) _mm512_store_si512(target + j + lanes, zip<true, uint16_t>(x, y));
        }
      }
    }
    least_ = least;
  }

  void transpose(const HalfMatrix from, const PairMatrix to) {
    auto least = least_;
    for (int64_t k = 0; k < to.rows; k += lanes) {
      __m512i square[lanes];
      const uint16_t* source = from.data + 2 * k;
#pragma GCC unroll 16
      for (int j = 0; j < lanes; ++j) {
        square[j] = j < from.columns
                        ? noted(load_some(source + j * from.column_stride, from.rows - 2 * k), least).raw
                        : hn::Zero(Pairs()).raw;
      }
#pragma GCC unroll 4
      for (int round = 1; round < lanes; round *= 2) {
        __m512i mixed[lanes];
#pragma GCC unroll 8
        for (int i = 0; i < lanes / 2; ++i) {
          mixed[2 * i] = zip<false, uint32_t>(square[i], square[i + lanes / 2]);
          mixed[2 * i + 1] = zip<true, uint32_t>(square[i], square[i + lanes / 2]);
        }
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i) square[i] = mixed[i];
      }
#pragma GCC unroll 16
      for (int i = 0; i < lanes; ++i) {
        if (k + i < to.rows) _mm512_store_si512(to.data + (k + i) * to.row_stride, square[i]);
      }
    }
    least_ = least;
  }

  void gather(const HalfMatrix from, const PairMatrix to) {
    for (int64_t k = 0; k < from.rows; k += 2) {
      HWY_ALIGN uint16_t halves[2 * lanes] = {};
      for (int64_t j = 0; j < from.columns; ++j) {
        halves[2 * j] = from.at(k, j);
        if (k + 1 < from.rows) halves[2 * j + 1] = from.at(k + 1, j);
      }
      hn::Store(noted(hn::Load(Bits(), halves), least_), Pairs(), &to.at(k / 2, 0));
    }
  }

  Halves least_;
};

/// Brings the next block of `b` from memory, a few lines in each turn of the innermost loop.
struct Lookahead {
  /// The steps of depth in a turn.
  static constexpr int64_t period = 8;

  HalfMatrix runs{};  ///< What is left of the block, turned so that its rows are dense.
  int64_t share = 0;
  int64_t offset = 0;

  HWY_INLINE void fetch_share() {
    for (int64_t i = 0; i < share && runs.rows > 0; ++i) {
      __builtin_prefetch(runs.data + offset, /*rw=*/0, /*locality=*/2);
      offset += line;
      if (offset < runs.columns) continue;
      offset = 0;
      if (--runs.rows > 0) runs.data += runs.row_stride;
    }
  }
};

/// The intrinsic would need a Highway target of its own.
HWY_INLINE __m512 add_pair_products(__m512 sums, __m512i a, __m512i b) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

/// `Rows` rows and up to `Vectors` vectors of columns of the product.
template <int Rows, int Vectors>
void multiply_pair_tile(const Matrix<float>& out, const PairMatrix& a, const uint32_t* panel, Write write,
                        Lookahead& next) {
  Sums sums[Rows][Vectors];
#pragma GCC unroll 24
  for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] = hn::Zero(Floats());
  const int64_t pitch = a.row_stride;
  const int64_t step = a.column_stride;
  const uint32_t* left = a.data;
  for (int64_t remaining = a.columns; remaining > 0; remaining -= Lookahead::period) {
    next.fetch_share();
    for (int64_t k = std::min(remaining, Lookahead::period); k > 0;
         --k, left += step, panel += pair_columns) {
      hn::Vec<Pairs> row[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) row[j] = hn::Load(Pairs(), panel + j * lanes);
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) {
        const auto factor = hn::Set(Pairs(), left[i * pitch]);
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j)
          sums[i][j] = Sums{add_pair_products(sums[i][j].raw, factor.raw, row[j].raw)};
      }
    }
  }
  const auto last = hn::FirstN(Floats(), out.columns - (Vectors - 1) * lanes);
  float* const first = out.data;
  const int64_t out_pitch = out.row_stride;
#pragma GCC unroll 24
  for (int i = 0; i < Rows * Vectors; ++i) {
    float* const target = first + i / Vectors * out_pitch + i % Vectors * lanes;
    const Sums sum = sums[i / Vectors][i % Vectors];
    if (i % Vectors + 1 < Vectors) {
      hn::StoreU(write == Write::Add ? hn::Add(sum, hn::LoadU(Floats(), target)) : sum, Floats(), target);
    } else {
      hn::BlendedStore(write == Write::Add ? hn::Add(sum, hn::MaskedLoad(last, Floats(), target)) : sum, last,
                       Floats(), target);
    }
  }
}

void multiply_pair_block(const Matrix<float>& out, const PairMatrix& a, const uint32_t* panels, Write write,
                         const HalfMatrix& next_block) {
  static constexpr auto loops = []<int... Shapes>(std::integer_sequence<int, Shapes...> /*shapes*/) {
    return std::array{&multiply_pair_tile<Shapes % pair_rows + 1, Shapes / pair_rows + 1>...};
  }(std::make_integer_sequence<int, pair_rows * pair_vectors>());
  const int64_t strips = (out.rows - 1) / pair_rows + 1;
  Lookahead next{next_block.column_stride == 1 ? next_block : next_block.transposed()};
  if (next.runs.column_stride == 1) {
    const int64_t turns =
        strips * ((out.columns - 1) / pair_columns + 1) * ((a.columns - 1) / Lookahead::period + 1);
    next.share = (next.runs.rows * rounded_up(next.runs.columns, line) / line + turns - 1) / turns;
  }
  for (int64_t j = 0; j < out.columns; j += pair_columns) {
    const int64_t columns = std::min(pair_columns, out.columns - j);
    for (int64_t i = 0, rows = 0; i < out.rows; i += rows) {
      // Two tiles of middling height are quicker than a full one and a sliver.
      const int64_t left = out.rows - i;
      rows = left <= pair_rows ? left : std::min<int64_t>(pair_rows, (left + 1) / 2);
      loops[(columns - 1) / lanes * pair_rows + rows - 1](out.some_rows(i, rows).some_columns(j, columns),
                                                          a.some_rows(i, rows), panels + j * a.columns, write,
                                                          next);
    }
  }
}

bool by_pairs(const Matrix<float>& out, const HalfMatrix& a, const HalfMatrix& b, Write write,
              uint32_t* scratch) {
  // A block is long in the direction in which `b` is dense.
  const int64_t most_depth = b.column_stride == 1 ? (a.rows < 64 ? 128 : 256) : max_pair_depth;
  const int64_t depth = rounded_up((b.rows - 1) / ((b.rows - 1) / most_depth + 1) + 1, line);
  const int64_t width =
      b.column_stride == 1 ? pair_block / depth / pair_columns * pair_columns : pair_columns;
  const auto block_at = [&](int64_t k, int64_t j) {
    if (k >= b.rows) return HalfMatrix{};
    return b.some_rows(k, std::min(depth, b.rows - k)).some_columns(j, std::min(width, b.columns - j));
  };
  for (int64_t k = 0; k < b.rows; k += depth, write = Write::Add) {
    PairPacker left;
    const PairMatrix pairs =
        left.pack_left(a.some_columns(k, std::min(depth, b.rows - k)), scratch + pair_block / 2);
    PairPacker right;
    for (int64_t j = 0; j < b.columns; j += width) {
      const HalfMatrix block = block_at(k, j);
      right.pack_panels(block, scratch, pair_columns);
      if (!left.is_safe_with(right)) return false;
      multiply_pair_block(out.some_columns(j, block.columns), pairs, scratch, write,
                          j + width < b.columns ? block_at(k, j + width) : block_at(k + depth, 0));
    }
  }
  return true;
}

auto pair_loop() { return __builtin_cpu_supports("avx512bf16") != 0 ? by_pairs : nullptr; }
