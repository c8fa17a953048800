#pragma once

// Choosing among the kernels of one operator, with no rebuild. All of this is thread-safe.
//
// A kernel is named by a selector, which is any of these:
//   fast                       the name that it was registered with
//   libdemo.so, demo           its plugin. "builtin" stands for opyard's own libraries.
//   CompositeImplicitAutograd  its key
//   demo:fast, demo:CPU, demo:14, demo:axpy.cpp:14
//   demo:14#2                  the second oldest of those that "demo:14" fits
// A selector may fit kernels at several keys, such as a plugin's for CPU and for CUDA, and then names them
// all. If it fits two at one key, it is ambiguous.

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/dispatcher/operator.h>
#include <opyard/value/arguments.h>

namespace opyard {

namespace detail {
struct Pick;
}

/// One kernel of an operator.
struct KernelInfo {
  std::string id;  ///< A short selector that names it, and no other kernel of the operator at its key.
  std::string key;
  std::string name;      ///< The one that it was registered with, if any.
  std::string plugin;    ///< As `Plugin::name` gives it, or the file name of a library or the program.
  std::string location;  ///< "FILE:LINE"
  bool has_predicate = false;
  std::uint64_t serial = 0;  ///< Finds it again in this process, even after a reload. With 0, `id` does.
};

/// By key, and within a key in the order in which they are tried. Fallthroughs are left out.
OPYARD_API std::vector<KernelInfo> kernels_of(Operator op);

/// Whether the predicate of a kernel, if it has one, takes these arguments, which are as `call_boxed` takes
/// them. Throws LookupError if the kernel has gone, and whatever the predicate does.
OPYARD_API bool kernel_takes(Operator op, const KernelInfo& kernel, std::span<const ValueView> args);

/// Makes this thread's calls of `op` run one kernel, to the end of the scope, wherever it is in its stack.
/// Calls that the kernel cannot serve, or that its predicate declines, run as usual, and so do all once it is
/// unloaded. Of nested scopes, the innermost that can serve a call wins.
class OPYARD_API UseKernel {
 public:
  /// `kernel` is a selector. Throws LookupError, which lists the kernels.
  [[nodiscard]] UseKernel(Operator op, std::string_view kernel);
  [[nodiscard]] UseKernel(Operator op, const KernelInfo& kernel);
  UseKernel(const UseKernel&) = delete;
  UseKernel& operator=(const UseKernel&) = delete;
  /// Scopes may end in any order, and on any thread.
  ~UseKernel();

 private:
  detail::Pick* pick_;
};

/// As `call`, with one kernel picked: `call_kernel("demo::axpy", "fast", {x, y})`.
OPYARD_API Value call_kernel(std::string_view op, std::string_view kernel, std::span<const ValueView> args,
                             std::span<const Keyword> keywords = {});

inline Value call_kernel(std::string_view op, std::string_view kernel,
                         std::initializer_list<CallArgument> args = {},
                         std::initializer_list<Keyword> keywords = {}) {
  return call_kernel(op, kernel, CallArgument(args).items(), std::span(keywords));
}

/// Puts these kernels first at their keys, in this order, for every thread. With none, priorities and ages
/// decide again. The order outlasts a reload. Throws LookupError, and then changes nothing.
OPYARD_API void order_kernels(Operator op, const std::vector<std::string>& kernels);

}  // namespace opyard
