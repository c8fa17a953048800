includes: [kernels/composite/sequences.h, kernels/cuda/sequences.h]
operators:
  - schema: >-
      arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool?
      pin_memory=None) -> Tensor
    inputs: any
    doc: "0, 1, 2 and so on, below `end`."
    kernels: {CompositeExplicitAutograd: AnySequences::arange, CUDA: CudaSequences::arange}

  - schema: >-
      arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: any
    doc: Steps of 1 from `start`, below `end`.
    kernels: {CompositeExplicitAutograd: AnySequences::arange_start, CUDA: CudaSequences::arange_start}

  - schema: >-
      arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: any
    doc: Steps from `start`, short of `end`. By default int64 if no argument is a float, else float32.
    kernels: {CompositeExplicitAutograd: AnySequences::arange_step, CUDA: CudaSequences::arange_step}

  - schema: >-
      linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: steps = 0..9
    doc: "`steps` evenly spaced values from `start` to `end`, both included."
    kernels: {CompositeExplicitAutograd: AnySequences::linspace, CUDA: CudaSequences::linspace}

  - schema: >-
      logspace(Scalar start, Scalar end, int steps, float base=10., *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: steps = 0..9
    doc: "`base` to the power of each value of `linspace`."
    kernels: {CompositeExplicitAutograd: AnySequences::logspace, CUDA: CudaSequences::logspace}

  - schema: >-
      tril_indices(int row, int col, int offset=0, *, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: row, col = 0..9; offset = -3..3
    doc: The rows, then the columns, of the places on and below the diagonal `offset`.
    kernels: {CompositeExplicitAutograd: AnySequences::tril_indices, CUDA: CudaSequences::tril_indices}

  - schema: >-
      triu_indices(int row, int col, int offset=0, *, ScalarType? dtype=long, Layout? layout=None, Device?
      device=None, bool? pin_memory=None) -> Tensor
    inputs: row, col = 0..9; offset = -3..3
    doc: The rows, then the columns, of the places on and above the diagonal `offset`.
    kernels: {CompositeExplicitAutograd: AnySequences::triu_indices, CUDA: CudaSequences::triu_indices}

  - schema: >-
      bartlett_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Bartlett window.
    kernels: {CompositeExplicitAutograd: AnySequences::bartlett_window, CUDA: CudaSequences::bartlett_window}

  - schema: >-
      bartlett_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Bartlett window. A periodic one is a symmetric one of one more point, less its last.
    kernels:
      CompositeExplicitAutograd: AnySequences::bartlett_window_periodic
      CUDA: CudaSequences::bartlett_window_periodic

  - schema: >-
      blackman_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Blackman window.
    kernels: {CompositeExplicitAutograd: AnySequences::blackman_window, CUDA: CudaSequences::blackman_window}

  - schema: >-
      blackman_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Blackman window. A periodic one is a symmetric one of one more point, less its last.
    kernels:
      CompositeExplicitAutograd: AnySequences::blackman_window_periodic
      CUDA: CudaSequences::blackman_window_periodic

  - schema: >-
      hamming_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Hamming window.
    kernels: {CompositeExplicitAutograd: AnySequences::hamming_window, CUDA: CudaSequences::hamming_window}

  - schema: >-
      hamming_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout?
      layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Hamming window. A periodic one is a symmetric one of one more point, less its last.
    kernels:
      CompositeExplicitAutograd: AnySequences::hamming_window_periodic
      CUDA: CudaSequences::hamming_window_periodic

  - schema: >-
      hamming_window.periodic_alpha(int window_length, bool periodic, float alpha, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9; alpha = 0.6
    doc: The window `alpha - 0.46 * cos(x)`, for x from 0 to 2 pi.
    kernels: {CompositeExplicitAutograd: AnySequences::hamming_window_alpha, CUDA: CudaSequences::hamming_window_alpha}

  - schema: >-
      hamming_window.periodic_alpha_beta(int window_length, bool periodic, float alpha, float beta, *,
      ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9; alpha = 0.6; beta = 0.3
    doc: The window `alpha - beta * cos(x)`, for x from 0 to 2 pi.
    kernels:
      CompositeExplicitAutograd: AnySequences::hamming_window_alpha_beta
      CUDA: CudaSequences::hamming_window_alpha_beta

  - schema: >-
      hann_window(int window_length, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The periodic Hann window.
    kernels: {CompositeExplicitAutograd: AnySequences::hann_window, CUDA: CudaSequences::hann_window}

  - schema: >-
      hann_window.periodic(int window_length, bool periodic, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
    inputs: window_length = 0..9
    doc: The Hann window. A periodic one is a symmetric one of one more point, less its last.
    kernels: {CompositeExplicitAutograd: AnySequences::hann_window_periodic, CUDA: CudaSequences::hann_window_periodic}
