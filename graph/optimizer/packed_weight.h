#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/detail/packed_products.h>

#include "support/mapped_file.h"

namespace opyard::detail::tracer::optimizer {

/// The constants of a product.
struct ProductConstants {
  Tensor weight;  ///< [N, K], or [N, C / groups, H, W] with `options`.
  std::optional<ConvolutionOptions> options;
  // Each is empty, or has a value for each of the N results, which is multiplied by the first and then has
  // the second added.
  std::vector<float> scale;
  std::vector<float> shift;

  /// In some order, in which only those of the same product are equivalent.
  bool operator<(const ProductConstants& other) const;
};

/// Packs them at their first use, so that a product that is never worth it costs no memory. Thread-safe.
class PackedWeight {
 public:
  /// `mapped`, if any, gets back the pages of a weight that lies in it.
  PackedWeight(ProductConstants constants, std::shared_ptr<const MappedFile> mapped)
      : constants_(std::move(constants)), mapped_(std::move(mapped)) {}

  const ProductConstants& constants() const { return constants_; }
  /// Null if they cannot be packed, as for lack of memory. It never tries again, so that later replays give
  /// the same bits.
  const PackedProduct* product() const;

 private:
  std::shared_ptr<const PackedProduct> pack() const;

  ProductConstants constants_;
  std::shared_ptr<const MappedFile> mapped_;
  mutable RecursiveMutex packing_;
  mutable std::atomic<bool> has_tried_ = false;
  mutable std::shared_ptr<const PackedProduct> product_;
};

}  // namespace opyard::detail::tracer::optimizer
