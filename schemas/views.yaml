includes: [kernels/composite/composite.h]
operators:
  - schema: view(Tensor(a) self, SymInt[] size) -> Tensor(a)
    doc: A view with another shape, in which one size may be -1. Throws if the strides of `self` do not allow it.
    method: true
    kernels: {CompositeExplicitAutograd: composite::view}

  - schema: reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)
    doc: Like `view`, but copies where that would throw.
    method: true
    kernels: {CompositeImplicitAutograd: composite::reshape}
    calls: [view, clone]

  - schema: t(Tensor(a) self) -> Tensor(a)
    doc: The transpose of a matrix, as a view. With fewer dimensions, a view of the same shape.
    method: true
    kernels: {CompositeExplicitAutograd: composite::t}
