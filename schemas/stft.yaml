declare_kernels: true
operators:
  - schema: >-
      stft(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, bool
      normalized=False, bool? onesided=None, bool? return_complex=None, bool? align_to_window=None) -> Tensor
    inputs: >-
      self = tensor([N, 2000] if large else [*[1..3] * (0..1), 10..20]); n_fft = 400 if large else 4..9;
      hop_length = None if large else None | 1..4; width = 3..n_fft; win_length = width;
      window = tensor([width]) | None; return_complex = True | True | False; align_to_window = None | True
    doc: >-
      The transforms of frames of `n_fft` points, `hop_length` apart, each times `window`, which is centred in it.
      `self` has the shape [time] or [batch, time], and the result [frequencies, frames] or [batch, frequencies,
      frames].
    method: true
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::stft}

  - schema: >-
      stft.center(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, bool
      center=True, str pad_mode="reflect", bool normalized=False, bool? onesided=None, bool? return_complex=None, bool?
      align_to_window=None) -> Tensor
    inputs: like stft; pad_mode = "reflect" | "constant" | "replicate"; align_to_window = None
    doc: "`stft`. With `center`, `self` is first padded by half a frame at each end."
    dtypes: [float32, float64, complex]
    kernels: {CompositeImplicitAutograd: composite::stft_centred}

  - schema: >-
      istft(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, bool center=True,
      bool normalized=False, bool? onesided=None, int? length=None, bool return_complex=False) -> Tensor
    inputs: >-
      n_fft = 400 if large else 4..9; is_half = True | False;
      self = [*[1..3] * (0..1), n_fft // 2 + 1 if is_half else n_fft, T if large else 2..5]; hop_length = None | 1..3;
      win_length = None; window = tensor([n_fft], low=0.5, dtype="float64" if smooth else "float32") | None;
      onesided = None | is_half; length = None | 3..20; return_complex = False if is_half else True | False
    doc: >-
      The signal whose `stft` is nearest to `self`, cut or padded to `length`. Some window must cover each of its
      points.
    tags: [checks_elements]
    method: true
    dtypes: complex
    kernels: {CompositeImplicitAutograd: composite::istft}

  - schema: >-
      kaiser_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: window_length = N
    doc: The periodic Kaiser window, with a `beta` of 12.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::kaiser_window}

  - schema: >-
      kaiser_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = N
    doc: The Kaiser window, with a `beta` of 12.
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::kaiser_window_periodic}

  - schema: >-
      kaiser_window.beta(int window_length, bool periodic, float beta, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = N; beta = 0 | 2.5 | 14
    doc: "`i0(beta * sqrt(1 - x * x)) / i0(beta)`, for `x` in even steps from -1 to 1."
    dtypes: floating
    kernels: {CompositeExplicitAutograd: composite::kaiser_window_beta}
