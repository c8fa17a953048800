// Recurrent layers. A layer multiplies the inputs of all its steps at once, and only its state step by step.

#include <algorithm>

#include <aten/kernels/recurrent.h>
#include <opyard/aten/ops/addcmul.h>
#include <opyard/aten/ops/addmm.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/dropout.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/lerp.h>
#include <opyard/aten/ops/linear.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/relu.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/split_with_sizes.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/tanh.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unbind.h>
#include <opyard/detail/format.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/packed_sequences.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;

enum class CellKind : std::uint8_t { Tanh, Relu, Gru, Lstm };

/// The hidden state, and for an LSTM the cell state after it.
using CellState = std::vector<Tensor>;

/// An argument in the dtype that it is computed in, once it is found to fit. An undefined one stays so.
Tensor cell_operand(std::string_view name, const Tensor& tensor, IntList sizes, ScalarType dtype) {
  if (!tensor.defined()) return tensor;
  check_shape(name, tensor, sizes);
  OPYARD_CHECK(tensor.dtype() == dtype, "the input is {}, but '{}' is {}", dtype, name, tensor.dtype());
  return widened(tensor);
}

/// The weights of one layer in one direction.
class Cell {
 public:
  /// `given` are `w_ih`, `w_hh`, `b_ih`, `b_hh` and `w_hr`, and `names` what an error calls them.
  Cell(CellKind kind, const Tensor (&given)[5], const std::string (&names)[5], int64_t features,
       const CellState& state, ScalarType dtype)
      : kind_(kind), width_(state.back().size(-1)) {
    const int64_t hidden = state[0].size(-1);
    const int64_t rows = count_of({kind == CellKind::Lstm ? 4 : kind == CellKind::Gru ? 3 : 1, width_});
    input_weight_ = cell_operand(names[0], given[0], {rows, features}, dtype);
    hidden_factor_ = opyard::t(cell_operand(names[1], given[1], {rows, hidden}, dtype));
    input_bias_ = cell_operand(names[2], given[2], {rows}, dtype);
    hidden_bias_ = cell_operand(names[3], given[3], {rows}, dtype);
    projection_ = cell_operand(names[4], given[4], {hidden, width_}, dtype);
    // Only a GRU keeps the two sums apart.
    if (kind != CellKind::Gru && hidden_bias_.defined())
      input_bias_ = input_bias_.defined() ? input_bias_ + hidden_bias_ : hidden_bias_;
  }

  /// Copies the weights of the state into the layout that a product reads fastest.
  void prepare_for_many_steps() { hidden_factor_ = opyard::contiguous(hidden_factor_); }

  /// What rows of inputs add to the gates.
  Tensor input_terms(const Tensor& rows) const { return opyard::linear(rows, input_weight_, input_bias_); }

  CellState step(const Tensor& terms, const CellState& state) const {
    if (kind_ == CellKind::Gru) return {gru_step(terms, state[0])};
    const Tensor sums = opyard::addmm(terms, state[0], hidden_factor_);
    if (kind_ == CellKind::Lstm) return lstm_step(sums, state[1]);
    return {kind_ == CellKind::Tanh ? opyard::tanh(sums) : opyard::relu(sums)};
  }

 private:
  std::vector<Tensor> gates_of(const Tensor& sums, std::size_t count) const {
    return opyard::split_with_sizes(sums, Dims(count, width_), 1);
  }

  Tensor gru_step(const Tensor& terms, const Tensor& hidden) const {
    const std::vector<Tensor> x = gates_of(terms, 3);
    const std::vector<Tensor> h =
        gates_of(hidden_bias_.defined() ? opyard::addmm(hidden_bias_, hidden, hidden_factor_)
                                        : opyard::mm(hidden, hidden_factor_),
                 3);
    const Tensor fresh = opyard::tanh(opyard::addcmul(x[2], opyard::sigmoid(x[0] + h[0]), h[2]));
    return opyard::lerp(fresh, hidden, opyard::sigmoid(x[1] + h[1]));
  }

  CellState lstm_step(const Tensor& sums, const Tensor& cell) const {
    const std::vector<Tensor> gates = gates_of(sums, 4);
    const Tensor admitted = opyard::sigmoid(gates[0]);
    const Tensor candidate = opyard::tanh(gates[2]);
    const Tensor next = opyard::addcmul(admitted * candidate, opyard::sigmoid(gates[1]), cell);
    const Tensor shown = opyard::sigmoid(gates[3]);
    const Tensor hidden = shown * opyard::tanh(next);
    return {projection_.defined() ? opyard::linear(hidden, projection_) : hidden, next};
  }

  CellKind kind_;
  int64_t width_;
  Tensor input_weight_;
  Tensor hidden_factor_;  ///< The transpose of `w_hh`.
  Tensor input_bias_;
  Tensor hidden_bias_;
  Tensor projection_;
};

/// The states in `hx`, widened, which have `leading` sizes and then a width.
CellState initial_state(CellKind kind, TensorList hx, IntList leading, ScalarType dtype) {
  OPYARD_CHECK(kind != CellKind::Lstm || hx.size() == 2,
               "'hx' must have the hidden state and the cell state, but has {} tensors", hx.size());
  CellState state;
  for (const Tensor& tensor : hx) {
    OPYARD_CHECK(tensor.sizes().size() == leading.size() + 1 &&
                     IntList(tensor.sizes().first(leading.size())) == leading,
                 "'hx' must have the sizes {} and then a width, but has shape {}", leading, tensor.sizes());
    state.push_back(cell_operand("hx", tensor, tensor.sizes(), dtype));
  }
  return state;
}

CellState run_cell(CellKind kind, const Tensor& input, TensorList hx, const Tensor& w_ih, const Tensor& w_hh,
                   OptionalTensor b_ih, OptionalTensor b_hh) {
  const ScalarType dtype = input.dtype();
  check_dtype("input", dtype, dtypes::floating);
  OPYARD_CHECK(input.dim() == 2, "'input' must be a matrix, but has shape {}", input.sizes());
  CellState state = initial_state(kind, hx, {input.size(0)}, dtype);
  check_shape("hx", hx.back(), hx[0].sizes());
  const Cell cell(kind, {w_ih, w_hh, *b_ih, *b_hh, {}}, {"w_ih", "w_hh", "b_ih", "b_hh", ""}, input.size(1),
                  state, dtype);
  state = cell.step(cell.input_terms(widened(input)), state);
  for (Tensor& tensor : state) tensor = opyard::contiguous(as(tensor, dtype));
  return state;
}

CellState state_rows(CellState state, int64_t start, int64_t end) {
  for (Tensor& tensor : state) {
    if (end - start < tensor.size(0)) tensor = opyard::slice(tensor, 0, start, end);
  }
  return state;
}

CellState stacked_rows(const std::vector<CellState>& parts) {
  CellState state = parts[0];
  for (std::size_t i = 0; i < state.size() && parts.size() > 1; ++i) {
    std::vector<Tensor> pieces;
    pieces.reserve(parts.size());
    for (const CellState& part : parts) pieces.push_back(part[i]);
    state[i] = opyard::cat(pieces);
  }
  return state;
}

/// Runs one direction of a layer over packed rows. Gives its rows, and leaves in `state` that of each
/// sequence at its end.
Tensor run_direction(Cell cell, const Tensor& rows, IntList batch_sizes, bool is_reverse, CellState& state) {
  if (batch_sizes.size() > 8) cell.prepare_for_many_steps();
  // Each step's terms give way to its result.
  std::vector<Tensor> steps = opyard::split_with_sizes(cell.input_terms(rows), batch_sizes);
  const CellState initial = state;
  std::vector<CellState> ended;
  int64_t running = is_reverse ? batch_sizes.back() : batch_sizes[0];
  state = state_rows(initial, 0, running);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t step = is_reverse ? steps.size() - 1 - i : i;
    const int64_t count = batch_sizes[step];
    if (count > running) state = stacked_rows({state, state_rows(initial, running, count)});
    if (count < running) ended.push_back(state_rows(state, count, running));
    state = cell.step(steps[step], state_rows(state, 0, count));
    steps[step] = state[0];
    running = count;
  }
  ended.push_back(state);
  std::ranges::reverse(ended);
  state = stacked_rows(ended);
  return opyard::cat(steps);
}

/// The arguments that all the layers' operators share. Each result is the output, and then the last states.
struct Network {
  CellKind kind;
  TensorList hx;
  TensorList params;
  bool has_biases;
  int64_t num_layers;
  double dropout;
  bool train;
  bool bidirectional;

  std::vector<Tensor> run_padded(const Tensor& input, bool batch_first) const {
    check_dtype("input", input.dtype(), dtypes::floating);
    OPYARD_CHECK(input.dim() == 3 && input.size(batch_first ? 1 : 0) > 0,
                 "'input' must have three dimensions and at least one step, but has shape {}", input.sizes());
    const Tensor steps = batch_first ? opyard::transpose(input, 0, 1) : input;
    std::vector<Tensor> results =
        run_rows(opyard::flatten(steps, 0, 1), std::vector<int64_t>(steps.size(0), steps.size(1)));
    results[0] = opyard::view(results[0], {steps.size(0), steps.size(1), results[0].size(1)});
    if (batch_first) results[0] = opyard::transpose(results[0], 0, 1);
    return results;
  }

  std::vector<Tensor> run_packed(const Tensor& data, const Tensor& batch_sizes) const {
    check_dtype("data", data.dtype(), dtypes::floating);
    OPYARD_CHECK(data.dim() == 2, "'data' must be a matrix, but has shape {}", data.sizes());
    return run_rows(data, read_batch_sizes("data", data, batch_sizes));
  }

 private:
  /// One for each layer and direction.
  std::vector<Cell> cells(int64_t count, const CellState& state, int64_t features, ScalarType dtype) const {
    const int64_t directions = count / num_layers;
    const int64_t hidden = state[0].size(2);
    const bool projects = hidden != state.back().size(2);
    const int64_t each = (has_biases ? 4 : 2) + (projects ? 1 : 0);
    OPYARD_CHECK(std::ssize(params) == count_of({count, each}),
                 "'params' needs {} tensors for each of {} layers and directions, but has {}", each, count,
                 params.size());
    std::vector<Cell> all;
    for (int64_t i = 0; i < count; ++i) {
      Tensor given[5];
      std::string names[5];
      for (int64_t j = 0; j < each; ++j) {
        const int64_t role = projects && j + 1 == each ? 4 : j;
        given[role] = params[i * each + j];
        names[role] = fmt::format("params[{}]", i * each + j);
      }
      all.emplace_back(kind, given, names, i < directions ? features : count_of({directions, hidden}), state,
                       dtype);
    }
    return all;
  }

  std::vector<Tensor> run_rows(const Tensor& input, IntList batch_sizes) const {
    OPYARD_CHECK(num_layers > 0, "'num_layers' must be positive, but is {}", num_layers);
    OPYARD_CHECK(dropout >= 0 && dropout <= 1, "'dropout' must be from 0 to 1, but is {}", dropout);
    const ScalarType dtype = input.dtype();
    const int64_t directions = bidirectional ? 2 : 1;
    const int64_t count = count_of({num_layers, directions});
    const CellState initial = initial_state(kind, hx, {count, batch_sizes[0]}, dtype);
    const std::vector<Cell> all = cells(count, initial, input.size(1), dtype);
    // For each part of the state, that of each cell: at first before its steps, and then after them.
    std::vector<std::vector<Tensor>> states;
    for (const Tensor& part : initial) states.push_back(opyard::unbind(part));

    Tensor rows = widened(input);
    for (int64_t first = 0; first < count; first += directions) {
      if (first > 0 && train && dropout > 0) rows = opyard::dropout(rows, dropout, train);
      std::vector<Tensor> outputs;
      for (int64_t i = first; i < first + directions; ++i) {
        CellState state;
        for (const std::vector<Tensor>& part : states) state.push_back(part[i]);
        outputs.push_back(run_direction(all[i], rows, batch_sizes, i > first, state));
        for (std::size_t part = 0; part < state.size(); ++part) states[part][i] = state[part];
      }
      rows = bidirectional ? opyard::cat(outputs, 1) : outputs[0];
    }
    std::vector<Tensor> results{as(rows, dtype)};
    for (const std::vector<Tensor>& part : states) results.push_back(as(opyard::stack(part), dtype));
    return results;
  }
};

std::tuple<Tensor, Tensor> as_pair(const std::vector<Tensor>& results) { return {results[0], results[1]}; }

std::tuple<Tensor, Tensor, Tensor> as_triple(const std::vector<Tensor>& results) {
  return {results[0], results[1], results[2]};
}

}  // namespace

Tensor rnn_tanh_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     OptionalTensor b_ih, OptionalTensor b_hh) {
  return run_cell(CellKind::Tanh, input, {&hx, 1}, w_ih, w_hh, b_ih, b_hh)[0];
}

std::tuple<Tensor, Tensor> rnn_tanh(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases,
                                    int64_t num_layers, double dropout, bool train, bool bidirectional,
                                    bool batch_first) {
  const Network network{CellKind::Tanh, {&hx, 1}, params, has_biases,
                        num_layers,     dropout,  train,  bidirectional};
  return as_pair(network.run_padded(input, batch_first));
}

std::tuple<Tensor, Tensor> packed_rnn_tanh(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx,
                                           TensorList params, bool has_biases, int64_t num_layers,
                                           double dropout, bool train, bool bidirectional) {
  const Network network{CellKind::Tanh, {&hx, 1}, params, has_biases,
                        num_layers,     dropout,  train,  bidirectional};
  return as_pair(network.run_packed(data, batch_sizes));
}

Tensor rnn_relu_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                     OptionalTensor b_ih, OptionalTensor b_hh) {
  return run_cell(CellKind::Relu, input, {&hx, 1}, w_ih, w_hh, b_ih, b_hh)[0];
}

std::tuple<Tensor, Tensor> rnn_relu(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases,
                                    int64_t num_layers, double dropout, bool train, bool bidirectional,
                                    bool batch_first) {
  const Network network{CellKind::Relu, {&hx, 1}, params, has_biases,
                        num_layers,     dropout,  train,  bidirectional};
  return as_pair(network.run_padded(input, batch_first));
}

std::tuple<Tensor, Tensor> packed_rnn_relu(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx,
                                           TensorList params, bool has_biases, int64_t num_layers,
                                           double dropout, bool train, bool bidirectional) {
  const Network network{CellKind::Relu, {&hx, 1}, params, has_biases,
                        num_layers,     dropout,  train,  bidirectional};
  return as_pair(network.run_packed(data, batch_sizes));
}

Tensor gru_cell(const Tensor& input, const Tensor& hx, const Tensor& w_ih, const Tensor& w_hh,
                OptionalTensor b_ih, OptionalTensor b_hh) {
  return run_cell(CellKind::Gru, input, {&hx, 1}, w_ih, w_hh, b_ih, b_hh)[0];
}

std::tuple<Tensor, Tensor> gru(const Tensor& input, const Tensor& hx, TensorList params, bool has_biases,
                               int64_t num_layers, double dropout, bool train, bool bidirectional,
                               bool batch_first) {
  const Network network{CellKind::Gru, {&hx, 1}, params, has_biases,
                        num_layers,    dropout,  train,  bidirectional};
  return as_pair(network.run_padded(input, batch_first));
}

std::tuple<Tensor, Tensor> packed_gru(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx,
                                      TensorList params, bool has_biases, int64_t num_layers, double dropout,
                                      bool train, bool bidirectional) {
  const Network network{CellKind::Gru, {&hx, 1}, params, has_biases,
                        num_layers,    dropout,  train,  bidirectional};
  return as_pair(network.run_packed(data, batch_sizes));
}

std::tuple<Tensor, Tensor> lstm_cell(const Tensor& input, TensorList hx, const Tensor& w_ih,
                                     const Tensor& w_hh, OptionalTensor b_ih, OptionalTensor b_hh) {
  return as_pair(run_cell(CellKind::Lstm, input, hx, w_ih, w_hh, b_ih, b_hh));
}

std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& input, TensorList hx, TensorList params,
                                        bool has_biases, int64_t num_layers, double dropout, bool train,
                                        bool bidirectional, bool batch_first) {
  const Network network{CellKind::Lstm, hx, params, has_biases, num_layers, dropout, train, bidirectional};
  return as_triple(network.run_padded(input, batch_first));
}

std::tuple<Tensor, Tensor, Tensor> packed_lstm(const Tensor& data, const Tensor& batch_sizes, TensorList hx,
                                               TensorList params, bool has_biases, int64_t num_layers,
                                               double dropout, bool train, bool bidirectional) {
  const Network network{CellKind::Lstm, hx, params, has_biases, num_layers, dropout, train, bidirectional};
  return as_triple(network.run_packed(data, batch_sizes));
}

}  // namespace opyard::kernels::composite
