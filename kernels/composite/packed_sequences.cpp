// Sequences of several lengths, packed step by step. Their lengths are read on the host.

#include "kernels/composite/packed_sequences.h"

#include <algorithm>

#include <aten/kernels/recurrent.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/split_with_sizes.h>
#include <opyard/aten/ops/transpose.h>

#include "kernels/composite/host_integers.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using std::int64_t;
using Counts = std::vector<int64_t>;

Counts descending_counts(std::string_view name, const Tensor& vector) {
  check_dtype(name, vector.dtype(), ScalarType::Int64);
  OPYARD_CHECK(vector.dim() == 1 && vector.numel() > 0,
               "'{}' must be a vector with elements, but has shape {}", name, vector.sizes());
  Counts counts = host_integers(name, vector);
  OPYARD_CHECK(counts.back() > 0 && std::ranges::is_sorted(counts, std::greater()),
               "the elements of '{}' must be positive, and none larger than the one before", name);
  return counts;
}

/// How many of the descending `counts` exceed each number below the largest. That makes lengths of batch
/// sizes, and batch sizes of lengths.
Counts transposed_counts(const Counts& counts) {
  Counts others(counts[0]);
  for (int64_t i = 0, reaching = std::ssize(counts); i < counts[0]; ++i) {
    while (counts[reaching - 1] <= i) --reaching;
    others[i] = reaching;
  }
  return others;
}

Tensor counts_on(Device device, const Counts& counts) {
  const Tensor vector = make_tensor({std::ssize(counts)}, ScalarType::Int64);
  std::ranges::copy(counts, vector.data<int64_t>());
  return device.is_cpu() ? vector : copy_to(vector, device);
}

/// The result has `steps` by `batch` items.
Tensor padded_steps(const Tensor& data, const Counts& counts, int64_t steps, int64_t batch, Scalar value,
                    bool batch_first) {
  Dims sizes;
  for (const int64_t size : {steps, batch}) sizes.push_back(size);
  for (const int64_t size : data.sizes().subspan(1)) sizes.push_back(size);
  check_size(sizes, data.dtype());
  Dims flat(data.sizes());
  flat[0] = count_of({steps, batch});
  const Tensor padding = opyard::expand(opyard::full({}, value, {data.dtype(), data.device()}), flat);

  // Each step that is short of the batch ends a run of rows.
  Counts runs;
  Counts gaps;
  for (int64_t step = 0, rows = 0; step < std::ssize(counts); ++step) {
    rows += counts[step];
    const bool is_last = step + 1 == std::ssize(counts);
    if (counts[step] == batch && !is_last) continue;
    runs.push_back(std::exchange(rows, 0));
    gaps.push_back(batch - counts[step] + (is_last ? (steps - step - 1) * batch : 0));
  }
  std::vector<Tensor> parts;
  auto gap = gaps.begin();
  for (const Tensor& rows : opyard::split_with_sizes(data, runs)) {
    parts.push_back(rows);
    parts.push_back(opyard::narrow(padding, 0, 0, *gap++));
  }
  const Tensor result = opyard::view(opyard::contiguous(opyard::cat(parts)), sizes);
  return batch_first ? opyard::transpose(result, 0, 1) : result;
}

}  // namespace

Counts read_batch_sizes(std::string_view name, const Tensor& data, const Tensor& batch_sizes) {
  Counts counts = descending_counts("batch_sizes", batch_sizes);
  int64_t total = 0;
  for (const int64_t count : counts) total = checked_sum(total, count);
  OPYARD_CHECK(data.dim() > 0 && data.size(0) == total,
               "'batch_sizes' adds up to {} rows, but '{}' has shape {}", total, name, data.sizes());
  return counts;
}

std::tuple<Tensor, Tensor> pack_padded_sequence(const Tensor& input, const Tensor& lengths,
                                                bool batch_first) {
  OPYARD_CHECK(input.dim() >= 2 && input.numel() > 0,
               "'input' needs elements, and dimensions for the steps and the batch, but has shape {}",
               input.sizes());
  const int64_t steps = input.size(batch_first ? 1 : 0);
  const int64_t batch = input.size(batch_first ? 0 : 1);
  const Counts own = descending_counts("lengths", lengths);
  OPYARD_CHECK(std::ssize(own) == batch && own[0] <= steps,
               "'input' has {} sequences of {} steps, but 'lengths' has {} of up to {}", batch, steps,
               own.size(), own[0]);
  const Counts counts = transposed_counts(own);
  // Steps that as many sequences reach make one block.
  Counts runs;
  for (int64_t step = 0; step < own[0]; ++step) {
    if (step == 0 || counts[step] != counts[step - 1]) runs.push_back(0);
    ++runs.back();
  }
  const Tensor by_steps = batch_first ? opyard::transpose(input, 0, 1) : input;
  std::vector<Tensor> blocks = opyard::split_with_sizes(opyard::narrow(by_steps, 0, 0, own[0]), runs);
  for (int64_t i = 0, step = 0; i < std::ssize(blocks); step += runs[i++])
    blocks[i] = opyard::flatten(opyard::narrow(blocks[i], 1, 0, counts[step]), 0, 1);
  return {opyard::contiguous(opyard::cat(blocks)), counts_on(lengths.device(), counts)};
}

std::tuple<Tensor, Tensor> pad_packed_sequence(const Tensor& data, const Tensor& batch_sizes,
                                               bool batch_first, Scalar padding_value, int64_t total_length) {
  check_value("padding_value", padding_value, data.dtype());
  const Counts counts = read_batch_sizes("data", data, batch_sizes);
  const int64_t steps = total_length > 0 ? total_length : std::ssize(counts);
  OPYARD_CHECK(steps >= std::ssize(counts), "'total_length' is {}, but the longest sequence has {} steps",
               steps, counts.size());
  return {padded_steps(data, counts, steps, counts[0], padding_value, batch_first),
          counts_on(batch_sizes.device(), transposed_counts(counts))};
}

Tensor pack_padded_sequence_backward(const Tensor& grad, IntList input_size, const Tensor& batch_sizes,
                                     bool batch_first) {
  const Counts counts = read_batch_sizes("grad", grad, batch_sizes);
  const std::size_t time = batch_first ? 1 : 0;
  OPYARD_CHECK(input_size.size() >= 2 && IntList(input_size.subspan(2)) == IntList(grad.sizes().subspan(1)) &&
                   input_size[time] >= std::ssize(counts) && input_size[1 - time] >= counts[0],
               "'input_size' is {}, which does not hold {} sequences of {} steps of the rows of 'grad', {}",
               input_size, counts[0], counts.size(), grad.sizes());
  return padded_steps(grad, counts, input_size[time], input_size[1 - time], 0, batch_first);
}

}  // namespace opyard::kernels::composite
