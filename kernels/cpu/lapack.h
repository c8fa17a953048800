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

/// By their real names, without the letter of the dtype. The first two are BLAS's.
enum class Routine : std::uint8_t {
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

/// One thread's calls for a batch. Those of one routine must have the same sizes, since they share a
/// workspace.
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

  explicit Lapack(ScalarType dtype) : dtype_(dtype) {}

  /// Takes the routine's arguments before `info`, and returns that.
  std::int32_t call(Routine routine, std::initializer_list<Argument> arguments);

  /// Stands for the two arguments `work` and `lwork`.
  static Argument work() { return Argument(Argument::Kind::Workspace); }
  /// For an argument that only the complex routine has, or only the real one.
  Argument if_complex(Argument argument) const { return is_complex(dtype_) ? argument : omitted(); }
  Argument if_real(Argument argument) const { return is_complex(dtype_) ? omitted() : argument; }

  /// Room for `rwork` or for `iwork`, until it is asked for again. Neither is cleared.
  std::byte* reals(std::int64_t count);
  std::int32_t* integers(std::int64_t count);

 private:
  static Argument omitted() { return Argument(Argument::Kind::Omitted); }
  std::int32_t call_with(Routine routine, std::initializer_list<Argument> arguments, void* work,
                         std::int32_t length) const;

  ScalarType dtype_;
  std::int32_t work_lengths_[routine_count] = {};
  std::vector<std::byte> work_;
  std::vector<std::byte> reals_;
  std::vector<std::int32_t> integers_;
};

/// Calls `body` for each index below `count`, where a call takes about `products` multiplications. The
/// threads share the batch, or if its matrices are few and large, each matrix. Forks wait meanwhile. Throws
/// Error if there is no LAPACK, or too little memory for it.
void for_each_matrix(ScalarType dtype, std::int64_t count, double products,
                     const std::function<void(Lapack&, std::int64_t)>& body);

}  // namespace opyard::kernels::cpu
