#include "inspect/workbench/planning.h"

#include <algorithm>
#include <cmath>

#include "inspect/workbench/sort_by.h"

namespace opyard::workbench {
namespace {

/// On both sides of the widths of vectors, of unrolled loops and of tiles.
constexpr std::int64_t tail_sizes[] = {1,  2,  3,   7,   8,   15,  16,  17,  31,  32,   33,   48,   63,
                                       64, 65, 100, 127, 128, 129, 255, 257, 513, 1024, 1025, 2051, 4099};

double product_of(const Shape& sizes) {
  double product = 1;
  for (const std::int64_t size : sizes) product *= static_cast<double>(std::max<std::int64_t>(size, 1));
  return product;
}

/// The product of sizes for which a call takes about 0.1 s. A slow kernel gets smaller calls.
double largest_affordable(const std::vector<Trial>& passed) {
  Numbers rates;
  for (const Trial& trial : passed) {
    const double product = product_of(trial.outcome.sizes);
    if (product >= 2000 && trial.outcome.seconds > 0) rates.push_back(trial.outcome.seconds / product);
  }
  std::ranges::sort(rates);
  return rates.empty() ? 1e9 : 0.1 / rates[rates.size() * 3 / 4];
}

std::vector<ScalarType> dtypes_among(const std::vector<Trial>& trials) {
  std::vector<ScalarType> dtypes;
  for (const Trial& trial : trials) {
    if (std::ranges::count(dtypes, trial.spec.dtype) == 0) dtypes.push_back(trial.spec.dtype);
  }
  return dtypes;
}

}  // namespace

Planner::Planner(const Bench& bench, const Subject& subject)
    : options_(bench.options), subject_(&subject), draw_(bench.options->seed, false) {}

std::vector<ScalarType> Planner::dtypes_of(std::size_t source) const {
  std::vector<ScalarType> dtypes = options_->dtypes;
  const DtypeSet offered = subject_->sources.all[source]->dtypes();
  for (const DtypeInfo& row : dtype_table) {
    if (options_->dtypes.empty() && offered.contains(row.dtype)) dtypes.push_back(row.dtype);
  }
  if (subject_->sources.kind == Sources::Kind::Examples)
    std::erase_if(dtypes, [&](ScalarType dtype) { return !offered.contains(dtype); });
  // A fault is easiest to read in these.
  sort_by(dtypes, [](ScalarType dtype) {
    return dtype == ScalarType::Float32 ? 0 : is_floating_point(dtype) ? 1 : 2;
  });
  return dtypes;
}

Spec Planner::fresh(Spec spec) {
  spec.seed = options_->seed * 1000003 + ++next_;
  return spec;
}

std::vector<Spec> Planner::first_calls(std::size_t source, bool is_likely) {
  std::vector<Spec> specs;
  const bool is_example = subject_->sources.kind == Sources::Kind::Examples;
  for (const ScalarType dtype : dtypes_of(source)) {
    const int usual = !is_likely ? 10 : dtype == ScalarType::Float32 ? 80 : 20;
    // Examples may be many. The first call of each is the example itself.
    const int count = (is_example ? 4 : usual) * options_->effort;
    for (int i = 0; i < count; ++i) {
      Spec spec = fresh({.source = source, .number = next_, .dtype = dtype});
      spec.plain = is_example ? i == 0 : i % 3 == 0;
      spec.values = i % 2 == 0 ? Values::AsDrawn : Values::Fine;
      if ((is_example && i == 0) || i % 8 == 7) spec.strides = Strides::AsDrawn;
      specs.push_back(spec);
    }
  }
  return specs;
}

std::vector<Spec> Planner::rounder_calls(std::size_t source, const std::vector<Trial>& passed) {
  std::vector<Spec> specs;
  const std::vector<ScalarType> known = dtypes_among(passed);
  for (const ScalarType dtype : dtypes_of(source)) {
    if (std::ranges::count(known, dtype) > 0) continue;
    const auto add = [&](std::int64_t size, Strides strides, int count) {
      for (int i = 0; i < count; ++i)
        specs.push_back(fresh({.source = source,
                               .number = next_,
                               .dtype = dtype,
                               .plain = true,
                               .sizes = Shape(8, size),
                               .strides = strides}));
    };
    add(16, Strides::Contiguous, 3);
    if (!passed.empty()) continue;
    for (const Strides strides : {Strides::Transposed, Strides::ChannelsLast}) add(8, strides, 6);
    // Most of these are too large for any rank but the lowest, and cost nothing then.
    const int tries = source > 0 ? 1 : dtype == ScalarType::Float32 ? 6 : 3;
    for (const std::int64_t size : {32, 512, 4096, 1 << 17})
      add(size, Strides::Contiguous, size < 4096 ? tries / 2 : 2 * tries);
  }
  return specs;
}

std::optional<Spec> Planner::seed_from(const std::vector<Trial>& passed, ScalarType dtype, bool needs_sizes) {
  std::vector<const Trial*> fitting;
  std::int64_t least = INT64_MAX;
  for (const Trial& trial : passed) {
    if (trial.spec.dtype != dtype || trial.outcome.is_empty || (needs_sizes && trial.outcome.sizes.empty()))
      continue;
    fitting.push_back(&trial);
    least = std::min(least, trial.outcome.elements);
  }
  std::erase_if(fitting, [&](const Trial* trial) {
    return trial->outcome.elements > std::max<std::int64_t>(4 * least, 2000);
  });
  // Unless it takes no others, the strides and the elements are the caller's to choose.
  const auto is_varied = [](const Trial* trial) { return trial->spec.strides != Strides::Contiguous; };
  if (!std::ranges::all_of(fitting, is_varied)) std::erase_if(fitting, is_varied);
  if (fitting.empty()) return std::nullopt;
  const Trial& trial = *fitting[draw_.integer(0, std::ssize(fitting) - 1)];
  Spec spec = fresh(trial.spec);
  spec.sizes = trial.outcome.sizes;
  spec.values = Values::Fine;
  spec.digests.clear();
  if (spec.strides == Strides::Contiguous) spec.target = -1;
  return spec;
}

/// Gives one dimension that size, most often the last, and makes the others small if it is large.
void Planner::stretch(Spec& spec, std::int64_t size) {
  if (spec.sizes.empty()) return;
  const std::int64_t last = std::ssize(spec.sizes) - 1;
  const std::int64_t chosen = draw_.chance(0.5) ? last : draw_.integer(0, last);
  spec.sizes[chosen] = size;
  for (std::int64_t i = 0;
       i <= last && product_of(spec.sizes) > 3 * static_cast<double>(std::max<std::int64_t>(size, 3000)); ++i)
    spec.sizes[i] = i == chosen ? size : std::min<std::int64_t>(spec.sizes[i], 2);
}

bool Planner::suits(Values values, ScalarType dtype) const {
  const Subject& subject = *subject_;
  if (!is_inexact(dtype))
    return values <= Values::Negative || (values >= Values::Large && values <= Values::Extreme);
  // What a built-in kernel gives there is PyTorch's answer, whatever its decomposition gives.
  if (values >= Values::NaN) return !is_built_in(subject.kernel) || !subject.has_reference();
  // In float64 nothing could tell whether it is the reference that loses the digits.
  if (values == Values::Tiny) return dtype != ScalarType::Float64 || subject.has_built_in_reference();
  return values != Values::Extreme || subject.is_pointwise();
}

void Planner::vary(const Batch& batch, int count, bool needs_sizes,
                   const std::function<void(Spec&, int)>& change) {
  for (int i = 0; i < count * options_->effort; ++i) {
    std::optional<Spec> spec = seed_from(*batch.passed, batch.dtype, needs_sizes);
    if (!spec) return;
    change(*spec, i);
    batch.specs->push_back(*spec);
  }
}

void Planner::vary_strides_and_values(const Batch& batch, int rounds) {
  const auto some_target = [&](int i) { return i % 2 == 0 ? -1 : static_cast<int>(draw_.integer(0, 11)); };
  for (auto strides = Strides::AsDrawn; strides <= Strides::Repeated;
       strides = Strides(static_cast<int>(strides) + 1)) {
    if (strides == Strides::EmptyOut && !has_standard_out(subject_->op)) continue;
    vary(batch, rounds, true, [&](Spec& spec, int i) {
      spec.strides = strides;
      spec.target = some_target(i + 1);
      if (i % 2 == 1) stretch(spec, draw_.one_of({16, 19, 37, 70}));
    });
  }
  for (auto values = Values::Whole; values <= Values::Infinite;
       values = Values(static_cast<int>(values) + 1)) {
    if (!suits(values, batch.dtype)) continue;
    vary(batch, rounds, false, [&](Spec& spec, int i) {
      spec.values = values;
      spec.target = some_target(i);
      // A vector loop and its tail each get the unusual elements.
      if (i % 4 == 0 || i % 4 == 3) stretch(spec, draw_.one_of({16, 19, 37, 70, 128}));
    });
  }
}

void Planner::vary_sizes(const Batch& batch, int rounds, bool is_main) {
  vary(batch, rounds, true, [&](Spec& spec, int /*i*/) { stretch(spec, 0); });
  for (const std::int64_t size : tail_sizes) {
    if (!is_floating_point(batch.dtype) && !is_main && draw_.chance(0.5)) continue;
    vary(batch, is_main ? 2 : 1, true, [&](Spec& spec, int i) {
      stretch(spec, size);
      // A sum in too narrow a dtype stops growing.
      spec.values = size > 200 && i == 0 ? Values::Positive : Values::Fine;
    });
  }
  vary(batch, rounds, true, [&](Spec& spec, int i) {
    const double side = std::pow(40000.0, 1.0 / static_cast<double>(spec.sizes.size()));
    for (std::int64_t& size : spec.sizes)
      size = std::llround(std::min(side, 200.0) * (0.6 + 0.8 * draw_.fraction()));
    if (i % 4 == 3) spec.strides = Strides::Transposed;
  });
}

std::vector<Spec> Planner::repeated_calls(const std::vector<Trial>& passed) {
  std::vector<Spec> specs;
  for (int i = 0; i < 8 && !passed.empty(); ++i) {
    std::optional<Spec> spec = i % 2 == 0 ? seed_from(passed, passed[0].spec.dtype) : fresh(specs.back());
    if (!spec) break;
    if (i % 4 == 1) stretch(*spec, 16);
    // The arguments that are no tensors may then differ.
    if (i % 4 == 3) spec->number += 1;
    spec->target = i / 2 - 1;
    specs.push_back(*spec);
  }
  return specs;
}

std::vector<Spec> Planner::variations(const std::vector<Trial>& passed) {
  std::vector<Spec> specs;
  for (const ScalarType dtype : dtypes_among(passed)) {
    const bool is_main = dtype == ScalarType::Float32 || dtype == passed[0].spec.dtype;
    const int rounds = is_main ? 8 : is_floating_point(dtype) ? 4 : 2;
    const Batch batch{&specs, &passed, dtype};
    vary_strides_and_values(batch, rounds);
    vary_sizes(batch, rounds, is_main);
  }
  // If time runs out, some of each kind have run.
  const Shape order = draw_.permutation(std::ssize(specs));
  std::vector<Spec> mixed;
  mixed.reserve(specs.size());
  for (const std::int64_t position : order) mixed.push_back(specs[position]);
  return mixed;
}

void Planner::enlarge(Spec& spec, LargeKind kind, double most) {
  Shape& sizes = spec.sizes;
  const double wanted = kind == LargeKind::Million   ? 1.1e6
                        : kind == LargeKind::LongRow ? 7e4
                                                     : 1.4e5 + 5e4 * draw_.fraction();
  const double count = std::min(most, wanted);
  if (kind == LargeKind::Square || kind == LargeKind::WholeVectors || kind == LargeKind::Transposed) {
    const std::int64_t unit = kind == LargeKind::WholeVectors ? 16 : 1;
    const double side = std::pow(count, 1 / static_cast<double>(sizes.size()));
    for (std::int64_t& size : sizes)
      size = (std::llround(side * (0.9 + 0.2 * draw_.fraction())) + unit - 1) / unit * unit;
    if (kind == LargeKind::Transposed) spec.strides = Strides::Transposed;
    return;
  }
  for (std::int64_t& size : sizes) size = std::min<std::int64_t>(size, kind == LargeKind::Million ? 1 : 2);
  std::int64_t chosen = std::ssize(sizes) - 1;
  if (kind == LargeKind::ManyRows) chosen = 0;
  if (kind == LargeKind::AnyLong) chosen = draw_.integer(0, chosen);
  sizes[chosen] = 1;
  sizes[chosen] = std::llround(count / (kind == LargeKind::LongRow ? 1 : product_of(sizes))) | 1;
  if (kind == LargeKind::LongRow && !is_inexact(spec.dtype)) spec.values = Values::Extreme;
}

/// Tiles go wrong where two sizes exceed theirs at once. With only two sizes, the square calls show that.
void Planner::add_tiled_calls(const Batch& batch, int count, double most) {
  vary(batch, count, true, [&](Spec& spec, int pair) {
    const std::size_t sizes = spec.sizes.size();
    if (sizes < 3) return;
    const std::size_t first = pair % sizes;
    const double side = std::min(pair % 2 == 0 ? 260.0 : 130.0, std::sqrt(most / 4));
    for (std::int64_t& size : spec.sizes) size = std::min<std::int64_t>(size, sizes == 3 ? 9 : 2);
    for (const std::size_t chosen : {first, (first + 1 + pair / sizes % (sizes - 1)) % sizes})
      spec.sizes[chosen] = std::llround(side) + draw_.integer(0, 20);
    if (sizes == 3 && pair == 9 && most > 3e6) spec.sizes = {133, 137, 131};
  });
}

std::vector<Spec> Planner::large_calls(const std::vector<Trial>& passed) {
  const double most = largest_affordable(passed);
  const std::vector<ScalarType> dtypes = dtypes_among(passed);
  std::vector<Spec> specs;
  const auto add = [&](ScalarType dtype, LargeKind kind) {
    const Batch batch{&specs, &passed, dtype};
    vary(batch, 1, true, [&](Spec& spec, int /*i*/) { enlarge(spec, kind, most); });
  };
  // If time runs out, it is for the last of these.
  for (const ScalarType dtype : dtypes) add(dtype, LargeKind::LongRow);
  for (const ScalarType dtype : dtypes) {
    if (dtype != dtypes[0] && !is_floating_point(dtype)) continue;
    add(dtype, LargeKind::Square);
    const Batch batch{&specs, &passed, dtype};
    add_tiled_calls(batch, dtype == dtypes[0] ? 10 : 3, most);
  }
  using enum LargeKind;
  for (const LargeKind kind : {ManyRows, WholeVectors, AnyLong, Transposed, Million}) {
    if (!dtypes.empty()) add(dtypes[0], kind);
  }
  return specs;
}

std::vector<Spec> Planner::gradient_calls(const std::vector<Trial>& passed) {
  const auto change = [&](Spec& spec, int i) {
    using enum Values;
    constexpr Values ranges[] = {Fine, Fine, Unit, Medium, Fine, Fine, Unit, Large};
    spec.is_gradient = true;
    spec.values = ranges[i % std::size(ranges)];
    // Among many elements, a step in float32 would pass others, and so change their order.
    if (spec.dtype == ScalarType::Float32 && spec.sizes.size() > 2)
      std::ranges::replace_if(spec.sizes, [](std::int64_t size) { return size > 4 && size <= 9; }, 4);
    if (spec.strides == Strides::Repeated) spec.strides = Strides::Contiguous;
    if (i % 3 == 2) spec.strides = draw_.one_of({Strides::Transposed, Strides::Stepped, Strides::Expanded});
    if (i % 6 == 4) stretch(spec, 37);
  };
  std::vector<Spec> specs;
  for (const ScalarType dtype : {ScalarType::Float64, ScalarType::Float32}) {
    const Batch batch{&specs, &passed, dtype};
    vary(batch, specs.empty() ? 24 : 8, false, change);
  }
  return specs;
}

}  // namespace opyard::workbench
