// Calls from a description of inputs.

#include <algorithm>

#include <opyard/schema/schema.h>
#include <opyard/tensor/memory.h>

#include "inspect/samples/sampler.h"
#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/source.h"

namespace opyard::workbench {
namespace {

/// Enough for 2,048 by 2,048, which timing goes up to.
constexpr std::int64_t max_elements = std::int64_t{1} << 22;

class Described final : public Source {
 public:
  Described(const samples::Descriptions& descriptions, Operator op, std::uint64_t seed)
      : sampler_(descriptions, op.name()), seed_(seed) {}

  DtypeSet dtypes() const override { return sampler_.dtypes(); }

  std::optional<Draft> draw(const Spec& spec) const override {
    samples::Steering steering{spec.sizes, spec.plain, max_elements};
    std::optional<samples::Sample> sample = sampler_.draw(
        spec.number, {.seed = seed_, .smooth = spec.is_gradient, .dtype = spec.dtype, .steering = &steering});
    if (!sample) return std::nullopt;
    Draft draft{std::move(sample->args), std::move(steering.drawn_sizes), std::move(steering.leeways)};
    for (std::size_t i = 0; i < draft.args.size(); ++i) {
      // A step along one element would leave a matrix Hermitian no more.
      if (!sample->constant[i] && !sample->hermitian[i]) continue;
      std::ranges::move(tensors_in({&draft.args[i], 1}), std::back_inserter(draft.constants));
    }
    // One that was not drawn is a result, as a backward operator takes them, and is right only for these
    // inputs.
    const auto is_drawn = [&](const Tensor& tensor) {
      return std::ranges::any_of(
          draft.leeways, [&](const samples::Leeway& leeway) { return leeway.tensor.is_same(tensor); });
    };
    if (!std::ranges::all_of(tensors_in(draft.args), is_drawn)) {
      for (samples::Leeway& leeway : draft.leeways) leeway.has_free_elements = false;
    }
    return draft;
  }

 private:
  samples::Sampler sampler_;
  std::uint64_t seed_;
};

class Converted final : public Source {
 public:
  Converted(std::shared_ptr<const Source> source, Operator from, Operator op)
      : source_(std::move(source)), from_(from), map_(from, op) {}

  DtypeSet dtypes() const override { return source_->dtypes(); }

  std::optional<Draft> draw(const Spec& spec) const override {
    std::optional<Draft> draft = source_->draw(spec);
    if (!draft) return draft;
    try {
      Tensors outs;
      if (map_.needs_outs()) {
        // Only a call tells their shapes.
        Tensors copies = tensors_in(draft->args);
        for (Tensor& copy : copies) copy = dense_copy(copy);
        for (const Tensor& result : tensors_in(run(from_, with_tensors(draft->args, copies)))) {
          const Numbers ones(result.numel() * (is_complex(result.dtype()) ? 2 : 1), 1);
          outs.push_back(tensor_with(ones, result.sizes(), result.dtype()));
          draft->leeways.push_back({outs.back(), samples::Strides::Any, true});
        }
      }
      draft->args = map_.apply(draft->args, outs);
      return draft;
    } catch (const std::exception&) {
      return std::nullopt;  // It is no call of the one, or does not fit the other.
    }
  }

 private:
  std::shared_ptr<const Source> source_;
  Operator from_;
  ArgumentMap map_;
};

}  // namespace

std::shared_ptr<const Source> described_source(const samples::Descriptions& descriptions, Operator op,
                                               std::uint64_t seed) {
  return std::make_shared<Described>(descriptions, op, seed);
}

std::shared_ptr<const Source> converted_source(std::shared_ptr<const Source> source, Operator from,
                                               Operator op) {
  return std::make_shared<Converted>(std::move(source), from, op);
}

}  // namespace opyard::workbench
