// The shims for parallel loops, and for a thread's modes.

#include <algorithm>
#include <optional>
#include <utility>

#include <opyard/kernel/check.h>
#include <opyard/kernel/parallel.h>
#include <opyard/layers/autograd.h>

#include "torch_abi/per_thread.h"
#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

using LoopBody = void (*)(std::int64_t from, std::int64_t to, void* context);

constinit thread_local std::uint32_t thread_index = 0;
constinit thread_local bool is_in_inference_mode = false;

template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) noexcept : variable_(variable), outer_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = outer_; }

 private:
  T& variable_;
  T outer_;
};

/// All that it means here is that calls are not recorded.
struct InferenceMode {
  explicit InferenceMode(bool is_on) : grad_mode(!is_on), flag(is_in_inference_mode, is_on) {}

  GradMode grad_mode;
  ScopedValue<bool> flag;
};

/// A body may index a buffer for each thread by `thread_index`, so each part has its own, below the thread
/// count.
void run_loop(std::int64_t begin, std::int64_t end, std::int64_t grain, LoopBody body, void* context) {
  OPYARD_CHECK(grain >= 0, "parallel_for: the grain size is {}", grain);
  if (begin >= end) return;
  const std::int64_t count = end - begin;
  const std::int64_t parts =
      std::min<std::int64_t>(((count - 1) / std::max<std::int64_t>(grain, 1)) + 1, get_num_threads());
  const auto start = [&](std::int64_t part) {
    return begin + (count / parts * part) + std::min(part, count % parts);
  };
  const bool records = GradMode::is_enabled();
  parallel_for(0, parts, 1, [&](std::int64_t first, std::int64_t last) {
    const ScopedValue index(thread_index, static_cast<std::uint32_t>(first));
    std::optional<NoGrad> as_the_caller;
    if (!records) as_the_caller.emplace();
    body(start(first), start(last), context);
  });
}

}  // namespace

void add_thread_shims(Shims& shims) {
  shims.add("torch_parallel_for", [](std::int64_t begin, std::int64_t end, std::int64_t grain, LoopBody body,
                                     void* context) { run_loop(begin, end, grain, body, context); });
  shims.add("torch_get_thread_idx", [](std::uint32_t* index) { *index = thread_index; });
  shims.add("torch_get_num_threads", [](std::uint32_t* count) { *count = get_num_threads(); });

  shims.add("torch_create_inference_mode_guard",
            [](bool is_on, InferenceMode** guard) { *guard = new InferenceMode(is_on); });
  shims.add("torch_delete_inference_mode_guard", [](const InferenceMode* guard) { delete guard; });
  shims.add_exact("torch_is_inference_mode_enabled", +[] { return is_in_inference_mode; });
  shims.add_exact("aoti_torch_grad_mode_is_enabled", +[] { return GradMode::is_enabled(); });
  shims.add_exact(
      "aoti_torch_grad_mode_set_enabled", +[](bool is_on) {
        // A mode is a scope, which the call that sets it back ends.
        auto& scope = per_thread<std::optional<GradMode>>();
        if (is_on != GradMode::is_enabled()) scope.reset();
        if (is_on != GradMode::is_enabled()) scope.emplace(is_on);
      });
}

}  // namespace opyard::torch_abi
