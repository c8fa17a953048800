#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <opyard/base/export.h>
#include <opyard/base/object.h>

namespace opyard {

namespace detail {

template <class T>
struct Boxing;

class OPYARD_API GeneratorState final : public Object {
 public:
  static constexpr std::string_view schema_name = "Generator";

  explicit GeneratorState(std::uint64_t initial_seed) : seed(initial_seed) {}
  ~GeneratorState() override;

  const std::uint64_t seed;
  std::atomic<std::uint64_t> position{0};
};

}  // namespace detail

/// A seed and a position in its stream, for counter-based random numbers. Copies share the position.
class OPYARD_API Generator {
 public:
  explicit Generator(std::uint64_t seed);

  std::uint64_t seed() const noexcept { return state_->seed; }
  /// Reserves `count` counters and returns the first. Thread-safe.
  // Relaxed: callers need distinct ranges, and nothing else is published through it.
  std::uint64_t advance(std::uint64_t count) const noexcept {
    return state_->position.fetch_add(count, std::memory_order_relaxed);
  }

 private:
  friend struct detail::Boxing<Generator>;
  explicit Generator(Ref<detail::GeneratorState> state) noexcept : state_(std::move(state)) {}

  Ref<detail::GeneratorState> state_;
};

}  // namespace opyard
