declare_kernels: true
operators:
  - schema: >-
      rnn_tanh_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
    inputs: >-
      n, features, width = 512 if large else 1..4; gates = 1; rows = gates * width; input = [n, features];
      hx = [n, width]; w_ih = [rows, features]; w_hh = [rows, width]; b_ih, b_hh = [rows] | None; within -1..1
    doc: "`tanh(linear(input, w_ih, b_ih) + linear(hx, w_hh, b_hh))`."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::rnn_tanh_cell}

  - schema: >-
      rnn_relu_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
    inputs: like rnn_tanh_cell
    doc: "`rnn_tanh_cell` with `relu` for `tanh`."
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::rnn_relu_cell}

  - schema: gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> Tensor
    inputs: like rnn_tanh_cell; gates = 3
    doc: A step of a gated recurrent unit. The weights have the rows of the reset, update and new gates in turn.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::gru_cell}

  - schema: >-
      lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> (Tensor,
      Tensor)
    inputs: like rnn_tanh_cell; gates = 4; hx = [[n, width]] * 2
    doc: >-
      A step of a long short-term memory, from its hidden and cell states to the next. The weights have the rows of the
      input, forget, cell and output gates in turn.
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::lstm_cell}

  - schema: >-
      rnn_tanh.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool
      train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
    inputs: >-
      n = 32 if large else 1..3; features, width = 256 if large else 1..3;
      steps = 64 if large else 1..4; layers = 1..2; directions = 1..2; gates = 1; hidden = width; extra = [];
      rows = gates * width; rest = [[rows, hidden], *([[rows], [rows]] if has_biases else []), *extra]; params =
      [*[[rows, features], *rest] * directions, *[[rows, directions * hidden], *rest] * (directions * (layers - 1))];
      input = [n, steps, features] if batch_first else [steps, n, features]; hx = [layers * directions, n, width];
      num_layers = layers; bidirectional = directions == 2; dropout = 0.0 | 0.0 | 0.5; within -1..1
    doc: >-
      Layers of `rnn_tanh_cell` over a sequence: the hidden states of the last layer at each step, and of each layer and
      direction at its end. `params` has `w_ih`, `w_hh` and any biases for each of those in turn. `dropout` applies
      between layers.
    tags: [nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::rnn_tanh}

  - schema: >-
      rnn_tanh.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float
      dropout, bool train, bool bidirectional) -> (Tensor, Tensor)
    inputs: >-
      like rnn_tanh.input; middle = 1..n; last = 1..middle; batch_sizes = integers([n, middle, last]); data = [n +
      middle + last, features]
    doc: "`rnn_tanh` over packed sequences."
    tags: [data_dependent_output, nondeterministic_seeded]
    mixes_devices: true
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::packed_rnn_tanh}

  - schema: >-
      rnn_relu.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool
      train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
    inputs: like rnn_tanh.input
    doc: "`rnn_tanh` with `rnn_relu_cell`."
    tags: [nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::rnn_relu}

  - schema: >-
      rnn_relu.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float
      dropout, bool train, bool bidirectional) -> (Tensor, Tensor)
    inputs: like rnn_tanh.data
    doc: "`rnn_relu` over packed sequences."
    tags: [data_dependent_output, nondeterministic_seeded]
    mixes_devices: true
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::packed_rnn_relu}

  - schema: >-
      gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train,
      bool bidirectional, bool batch_first) -> (Tensor, Tensor)
    inputs: like rnn_tanh.input; gates = 3
    doc: "`rnn_tanh` with `gru_cell`."
    tags: [nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::gru}

  - schema: >-
      gru.data(Tensor data, Tensor batch_sizes, Tensor hx, Tensor[] params, bool has_biases, int num_layers, float
      dropout, bool train, bool bidirectional) -> (Tensor, Tensor)
    inputs: like rnn_tanh.data; gates = 3
    doc: "`gru` over packed sequences."
    tags: [data_dependent_output, nondeterministic_seeded]
    mixes_devices: true
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::packed_gru}

  - schema: >-
      lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers, float dropout, bool train,
      bool bidirectional, bool batch_first) -> (Tensor, Tensor, Tensor)
    inputs: >-
      like rnn_tanh.input; gates = 4; projects = False | False | width > 1; hidden = width - 1 if projects else width;
      hx = [[layers * directions, n, hidden], [layers * directions, n, width]]; extra = [[hidden, width]] if projects
      else []
    doc: >-
      `rnn_tanh` with `lstm_cell`. `hx` has the hidden and the cell states. If their widths differ, each set of `params`
      ends with a matrix that projects the hidden state.
    tags: [nondeterministic_seeded]
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::lstm}

  - schema: >-
      lstm.data(Tensor data, Tensor batch_sizes, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers, float
      dropout, bool train, bool bidirectional) -> (Tensor, Tensor, Tensor)
    inputs: >-
      like rnn_tanh.data; gates = 4; projects = False | False | width > 1; hidden = width - 1 if projects else width; hx
      = [[layers * directions, n, hidden], [layers * directions, n, width]]; extra = [[hidden, width]] if projects else
      []
    doc: "`lstm` over packed sequences."
    tags: [data_dependent_output, nondeterministic_seeded]
    mixes_devices: true
    dtypes: floating
    kernels: {CompositeImplicitAutograd: composite::packed_lstm}

  - schema: _pack_padded_sequence(Tensor input, Tensor lengths, bool batch_first) -> (Tensor, Tensor)
    inputs: >-
      steps = 1..5; longest = 1..steps; middle = 1..longest; lengths = integers([longest, middle, 1..middle]);
      input = [*([3, steps] if batch_first else [steps, 3]), *[1..4] * (0..2)]
    doc: >-
      The steps of sequences whose `lengths` descend, with no padding: the first of each, then the second, and so on. Also
      how many sequences reach each step.
    tags: [dynamic_output_shape]
    mixes_devices: true
    kernels: {CompositeImplicitAutograd: composite::pack_padded_sequence}

  - schema: >-
      _pad_packed_sequence(Tensor data, Tensor batch_sizes, bool batch_first, Scalar padding_value, int total_length) ->
      (Tensor, Tensor)
    inputs: >-
      n = 1..4; middle = 1..n; last = 1..middle; batch_sizes = integers([n, middle, last]); item = [1..4] * (0..2);
      data = [n + middle + last, *item]; total_length = -1 | 3 | 5; padding_value = 0 | 1
    doc: Packed sequences side by side again, padded to `total_length` if that is positive, and their lengths.
    tags: [dynamic_output_shape]
    mixes_devices: true
    kernels: {CompositeImplicitAutograd: composite::pad_packed_sequence}

  - schema: >-
      _pack_padded_sequence_backward(Tensor grad, SymInt[] input_size, Tensor batch_sizes, bool batch_first) -> Tensor
    inputs: >-
      like _pad_packed_sequence; grad = data.shape; input_size = [*([n, 3..4] if batch_first else [3..4, n]), *item]
    doc: The gradient of `_pack_padded_sequence`.
    tags: [data_dependent_output]
    mixes_devices: true
    kernels: {CompositeImplicitAutograd: composite::pack_padded_sequence_backward}
