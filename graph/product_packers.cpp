#include <atomic>

#include <opyard/detail/packed_products.h>

namespace opyard::detail {
namespace {

constinit std::atomic<const ProductPackers*> current_packers{nullptr};

}  // namespace

// Release and acquire: the packers were filled in before they were set.
void set_product_packers(const ProductPackers* packers) noexcept {
  current_packers.store(packers, std::memory_order_release);
}

const ProductPackers* product_packers() noexcept { return current_packers.load(std::memory_order_acquire); }

}  // namespace opyard::detail
