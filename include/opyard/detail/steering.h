#pragma once

// How saved choices, which libopyard_layers reads, reach the registry, and how `explain` learns what steers a
// call away from the usual stack. All of this is thread-safe.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/dispatcher/operator.h>

namespace opyard::detail {

/// A call that was timed, and the kernel that won it.
struct MeasuredCall {
  struct Operand {
    ScalarType dtype;
    std::vector<std::int64_t> shape;

    bool operator==(const Operand&) const = default;
  };

  std::string op;
  std::string key;
  std::vector<Operand> tensors;
  std::string kernel;
};

struct ChoiceFile {
  std::string path;
  std::vector<MeasuredCall> calls;
};

/// Throws Error unless `install_choices` would take these.
OPYARD_API void check_choices(std::span<const MeasuredCall> calls);
/// They replace the choices for the same operators and keys. Throws Error, and then changes nothing.
OPYARD_API void install_choices(const ChoiceFile& file);
/// Also those of OPYARD_CHOICES, even if it has not been read.
OPYARD_API void remove_choices();

/// For OPYARD_CHOICES. The reader's library must stay mapped for good.
OPYARD_API void set_choice_reader(ChoiceFile (*reader)(const std::string& path)) noexcept;

/// What a UseKernel of this thread, or else a saved choice, says about one call.
struct SteeredCall {
  std::string file;      ///< Of a saved choice. Empty for a UseKernel.
  std::string measured;  ///< The nearest measured call: "float32[4, 64], float32[64]". Empty if none fits.
  std::string kernel;    ///< Its id.
  std::string fault;     ///< Why the usual stack runs after all: "no such kernel is loaded". Else empty.
  std::string key;       ///< Where the kernel is, if it is loaded.
  std::size_t position = 0;  ///< Among the kernels at that key, as a snapshot lists them.
};

/// For a call that has reached `key`. None if nothing steers the operator there. It asks the kernel's
/// predicate, and throws what that does.
OPYARD_API std::optional<SteeredCall> steered_call(Operator op, Key key, std::span<const ValueView> args);

/// The file that has choices for this operator and key, or else empty. Throws Error for a bad OPYARD_CHOICES.
OPYARD_API std::string choice_file_for(std::string_view op, Key key);

/// How many kernels at the top of this key's stack `order_kernels` has put there.
OPYARD_API std::size_t ordered_kernel_count(std::string_view op, Key key);

}  // namespace opyard::detail
