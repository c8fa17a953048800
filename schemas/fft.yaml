includes: [kernels/derivatives/fft.h, kernels/plans/fft.h]
declare_kernels: true
operators:
  - schema: _fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor
    inputs: >-
      self = sizes(1..3) if large else [1..6 | 9] * (1..3); dim = permutation(self.ndim)[:1..3]; normalization = 0..2
    doc: >-
      The discrete Fourier transform along each of `dim`, or unless `forward` its adjoint. For `n` points, a
      `normalization` of 0, 1 or 2 divides it by 1, `sqrt(n)` or `n`.
    forms: [out]
    dtypes: complex
    tags: [complex_gradient]
    plan: plan_fft_c2c
    backends: [CPU]
    derivative:
      self: _fft_c2c(grad, dim, normalization, !forward)

  - schema: _fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor
    inputs: >-
      self = sizes(1..3) if large else [1..6 | 9] * (1..3); dim = permutation(self.ndim)[:1..3]; normalization = 0..2
    doc: >-
      The forward transform of real numbers. If `onesided`, the last of `dim` keeps only the frequencies up to half its
      size.
    forms: [out]
    dtypes: [float32, float64]
    tags: [core, complex_gradient]
    plan: plan_fft_r2c
    backends: [CPU]
    derivative:
      self: autograd::fft_r2c_gradient(grad, self_meta, dim, normalization)

  - schema: _fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor
    inputs: >-
      self = sizes(1..3) if large else [1..6 | 9] * (1..3); dim = permutation(self.ndim)[:1..3]; normalization = 0..2;
      last_dim_size = max(2 * self.shape[dim[-1]] - (1 | 2), 1)
    doc: >-
      The adjoint transform of the Hermitian spectrum of which `self` is one side. The last of `dim` gets
      `last_dim_size` points.
    forms: [out]
    dtypes: complex
    tags: [core, complex_gradient]
    plan: plan_fft_c2r
    backends: [CPU]
    derivative:
      self: autograd::fft_c2r_gradient(grad, self_meta, dim, normalization)

  - schema: fft_fft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: >-
      self = sizes(1..3) if large else [1..6 | 9] * (1..3); n = None if large else None | 1..9;
      norm = None | "backward" | "forward" | "ortho"
    doc: >-
      The discrete Fourier transform along `dim`, of `self` cut or padded with zeros to `n` points. `norm` names the
      direction that is divided by `n`, by default "backward", or is "ortho" to divide both by its root.
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_fft}

  - schema: fft_fft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: >-
      self = sizes(2..3) if large else [1..6] * (2..3); s = None if large else None | [-1 | 1..7] * 2;
      dim = permutation(self.ndim)[:2]; norm = None | "backward" | "forward" | "ortho"
    doc: "`fft_fftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_fft2}

  - schema: fft_fftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: >-
      self = sizes(1..3) if large else [1..6] * (1..3); count = 1..self.ndim;
      s = None if large else None | [-1 | 1..7] * count; dim = None | permutation(self.ndim)[:count];
      norm = None | "backward" | "forward" | "ortho"
    doc: >-
      `fft_fft` along each of `dim`, with the numbers of points in `s`, where -1 keeps a size. By default those are the
      last dimensions for which `s` has one, or all.
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_fftn}

  - schema: fft_ifft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: like fft_fft
    doc: The inverse of `fft_fft`.
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_ifft}

  - schema: fft_ifft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: like fft_fft2
    doc: "`fft_ifftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_ifft2}

  - schema: fft_ifftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: like fft_fftn
    doc: "`fft_ifft` along the last of `dim`, and the complex transform of that direction along the others."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_ifftn}

  - schema: fft_rfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: like fft_fft
    doc: "`fft_fft` of real numbers, at the frequencies from 0 to `n // 2`."
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_rfft}

  - schema: fft_rfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: like fft_fft2
    doc: "`fft_rfftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_rfft2}

  - schema: fft_rfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: like fft_fftn
    doc: "`fft_rfft` along the last of `dim`, and the complex transform of that direction along the others."
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_rfftn}

  - schema: fft_irfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: like fft_fft
    doc: The inverse of `fft_rfft`, with `n` points, which by default is even.
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_irfft}

  - schema: fft_irfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: like fft_fft2
    doc: "`fft_irfftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_irfft2}

  - schema: fft_irfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: like fft_fftn
    doc: "`fft_irfft` along the last of `dim`, and the complex transform of that direction along the others."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_irfftn}

  - schema: fft_hfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: like fft_fft
    doc: The `n` real numbers that are the `fft_fft` of a Hermitian signal, of which `self` is one side.
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_hfft}

  - schema: fft_hfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: like fft_fft2
    doc: "`fft_hfftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_hfft2}

  - schema: fft_hfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: like fft_fftn
    doc: "`fft_hfft` along the last of `dim`, and the complex transform of that direction along the others."
    forms: [out]
    dtypes: [bool, integral, float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::fft_hfftn}

  - schema: fft_ihfft(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor
    inputs: like fft_fft
    doc: The inverse of `fft_hfft`.
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_ihfft}

  - schema: fft_ihfft2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor
    inputs: like fft_fft2
    doc: "`fft_ihfftn`, by default along the last two dimensions."
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_ihfft2}

  - schema: fft_ihfftn(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor
    inputs: like fft_fftn
    doc: "`fft_ihfft` along the last of `dim`, and the complex transform of that direction along the others."
    forms: [out]
    dtypes: [bool, integral, float32, float64]
    kernels: {CompositeImplicitAutograd: composite::fft_ihfftn}

  - schema: fft_fftshift(Tensor self, int[1]? dim=None) -> Tensor
    inputs: self = sizes(1..3); dim = None | permutation(self.ndim)[:1..3]
    doc: Rolls the frequency 0 to the middle of each of `dim`, by default all.
    kernels: {CompositeImplicitAutograd: composite::fft_fftshift}

  - schema: fft_ifftshift(Tensor self, int[1]? dim=None) -> Tensor
    inputs: like fft_fftshift
    doc: The inverse of `fft_fftshift`.
    kernels: {CompositeImplicitAutograd: composite::fft_ifftshift}

  - schema: >-
      fft_fftfreq(int n, float d=1., *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: n = N; d = 0.5 | 1 | 3
    doc: The frequencies of the results of `fft_fft`, for `n` points that are `d` apart.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::fft_fftfreq}

  - schema: >-
      fft_rfftfreq(int n, float d=1., *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: n = N; d = 0.5 | 1 | 3
    doc: Those of `fft_rfft`.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::fft_rfftfreq}
