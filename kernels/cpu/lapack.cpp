#include "kernels/cpu/lapack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include <opyard/base/error.h>
#include <opyard/kernel/parallel.h>

#include "kernels/plans/linalg.h"

namespace opyard::kernels::cpu {
namespace {

/// In the order of Routine: the real name, and the complex one if that differs.
constexpr std::string_view routine_names[routine_count][2] = {
    {"laswp"},
    {"larft"},
    {"larfb"},
    {"gemm"},
    {"trsm"},
    {"getrf"},
    {"getrs"},
    {"potrf"},
    {"potri"},
    {"sytrf"},
    {"sytrs2"},
    {"sytrf", "hetrf"},
    {"sytrs2", "hetrs2"},
    {"geqrf"},
    {"orgqr", "ungqr"},
    {"ormqr", "unmqr"},
    {"gesdd"},
    {"syevd", "heevd"},
    {"geev"},
    {"gels"},
    {"gelsy"},
    {"gelsd"},
    {"gelss"},
};

/// OpenBLAS maps this much for each thread that works in it, and tries for ever if it cannot.
constexpr std::size_t blas_buffer_bytes = 132 << 20;
/// It has buffers for at least this many callers at a time.
constexpr std::int64_t max_lapack_workers = 32;

/// A matrix that takes this many multiplications is worth threads.
constexpr double min_shared_products = 4e6;
/// OpenBLAS's own threads wait for each other many times in a call, and beside a busy process each wait can
/// take a time slice. Only this much work outweighs that.
constexpr double min_products_for_blas_threads = 0x1p38;

struct LapackLibrary {
  void* routines[4][routine_count] = {};  ///< For the letters s, d, c and z.
  /// Only an OpenBLAS that has threads of its own, and not OpenMP's, needs these.
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
};

// seq_cst, on both: either a fork sees a caller, or the caller the fork.
constinit std::atomic<std::int64_t> lapack_callers{0};
constinit std::atomic<int> lapack_forks{0};
constexpr std::chrono::microseconds lapack_poll_interval(50);

void enter_lapack(std::int64_t callers) {
  for (lapack_callers += callers; lapack_forks > 0; lapack_callers += callers) {
    lapack_callers -= callers;
    while (lapack_forks > 0) std::this_thread::sleep_for(lapack_poll_interval);
  }
}

/// A child would find the library's locks taken, and OpenBLAS ends its threads before a fork, even in the
/// middle of a call. DeferFork would wait too late for that: handlers that were added later run first.
void make_forks_wait_for_lapack() {
  const auto before = [] {
    ++lapack_forks;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (lapack_callers > 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(lapack_poll_interval);
  };
  const auto in_child = [] {
    lapack_callers = 0;
    lapack_forks = 0;
  };
  pthread_atfork(before, [] { --lapack_forks; }, in_child);
}

void require_blas_buffers(std::int64_t count) {
  if (!has_room_for(count * blas_buffer_bytes))
    throw Error("there is not enough memory for LAPACK's buffers");
}

/// Where pip puts `scipy-openblas32`, if this library is in the package's `lib/`.
std::string packaged_lapack() {
  Dl_info own{};
  if (dladdr(static_cast<const void*>(routine_names), &own) == 0) return {};
  const std::string path = own.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + "../../scipy_openblas32/lib/libscipy_openblas.so";
}

void* open_lapack() {
  // The library's calls of its own routines would bind to those of another that the program exports, such as
  // PyTorch's MKL. Binding them now keeps out any that comes later. The sanitizers forbid deep binding.
  const bool has_rival =
      dlsym(RTLD_DEFAULT, "xerbla_") != nullptr || dlsym(RTLD_DEFAULT, "dgemm_") != nullptr;
  const bool is_sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != nullptr;
  const int flags = RTLD_NOW | RTLD_LOCAL | (has_rival && !is_sanitized ? RTLD_DEEPBIND : 0);

  if (const char* const chosen = secure_getenv("OPYARD_LAPACK"); chosen != nullptr && *chosen != '\0') {
    if (void* const handle = dlopen(chosen, flags)) return handle;
    throw Error(std::string("the LAPACK that OPYARD_LAPACK names cannot be loaded: ") + dlerror());
  }
  const std::string packaged = packaged_lapack();
  for (const char* const name : {packaged.c_str(), "libopenblas.so.0", "liblapack.so.3"}) {
    void* const handle = *name != '\0' ? dlopen(name, flags) : nullptr;
    if (handle != nullptr) return handle;
  }
  throw Error(
      "linear algebra needs LAPACK: run `apt install libopenblas0-openmp` or `pip install scipy-openblas32`, "
      "or "
      "set OPYARD_LAPACK to its library");
}

LapackLibrary load_lapack() {
  require_blas_buffers(std::min<std::int64_t>(get_num_threads(), max_lapack_workers) + 2);
  // OpenBLAS may set OpenMP's number of threads as it starts.
  const OpenMpScope threads(/*wants_threads=*/false);
  void* const handle = open_lapack();
  const std::string prefix = dlsym(handle, "scipy_dgetrf_") != nullptr ? "scipy_" : "";
  const auto find = [&](const std::string& name) { return dlsym(handle, (prefix + name).c_str()); };

  LapackLibrary library;
  for (std::size_t letter = 0; letter < 4; ++letter) {
    for (std::size_t routine = 0; routine < routine_count; ++routine) {
      const auto& [real, complex] = routine_names[routine];
      const std::string name =
          "sdcz"[letter] + std::string(letter < 2 || complex.empty() ? real : complex) + '_';
      library.routines[letter][routine] = find(name);
      if (library.routines[letter][routine] == nullptr)
        throw Error("the LAPACK that was found lacks " + name + ". Set OPYARD_LAPACK to a complete one.");
    }
  }
  void* const threading = find("openblas_get_parallel");
  if (threading != nullptr && reinterpret_cast<int (*)()>(threading)() == 1) {
    library.get_threads = reinterpret_cast<int (*)()>(find("openblas_get_num_threads"));
    library.set_threads = reinterpret_cast<void (*)(int)>(find("openblas_set_num_threads"));
  }
  make_forks_wait_for_lapack();
  return library;
}

/// A load that fails is tried again by the next call.
const LapackLibrary& lapack_library() {
  static const LapackLibrary library = load_lapack();
  return library;
}

/// OpenBLAS's threaded routines keep over 500 KiB of tables on the caller's stack, at several levels.
bool has_stack_for_blas_threads() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return gettid() == getpid();
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  // On a coroutine's own stack, this is out of range.
  const std::uintptr_t left =
      reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<std::uintptr_t>(lowest);
  return left >= 4U << 20U && left <= size;
}

/// While this lives, `workers` threads may call the library, and it gives each call `threads` of its own.
class LapackSession {
 public:
  LapackSession(const LapackLibrary& library, std::int64_t workers, int threads)
      : library_(&library), workers_(workers) {
    // Relaxed: it is only an estimate.
    const std::int64_t buffers = lapack_callers + workers + threads;
    if (const std::int64_t known = most_buffers.load(std::memory_order_relaxed); buffers > known) {
      require_blas_buffers(buffers - known);
      most_buffers.store(buffers, std::memory_order_relaxed);
    }
    enter_lapack(workers);
    if (library.set_threads == nullptr || library.get_threads() == threads) return;
    threads_to_restore_ = library.get_threads();
    library.set_threads(threads);
  }
  LapackSession(const LapackSession&) = delete;
  LapackSession& operator=(const LapackSession&) = delete;
  ~LapackSession() {
    if (threads_to_restore_ > 0) library_->set_threads(threads_to_restore_);
    lapack_callers -= workers_;
  }

 private:
  static inline constinit std::atomic<std::int64_t> most_buffers{0};

  const LapackLibrary* library_;
  std::int64_t workers_;
  int threads_to_restore_ = 0;
};

template <int Number>
const void* lapack_number(ScalarType dtype) {
  static constexpr double wide[] = {Number, 0};
  static constexpr float narrow[] = {Number, 0};
  return real_dtype(dtype) == ScalarType::Float64 ? static_cast<const void*>(wide) : narrow;
}

constexpr std::size_t max_fortran_words = 20;

template <std::size_t>
using FortranWord = const void*;

/// Each argument is one word, and the ABI lets a routine ignore those past its own.
template <std::size_t... Index>
void call_fortran(void* routine, const void* const* words, std::index_sequence<Index...>) {
  reinterpret_cast<void (*)(FortranWord<Index>...)>(routine)(words[Index]...);
}

}  // namespace

std::int32_t Lapack::call_with(Routine routine, std::initializer_list<Argument> arguments, void* work,
                               std::int32_t length) const {
  const void* words[max_fortran_words] = {};
  const void** next = words;
  std::size_t letters = 0;
  for (const Argument& argument : arguments) {
    switch (argument.kind) {
      case Argument::Kind::Address: *next++ = argument.address; break;
      case Argument::Kind::Integer: *next++ = &argument.integer; break;
      case Argument::Kind::Letter:
        *next++ = &argument.letter;
        ++letters;
        break;
      case Argument::Kind::Workspace:
        *next++ = work;
        *next++ = &length;
        break;
      case Argument::Kind::Omitted: break;
    }
  }
  std::int32_t info = 0;
  if (routine > Routine::Trsm) *next++ = &info;
  std::fill_n(next, letters, reinterpret_cast<const void*>(1));  // The length of each string comes last.

  const bool is_double = real_dtype(dtype_) == ScalarType::Float64;
  const std::size_t letter = (is_complex(dtype_) ? 2 : 0) + (is_double ? 1 : 0);
  const auto index = static_cast<std::size_t>(routine);
  call_fortran(lapack_library().routines[letter][index], words,
               std::make_index_sequence<max_fortran_words>());
  if (info < 0) {
    throw Error("LAPACK's " + std::string(routine_names[index][0]) + " refused its argument " +
                std::to_string(-info));
  }
  return info;
}

std::int32_t Lapack::call(Routine routine, std::initializer_list<Argument> arguments) {
  std::int32_t& length = work_lengths_[static_cast<std::size_t>(routine)];
  if (length == 0 && std::ranges::count(arguments, Argument::Kind::Workspace, &Argument::kind) > 0) {
    double wide[2] = {};
    float narrow[2] = {};
    const bool is_double = real_dtype(dtype_) == ScalarType::Float64;
    call_with(routine, arguments, is_double ? static_cast<void*>(wide) : narrow, -1);
    // A float may have rounded the length down. If it overflowed, the most there can be will do.
    const double wanted = is_double ? wide[0] : std::floor(narrow[0] * (1 + 0x1p-22));
    constexpr double most = std::numeric_limits<std::int32_t>::max();
    length = static_cast<std::int32_t>(wanted >= 1 && wanted < most ? wanted : most);
    // Some of OpenBLAS's kernels read one column past the end of a matrix.
    const std::size_t slack = std::ranges::max(arguments, {}, &Argument::integer).integer;
    work_.resize(std::max(work_.size(), (length + slack) * element_size(dtype_)));
  }
  return call_with(routine, arguments, work_.data(), length);
}

void Lapack::share(std::int64_t begin, std::int64_t end, double products,
                   const std::function<void(Lapack&, std::int64_t, std::int64_t)>& body) const {
  if (begin >= end) return;
  const auto worthwhile = static_cast<std::int64_t>(16 * grain_size / (products + 1)) + 1;
  const std::int64_t grain = std::max(worthwhile, (end - begin - 1) / max_lapack_workers + 1);
  parallel_for(begin, end, has_threads_ ? grain : end - begin, [&](std::int64_t from, std::int64_t to) {
    std::optional<OpenMpScope> scope;
    if (has_threads_) scope.emplace(/*wants_threads=*/false);
    Lapack own(dtype_);
    body(own, from, to);
  });
}

const void* Lapack::one() const { return lapack_number<1>(dtype_); }
const void* Lapack::minus_one() const { return lapack_number<-1>(dtype_); }

std::byte* Lapack::reals(std::int64_t count) {
  reals_.resize(std::max<std::size_t>(reals_.size(), count * element_size(real_dtype(dtype_))));
  return reals_.data();
}

std::int32_t* Lapack::integers(std::int64_t count) {
  integers_.resize(std::max<std::size_t>(integers_.size(), count));
  return integers_.data();
}

void for_each_matrix(ScalarType dtype, std::int64_t count, double products,
                     const std::function<void(Lapack&, std::int64_t)>& body) {
  if (count == 0) return;
  const LapackLibrary& library = lapack_library();
  const auto run_part = [&](std::int64_t from, std::int64_t to, bool wants_threads) {
    const OpenMpScope scope(wants_threads);
    Lapack lapack(dtype);
    for (std::int64_t index = from; index < to; ++index) body(lapack, index);
  };
  const int threads = get_num_threads();
  if (products >= min_products_for_blas_threads && count < threads && has_stack_for_blas_threads()) {
    const LapackSession session(library, 1, threads);
    run_part(0, count, /*wants_threads=*/true);
    return;
  }
  if (products >= min_shared_products && count == 1 && threads > 1) {
    const LapackSession session(library, std::min<std::int64_t>(threads, max_lapack_workers), 1);
    const OpenMpScope scope(/*wants_threads=*/false);
    Lapack lapack(dtype, /*has_threads=*/true);
    body(lapack, 0);
    return;
  }
  // A call costs as much as some hundreds of products before it starts.
  const auto worthwhile = static_cast<std::int64_t>(2 * grain_size / (products + 500)) + 1;
  const std::int64_t grain = std::max(worthwhile, (count + max_lapack_workers - 1) / max_lapack_workers);
  const LapackSession session(library, std::clamp<std::int64_t>(count / grain, 1, threads), 1);
  parallel_for(0, count, grain, [&](std::int64_t from, std::int64_t to) { run_part(from, to, false); });
}

}  // namespace opyard::kernels::cpu
