// The table of shims, and those that report errors.

#include "torch_abi/shims.h"

#include <cstdio>
#include <exception>

#include <opyard/base/error.h>

#include "torch_abi/per_thread.h"

namespace opyard::torch_abi {
namespace {

std::string& failure() {
  struct Message : std::string {};
  return per_thread<Message>();
}

void add_error_shims(Shims& shims) {
  shims.add_exact("torch_exception_get_what_without_backtrace", +[] { return failure().c_str(); });
  // The headers print this one, and add no end of line.
  shims.add_exact(
      "torch_exception_get_what", +[] {
        struct Line : std::string {};
        std::string& line = per_thread<Line>();
        if (line != failure() + '\n')
          line = failure() + '\n';  // A pointer to it is good until the next failure.
        return line.c_str();
      });
  shims.add_exact(
      "aoti_torch_check", +[](bool holds, const char* /*function*/, const char* /*file*/,
                              std::uint32_t /*line*/, const char* message) {
        if (!holds) throw Error(message);
      });
  shims.add_exact(
      "aoti_torch_warn",
      +[](const char* /*function*/, const char* file, std::uint32_t line, const char* message) {
        std::fprintf(stderr, "Warning: %s (%s:%u)\n", message, file, line);
      });
  shims.add_exact("torch_is_warn_always_enabled", +[] { return false; });
}

}  // namespace

std::string version_text(std::uint64_t version) {
  return std::to_string(version >> 56U) + '.' + std::to_string((version >> 48U) & 0xFFU);
}

Status note_failure() {
  try {
    throw;
  } catch (const std::exception& error) {
    failure() = error.what();
  } catch (...) {
    if (!std::current_exception()) throw;  // Not a C++ exception: the thread is being cancelled.
    failure() = "something was thrown that is no std::exception";
  }
  return 1;
}

const std::string& last_failure() { return failure(); }

const Shims& Shims::all() {
  // Never destroyed, like all that a hosted library's static destructors may use.
  static const Shims* const shims = [] {
    auto* const made = new Shims;
    made->add_exact("aoti_torch_abi_version", +[] { return hosted_version; });
    for (const auto add_some : {add_blas_shims, add_code_shims, add_cpu_shims, add_device_shims,
                                add_dispatch_shims, add_error_shims, add_library_shims, add_operator_shims,
                                add_python_shims, add_tensor_shims, add_thread_shims, add_value_shims})
      add_some(*made);
    return made;
  }();
  return *shims;
}

const void* Shims::find(std::string_view name) const {
  const auto found = addresses_.find(std::string(name));
  return found != addresses_.end() ? found->second : nullptr;
}

void Shims::insert(std::string_view name, const void* address) { addresses_.emplace(name, address); }

}  // namespace opyard::torch_abi
