includes: [kernels/plans/sequences.h]
declare_kernels: true
operators:
  - schema: >-
      arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: any
    doc: "0, 1, 2 and so on, below `end`."
    dtypes: numeric
    plan: plan_range(0, end, 1, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: any
    doc: Steps of 1 from `start`, below `end`.
    dtypes: numeric
    plan: plan_range(start, end, 1, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: any
    doc: Steps from `start`, short of `end`. By default int64 if no argument is a float, else float32.
    dtypes: numeric
    plan: plan_range(start, end, step, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]
    tags: [core]

  - schema: >-
      range(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: any
    doc: Steps of 1 from `start`, up to and including `end`. By default float32.
    dtypes: numeric
    plan: plan_closed_range(start, end, 1, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      range.step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: any
    doc: Steps from `start`, up to and including `end`. By default float32.
    dtypes: numeric
    plan: plan_closed_range(start, end, step, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: steps = 0..9
    doc: "`steps` evenly spaced values from `start` to `end`, both included."
    dtypes: [standard, complex]
    plan: plan_linspace(start, end, steps, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]
    complex: composite::complex_linspace

  - schema: >-
      logspace(Scalar start, Scalar end, int steps, float base=10., *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: steps = 0..9
    doc: "`base` to the power of each value of `linspace`."
    dtypes: [standard, complex]
    plan: plan_logspace(start, end, steps, base, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]
    complex: composite::complex_logspace

  - schema: >-
      linspace.Tensor_Tensor(Tensor start, Tensor end, int steps, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: start, end = []; steps = 0..9
    doc: "`linspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::linspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      linspace.Tensor_Scalar(Tensor start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: start = []; steps = 0..9
    doc: "`linspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::linspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      linspace.Scalar_Tensor(Scalar start, Tensor end, int steps, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: end = []; steps = 0..9
    doc: "`linspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::linspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      logspace.Tensor_Tensor(Tensor start, Tensor end, int steps, float base=10., *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: start, end = []; steps = 0..9
    doc: "`logspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::logspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      logspace.Tensor_Scalar(Tensor start, Scalar end, int steps, float base=10., *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: start = []; steps = 0..9
    doc: "`logspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::logspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      logspace.Scalar_Tensor(Scalar start, Tensor end, int steps, float base=10., *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: end = []; steps = 0..9
    doc: "`logspace`, with the number in a 0-dim tensor. By default, the result is on its device."
    tags: [data_dependent_output]
    kernels: {CompositeExplicitAutograd: composite::logspace_between}
    mixes_devices: true
    derivative: none

  - schema: >-
      tril_indices(int row, int col, int offset=0, *, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: row, col = 0..9; offset = -3..3
    doc: The rows, then the columns, of the places on and below the diagonal `offset`.
    dtypes: [int32, int64]
    plan: plan_triangle_indices(row, col, offset, /*is_lower=*/true, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      triu_indices(int row, int col, int offset=0, *, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: row, col = 0..9; offset = -3..3
    doc: The rows, then the columns, of the places on and above the diagonal `offset`.
    dtypes: [int32, int64]
    plan: plan_triangle_indices(row, col, offset, /*is_lower=*/false, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      bartlett_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Bartlett window.
    dtypes: floating
    plan: plan_window(windows::bartlett, window_length, true, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      bartlett_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Bartlett window. A periodic one is a symmetric one of one more point, less its last.
    dtypes: floating
    plan: plan_window(windows::bartlett, window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      blackman_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Blackman window.
    dtypes: floating
    plan: plan_window(windows::blackman, window_length, true, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      blackman_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Blackman window. A periodic one is a symmetric one of one more point, less its last.
    dtypes: floating
    plan: plan_window(windows::blackman, window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hamming_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Hamming window.
    dtypes: floating
    plan: plan_window(windows::hamming(), window_length, true, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hamming_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Hamming window. A periodic one is a symmetric one of one more point, less its last.
    dtypes: floating
    plan: plan_window(windows::hamming(), window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hamming_window.periodic_alpha(int window_length, bool periodic, float alpha, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9; alpha = 0.6
    doc: The window `alpha - 0.46 * cos(x)`, for x from 0 to 2 pi.
    dtypes: floating
    plan: plan_window(windows::hamming(alpha), window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hamming_window.periodic_alpha_beta(int window_length, bool periodic, float alpha, float beta, *,
      ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9; alpha = 0.6; beta = 0.3
    doc: The window `alpha - beta * cos(x)`, for x from 0 to 2 pi.
    dtypes: floating
    plan: plan_window(windows::hamming(alpha, beta), window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hann_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Hann window.
    dtypes: floating
    plan: plan_window(windows::hann, window_length, true, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]

  - schema: >-
      hann_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Hann window. A periodic one is a symmetric one of one more point, less its last.
    dtypes: floating
    plan: plan_window(windows::hann, window_length, periodic, {dtype, layout, device, pin_memory})
    backends: [CompositeExplicitAutograd, CUDA]
