#pragma once

// Calling LAPACK, which is loaded at first use. Fortran takes everything by address, so no caller needs to be
// compiled for each dtype.
//
// LAPACK answers an invalid argument by printing or by ending the process, so none may reach it: no matrix
// may be empty, and the routines that scale their input must be given finite numbers.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <vector>

#include <opyard/tensor/dtype.h>

namespace opyard::kernels::cpu {

/// By their real names, without the letter of the dtype. Those up to `Trsm` have no `info`.
enum class Routine : std::uint8_t {
  Laswp,
  Larft,
  Larfb,
  Gemm,
  Trsm,
  Getrf,
  Getrs,
  Potrf,
  Potri,
  Sytrf,
  Sytrs2,
  Hetrf,
  Hetrs2,
  Geqrf,
  Orgqr,
  Ormqr,
  Gesdd,
  Syevd,
  Geev,
  Gels,
  Gelsy,
  Gelsd,
  Gelss,
};
inline constexpr std::size_t routine_count = static_cast<std::size_t>(Routine::Gelss) + 1;

/// One thread's calls for a batch. Those of one routine share the workspace of the first, so none may be
/// larger.
class Lapack {
 public:
  struct Argument {
    enum class Kind : std::uint8_t { Address, Integer, Letter, Workspace, Omitted };

    Argument(const void* data) : kind(Kind::Address), address(data) {}
    Argument(std::int64_t value) : kind(Kind::Integer), integer(static_cast<std::int32_t>(value)) {}
    Argument(char value) : kind(Kind::Letter), letter(value) {}
    explicit Argument(Kind only) : kind(only) {}

    Kind kind;
    char letter = 0;
    std::int32_t integer = 0;
    const void* address = nullptr;
  };

  explicit Lapack(ScalarType dtype, bool has_threads = false) : dtype_(dtype), has_threads_(has_threads) {}

  /// Whether `share` may use threads.
  bool has_threads() const { return has_threads_; }
  /// Calls `body` for parts of a range, where an index takes about `products` multiplications. Each part has
  /// a new Lapack.
  void share(std::int64_t begin, std::int64_t end, double products,
             const std::function<void(Lapack&, std::int64_t, std::int64_t)>& body) const;

  /// Takes the routine's arguments before `info`, and returns that.
  std::int32_t call(Routine routine, std::initializer_list<Argument> arguments);

  /// Stands for the two arguments `work` and `lwork`.
  static Argument work() { return Argument(Argument::Kind::Workspace); }
  /// For an argument that only the complex routine has, or only the real one.
  Argument if_complex(Argument argument) const { return is_complex(dtype_) ? argument : omitted(); }
  Argument if_real(Argument argument) const { return is_complex(dtype_) ? omitted() : argument; }

  /// The letter for the conjugate transpose, and two numbers of the dtype.
  char adjoint() const { return is_complex(dtype_) ? 'C' : 'T'; }
  const void* one() const;
  const void* minus_one() const;
  std::int64_t element_bytes() const { return static_cast<std::int64_t>(element_size(dtype_)); }

  /// Room for `rwork` or for `iwork`, until it is asked for again. Neither is cleared.
  std::byte* reals(std::int64_t count);
  std::int32_t* integers(std::int64_t count);

 private:
  static Argument omitted() { return Argument(Argument::Kind::Omitted); }
  std::int32_t call_with(Routine routine, std::initializer_list<Argument> arguments, void* work,
                         std::int32_t length) const;

  ScalarType dtype_;
  bool has_threads_;
  std::int32_t work_lengths_[routine_count] = {};
  std::vector<std::byte> work_;
  std::vector<std::byte> reals_;
  std::vector<std::int32_t> integers_;
};

/// Calls `body` for each index below `count`, where a call takes about `products` multiplications. The
/// threads share the batch. A single large matrix gets a Lapack that has threads. Forks wait meanwhile.
/// Throws Error if there is no LAPACK, or too little memory for it.
void for_each_matrix(ScalarType dtype, std::int64_t count, double products,
                     const std::function<void(Lapack&, std::int64_t)>& body);

}  // namespace opyard::kernels::cpu
