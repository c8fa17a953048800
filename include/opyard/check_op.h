#pragma once

// Checking and timing kernels, as the tool `check_op` does. Link opyard::check.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/choices.h>
#include <opyard/plugin/plugin.h>
#include <opyard/tensor/device.h>
#include <opyard/value/value.h>
#include <opyard/views/answers.h>

namespace opyard {

/// A call to start from. Others are made of it, with other sizes, strides, dtypes and elements.
struct ExampleCall {
  std::string op;           ///< An overload: "demo::axpy".
  std::vector<Value> args;  ///< As `call` takes them.
};

struct CheckOptions {
  /// They are loaded, and their kernels are checked. With none, those of `ops` are.
  std::vector<std::string> plugins = {};
  std::vector<Plugin> loaded = {};    ///< More plugins, such as those of `load_inline`.
  std::vector<std::string> ops = {};  ///< Names or globs. With none, every operator of the plugins.
  std::string kernel = {};            ///< Only the kernels with this id or name.
  std::string against = {};           ///< An operator to be the reference.

  // Where the calls come from, in place of the operator's description or its schema.
  std::string inputs = {};  ///< A description, such as "x = [M, K]; y = [K, N]".
  std::vector<ExampleCall> examples = {};
  std::string graph = {};  ///< The file of a model, whose calls are the examples.
  std::vector<ScalarType> dtypes = {};

  /// Runs the operator suite on this device, unless `time` or `against` asks about single kernels.
  std::optional<Device> device = {};
  std::vector<std::string> families = {};  ///< Only these parts of the suite, such as "pooling".

  std::uint64_t seed = 0;
  int effort = 1;        ///< Multiplies the number of calls.
  double tolerance = 1;  ///< Multiplies the error that is allowed in a float.
  bool gradients = true;
  bool time = false;
  /// The seconds after which a call counts as hung: by default 2 on the CPU, and 30 on a device or in the
  /// suite.
  std::optional<double> timeout = {};
  /// Kernels run in child processes, so that a crash or a hang is a finding. A process that has already used
  /// a backend which does not survive a fork, as CUDA, must turn this off.
  bool isolate = true;

  /// Gets a line when a kernel or a family is done. If it throws, the check ends.
  std::function<void(std::string_view line)> progress = {};
  /// Runs often while kernels do, and may throw to end the check.
  std::function<void()> poll = {};
};

struct KernelFault {
  /// "values", "unwritten", "bounds", "shape", "state", "contract", "gradient", "error", "crash" or "hang".
  std::string kind;
  std::string message;
  std::string call;  ///< The smallest that was found to show it.
  /// A `call_op` line that makes that call. Empty if the kernel is in no file that the tool could load.
  std::string command;
  std::string reference_command = {};
  std::string arguments = {};  ///< Those of that call, as a JSON object in the notation of `call_op`.
};

struct KernelCheck {
  enum class Verdict : std::uint8_t {
    Right,       ///< It agrees with its reference.
    Consistent,  ///< It has no reference, and agrees with itself.
    Faulty,
    Unchecked,  ///< No call could exercise it, which is not a pass.
  };

  std::string op;
  std::string key;
  std::string kernel;  ///< Its `KernelInfo::id`.
  std::string location;
  std::string reference = {};
  std::string inputs = {};  ///< Where its calls came from.
  Verdict verdict = Verdict::Unchecked;
  bool is_reference = false;  ///< For another kernel of the report.
  std::int64_t calls = 0;     ///< Those that it took and passed.
  std::int64_t gradient_calls = 0;
  std::vector<ScalarType> dtypes = {};
  std::vector<std::string> notes = {};  ///< What was not checked, and why.
  std::optional<KernelFault> fault = {};
};

/// One part of the operator suite.
struct FamilyCheck {
  std::string name;
  std::int64_t operators = 0;
  std::int64_t checks = 0;
  std::int64_t failed = 0;
  std::vector<KernelFault> faults = {};       ///< All but those for a missing kernel.
  std::vector<std::string> suspects = {};     ///< The operators among those that have a kernel from a plugin.
  std::vector<std::string> missing = {};      ///< Operators that a backend must have.
  std::vector<std::string> passed_over = {};  ///< Operators that it may lack, and does.
};

/// The kernels of an operator, timed on one call.
struct CallTiming {
  struct Time {
    std::string kernel;
    bool is_reference = false;
    /// Nanoseconds a call: the median of the rounds, and their quartiles.
    double median = 0;
    double low = 0;
    double high = 0;
    bool is_disturbed = false;  ///< Other processes kept it from a core, so no choice rests on it.
  };

  KernelChoice choice;  ///< The call, and the fastest of the operator's right kernels.
  std::string series;   ///< Calls that differ only in size share it.
  /// It was added to find where the winner changes.
  bool is_refinement = false;
  std::vector<Time> times = {};
};

struct OPYARD_API CheckReport {
  std::vector<KernelCheck> kernels;
  std::string device;  ///< That of the suite, if it ran.
  std::vector<FamilyCheck> families;
  std::vector<CallTiming> timings;
  int threads = 1;  ///< Those of the timings.

  /// Whether something was checked, and nothing is faulty or unchecked.
  bool passed() const;
  /// The fastest right kernel for each shape that was timed, or for each value of the one size that decides.
  std::vector<KernelChoice> choices() const;
  /// Writes those by `save_choices`. Throws Error if there is none.
  void save(const std::string& path) const;
};

/// Throws ArgumentError or LookupError for options that make no sense, and PluginError. A kernel's fault is
/// in the report.
OPYARD_API CheckReport check_op(const CheckOptions& options);

/// What the tool prints. As HTML it is one page, with a plot for each series of timings.
OPYARD_API std::string render(const CheckReport& report, ViewOptions options = {});

}  // namespace opyard
