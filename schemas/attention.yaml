includes: [kernels/common/attention_rules.h, kernels/composite/attention.h, kernels/cpu/attention.h]
operators:
  - schema: >-
      scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None,
      float dropout_p=0., bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor
    doc: >-
      The softmax of `scale` times the products of `query` and `key`, applied to `value`. A bool `attn_mask` marks
      the keys that each query sees, and a floating-point one is added to the scores. If `is_causal`, query i sees
      keys 0 to i. A query that sees no key gives zeros. With `enable_gqa`, neighbouring heads of `query` share one
      of `key` and `value`. `scale` defaults to 1 / sqrt(query.size(-1)).
    kernels: {CompositeImplicitAutograd: composite::scaled_dot_product_attention}
    calls: [_scaled_dot_product_flash_attention_for_cpu, _softmax, add.Tensor, dropout, eq.Scalar, expand,
            flatten.using_ints, masked_fill.Scalar, matmul, mul.Scalar, ne.Scalar, ones, scalar_tensor, squeeze.dim,
            sum.dim_IntList, to.dtype, transpose.int, tril, unsqueeze, where.self]

  - schema: >-
      _scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, float dropout_p=0.,
      bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None) -> (Tensor output, Tensor logsumexp)
    doc: >-
      The inner kernel of `scaled_dot_product_attention`, for tensors of shape [batch, heads, length, features], a
      floating-point mask and no dropout. It also gives the logarithm of each query's softmax denominator.
    kernels: {CompositeExplicitAutograd: composite::fused_attention, CPU: cpu::fused_attention, Meta: meta::fused_attention}
    calls: [_softmax, add.Tensor, amax, copy_, eq.Scalar, expand, flatten.using_ints, log, masked_fill.Scalar, matmul,
            mul.Scalar, ne.Scalar, ones, scalar_tensor, sub.Tensor, sum.dim_IntList, to.dtype, transpose.int, tril,
            unsqueeze, where.self, zero_]
