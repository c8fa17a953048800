#include <opyard/detail/key_bits.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/layers/autograd.h>

#include "layers/autograd/grad_mode.h"

namespace opyard {
namespace {

constexpr std::uint64_t autograd_mask = detail::bit_at(detail::autograd_bit);
constinit thread_local int depth = 0;

// Recording is off exactly where the key is excluded. Unlike ExcludeKeys, this can also let it in again.
void set_enabled(bool enabled) {
  std::uint64_t& keep = detail::this_thread.keep;
  keep = enabled ? keep | autograd_mask : keep & ~autograd_mask;
}

}  // namespace

GradientError::~GradientError() = default;

GradMode::GradMode(bool enabled) noexcept {
  ++depth;
  set_enabled(enabled);
}

GradMode::~GradMode() {
  --depth;
  set_enabled(outer_);
}

int autograd::grad_mode_depth() noexcept { return depth; }

bool GradMode::is_enabled() noexcept { return (detail::this_thread.keep & autograd_mask) != 0; }

}  // namespace opyard
