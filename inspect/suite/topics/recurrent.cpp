#include "inspect/suite/suite.h"

namespace opyard::suite::recurrent_topic {
namespace {

using enum ScalarType;

Tensor step_counts(const Numbers& counts) { return tensor_of(counts, {std::ssize(counts)}, Int64); }

void recurrent_cases(Suite& suite) {
  // With these weights the state is the sum of the inputs so far.
  const Tensor one = tensor_of({1}, {1, 1});
  const std::vector<Tensor> params(4, one);
  const Tensor data = tensor_of({1, 10, 2, 20, 3}, {5, 1});
  const Tensor hx = tensor_of({0, 100, 0, 200}, {2, 2, 1});
  const auto packed = [&](const Numbers& counts, const std::vector<Tensor>& weights,
                          std::int64_t layers = 1) {
    return Call{"rnn_relu.data", {data, step_counts(counts), hx, weights, false, layers, 0.0, false, true}};
  };
  suite.check(
      packed({2, 2, 1}, params),
      {{Float32, {5, 2}, {1, 6, 110, 230, 3, 5, 130, 220, 6, 3}}, {Float32, {2, 2, 1}, {6, 130, 6, 230}}},
      {.needs_data = true});
  suite.refuses_data(packed({2, 1, 2}, params), "none larger than the one before");
  suite.refuses_data(packed({2, 2, 2}, params), "adds up to 6 rows");
  suite.refuses_data(packed({3, 2}, params), "'hx' must have the sizes [2, 3]");
  suite.refuses_data(packed({2, 2, 1}, {one, one}), "'params' needs 2 tensors for each of 2");
  suite.refuses_data(packed({2, 2, 1}, {one, one, data, one}), "'params[2]'");
  suite.refuses_data(packed({2, 2, 1}, params, 0), "'num_layers'");
  suite.refuses({"gru.input", {tensor_of({}, {0, 2, 1}), hx, params, false, 1, 0.0, false, true, false}},
                "at least one step");
  suite.refuses({"lstm_cell", {one, std::vector{one}, one, one}}, "the cell state");

  const Tensor padded = tensor_of({1}, {2, 2});
  suite.refuses_data({"_pack_padded_sequence", {padded, step_counts({3, 1}), false}}, "of up to 3");
  suite.refuses_data({"_pack_padded_sequence", {padded, step_counts({2, 0}), false}}, "must be positive");
  suite.refuses_data({"_pad_packed_sequence", {data, step_counts({2, 2, 1}), false, 0, 2}}, "'total_length'");
  suite.refuses_data(
      {"_pack_padded_sequence_backward", {data, Shape{3, 1, 1}, step_counts({2, 2, 1}), false}},
      "'input_size'");
}

const Topic recurrent_topic("recurrent", recurrent_cases);

}  // namespace
}  // namespace opyard::suite::recurrent_topic
