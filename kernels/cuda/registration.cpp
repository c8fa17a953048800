#include "kernels/cuda/registration.h"

#include "kernels/cuda/faults.h"

namespace opyard::kernels::cuda {

void add_kernel(Library& library, std::string_view op, const detail::Forms& forms, SourceLine where) {
  const auto scoped = [op, &forms](BoxedCall& call) {
    const Tensor& target = call.arg(detail::OperatorAccess::slot(call.op()).returned[0]).tensor();
    const opyard::cuda::OperatorScope scope(op, device_of(target));
    const WriteGuard guard;
    detail::run_form(forms, call);
  };
  library.impl(op, scoped, KernelOptions{}, where);
}

OPYARD_LIBRARY_IMPL(aten, CUDA, m) { m.backend("CUDA", runtime::make_backend()); }

}  // namespace opyard::kernels::cuda
