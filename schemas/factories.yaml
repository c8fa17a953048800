includes: [kernels/composite/composite.h, kernels/cpu/cpu.h]
operators:
  - schema: >-
      empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
    doc: A tensor whose elements are not initialised, by default a contiguous one.
    kernels: {CompositeExplicitAutograd: composite::empty}

  - schema: >-
      ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    doc: A contiguous tensor of ones.
    kernels: {CompositeExplicitAutograd: composite::ones}

  - schema: clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor
    doc: A copy with no gaps. By default its dimensions lie in memory in the same order as those of `self`.
    method: true
    kernels: {CompositeExplicitAutograd: composite::clone, CPU: cpu::clone}
