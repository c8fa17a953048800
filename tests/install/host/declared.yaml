includes: [declared.h]
operators:
  - schema: thrice(int n=1) -> int
    kernels: {CompositeImplicitAutograd: thrice}
