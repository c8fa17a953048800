includes: [planned_operator/smooth.h]
operators:
  - schema: smooth(Tensor self, float decay=0.9) -> Tensor
    doc: The exponential moving average along each row of a matrix.
    dtypes: [float32, float64]
    plan: plan_smooth
    backends: [CPU]
    forms: [inplace, out]
