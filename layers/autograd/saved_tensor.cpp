#include "layers/autograd/saved_tensor.h"

#include <opyard/detail/outside_writes.h>
#include <opyard/kernel/overlap.h>

#include "layers/autograd/history.h"
#include "layers/autograd/operators.h"

namespace opyard::autograd {
namespace {

/// From here on a checksum guards shared memory. With copies, a loop would keep one of its weights for each
/// step.
constexpr std::size_t min_uncopied_bytes = std::size_t{1} << 20U;

/// The attachment of a saved tensor that was shared outside already.
struct Seal final : Object {
  explicit Seal(const Tensor& tensor) : checksum(tensor) {}
  const detail::Checksum checksum;
};

/// A checksum would count the gaps between elements, and has to fetch a device's memory. A layout need not
/// have a `clone`.
bool is_better_copied(const Tensor& tensor) {
  if (!tensor.is_strided()) return false;
  return tensor.numel() * element_size(tensor.dtype()) < min_uncopied_bytes || !tensor.device().is_cpu() ||
         span_of(tensor) > tensor.numel();
}

}  // namespace

Tensor save(const Tensor& tensor, bool copies) {
  Tensor saved = aten::detach(tensor);
  const bool is_shared = detail::is_shared_outside(saved);
  if (copies || (is_shared && is_better_copied(saved))) {
    saved = aten::clone(saved);
  } else if (is_shared) {
    detail::count_writes_of_exports(saved);  // Those so far must not be taken for later ones.
    saved.set_attachment(autograd_key(), make_ref<Seal>(saved));
  }
  detail::noted_version(saved);
  return saved;
}

bool is_intact(const Tensor& saved, std::uint64_t version) {
  // Few have any attachment, and that is the quicker question.
  if (detail::TensorAccess::get(saved)->attachments != nullptr) {
    if (const auto* const seal = dynamic_cast<const Seal*>(saved.attachment(autograd_key())))
      return saved.version() == version && !seal->checksum.shows_uncounted_write(saved);
  }
  if (detail::is_shared_outside(saved)) detail::count_writes_of_exports(saved);
  return saved.version() == version;
}

}  // namespace opyard::autograd
