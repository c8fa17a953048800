includes:
  - kernels/derivatives/attention.h
  - kernels/plans/attention.h
declare_kernels: true
operators:
  - schema: >-
      scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None,
      float dropout_p=0., bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor
    inputs: >-
      within -1..1; batch, heads, queries, keys, features = extent(1); shared = heads | heads | 1; skipped = 0 | 0 | 1;
      query = tensor([batch, heads, queries, features][skipped:], strides="rows");
      key, value = tensor([batch, shared, keys, features][skipped:], strides="rows");
      attn_mask = None if is_causal else None | [queries, keys] | [batch, 1, queries, keys] | mask([queries, keys]);
      dropout_p = 0 | 0 | 0 | 0.25; scale = None | 0.3; enable_gqa = True
    doc: >-
      The softmax of `scale` times the products of `query` and `key`, applied to `value`. A bool `attn_mask` marks
      the keys that each query sees, and a floating-point one is added to the scores. If `is_causal`, query i sees
      keys 0 to i. A query that sees no key gives zeros. With `enable_gqa`, neighbouring heads of `query` share one
      of `key` and `value`. `scale` defaults to 1 / sqrt(query.size(-1)).
    tags: [nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::scaled_dot_product_attention}

  - schema: >-
      _scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, float dropout_p=0.,
      bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None) -> (Tensor output, Tensor logsumexp)
    inputs: >-
      like scaled_dot_product_attention; skipped = 0; dropout_p = 0;
      attn_mask = None if is_causal else None | [queries, keys] | [batch, 1, queries, keys]
    doc: >-
      The inner kernel of `scaled_dot_product_attention`, for tensors of shape [batch, heads, length, features], a
      floating-point mask and no dropout. It also gives the logarithm of each query's softmax denominator.
    tags: [nondeterministic_seeded]
    dtypes: floating
    plan: plan_attention
    backends: [CPU]
    kernels: {CompositeExplicitAutograd: composite::fused_attention}
    derivative:
      query, key, value, attn_mask: autograd::attention_gradients(call, query, key, value, attn_mask, result, result1)

  - schema: >-
      _scaled_dot_product_flash_attention_for_cpu_backward(Tensor grad_out, Tensor query, Tensor key, Tensor value,
      Tensor out, Tensor logsumexp, float dropout_p, bool is_causal, *, Tensor? attn_mask=None, float? scale=None) ->
      (Tensor grad_query, Tensor grad_key, Tensor grad_value)
    inputs: >-
      like _scaled_dot_product_flash_attention_for_cpu; grad_out = result.shape; out = result; logsumexp = result1
    doc: The gradients of that kernel. It works out the weights again, and reads neither `out` nor `logsumexp`.
    dtypes: floating
    plan: plan_attention_backward
    backends: [CPU]
    kernels:
      CompositeImplicitAutograd: composite::fused_attention_backward
      Autograd: composite::fused_attention_backward

  - schema: _safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
    inputs: any
    doc: "`softmax`, but with zeros where every element along `dim` is minus infinity."
    kernels: {CompositeImplicitAutograd: composite::safe_softmax}

  - schema: >-
      _native_multi_head_attention(Tensor query, Tensor key, Tensor value, int embed_dim, int num_head, Tensor
      qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, Tensor? mask=None, bool need_weights=True, bool
      average_attn_weights=True, int? mask_type=None) -> (Tensor, Tensor)
    inputs: >-
      within -0.5..0.5; num_head = 1..2; embed_dim = 4 * num_head; batch, length = 1..5;
      query = tensor([batch, length, embed_dim], -1, 1); key, value = query; qkv_weight = [3 * embed_dim, embed_dim];
      qkv_bias = [3 * embed_dim]; proj_weight = [embed_dim, embed_dim]; proj_bias = [embed_dim]; mask_type = 0..2;
      mask = None | mask([[length, length], [batch, length], [batch, num_head, length, length]][mask_type], first=False)
    doc: >-
      Attention between projections, as `torch.nn.MultiheadAttention` has it, and its weights, which have the shape [0]
      unless `need_weights`. `mask` is not 0 where a key is hidden. For a `mask_type` of 0, 1 and 2 it has the shape
      [length, length], [batch, length] and [batch, heads, length, length].
    kernels: {CompositeImplicitAutograd: composite::multi_head_attention}

  - schema: >-
      _transformer_encoder_layer_fwd(Tensor src, int embed_dim, int num_heads, Tensor qkv_weight, Tensor qkv_bias,
      Tensor proj_weight, Tensor proj_bias, bool use_gelu, bool norm_first, float eps, Tensor norm_weight_1, Tensor
      norm_bias_1, Tensor norm_weight_2, Tensor norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor
      ffn_weight_2, Tensor ffn_bias_2, Tensor? mask=None, int? mask_type=None) -> Tensor
    inputs: >-
      like _native_multi_head_attention; src = query; num_heads = num_head; eps = 0.1;
      ffn_weight_1, ffn_weight_2 = [embed_dim, embed_dim];
      norm_weight_1, norm_bias_1, norm_weight_2, norm_bias_2, ffn_bias_1, ffn_bias_2 = [embed_dim]
    doc: "`torch.nn.TransformerEncoderLayer` with no dropout: that attention, and then two linear layers."
    kernels: {CompositeImplicitAutograd: composite::encoder_layer}
