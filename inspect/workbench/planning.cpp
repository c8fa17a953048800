#include "inspect/workbench/planning.h"

#include <algorithm>
#include <cmath>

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
  std::ranges::stable_sort(dtypes, {}, [](ScalarType dtype) {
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
    // Examples may be many.
    const int usual = is_example ? 4 : !is_likely ? 10 : dtype == ScalarType::Float32 ? 80 : 20;
    for (int i = 0; i < usual * options_->effort; ++i) {
      Spec spec = fresh({.source = source, .number = next_, .dtype = dtype});
      spec.plain = is_example ? i == 0 : i % 3 == 0;
      spec.values = i % 2 == 0 ? Values::AsDrawn : Values::Fine;
      spec.strides = is_example && i == 0 ? Strides::AsDrawn
                     : i % 8 == 7         ? Strides::AsDrawn
                                          : Strides::Contiguous;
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

void Planner::add_variations(std::vector<Spec>& specs, const std::vector<Trial>& passed, ScalarType dtype) {
  const auto add = [&](int count, bool needs_sizes, const auto& change) {
    for (int i = 0; i < count * options_->effort; ++i) {
      std::optional<Spec> spec = seed_from(passed, dtype, needs_sizes);
      if (!spec) return;
      change(*spec, i);
      specs.push_back(*spec);
    }
  };
  const auto some_target = [&](int i) { return i % 2 == 0 ? -1 : static_cast<int>(draw_.integer(0, 11)); };
  const bool is_main = dtype == ScalarType::Float32 || dtype == dtypes_among(passed)[0];
  const int rounds = is_main ? 8 : is_floating_point(dtype) ? 4 : 2;
  for (auto strides = Strides::AsDrawn; strides <= Strides::Repeated;
       strides = Strides(static_cast<int>(strides) + 1)) {
    if (strides == Strides::EmptyOut && !has_standard_out(subject_->op)) continue;
    add(rounds, true, [&](Spec& spec, int i) {
      spec.strides = strides;
      spec.target = some_target(i + 1);
      if (i % 2 == 1) stretch(spec, draw_.one_of({16, 19, 37, 70}));
    });
  }
  for (auto values = Values::Whole; values <= Values::Infinite;
       values = Values(static_cast<int>(values) + 1)) {
    // In float64 nothing could tell whether it is the reference that loses the digits.
    // What a built-in kernel gives there is PyTorch's answer, whatever its decomposition gives.
    if (values >= Values::NaN && is_built_in(subject_->kernel) && subject_->has_reference()) continue;
    if (values == Values::Tiny && dtype == ScalarType::Float64 && !subject_->has_built_in_reference())
      continue;
    if (values == Values::Extreme && !subject_->against.value_or(subject_->op).has_tag("pointwise") &&
        !subject_->op.has_tag("pointwise") && is_inexact(dtype))
      continue;
    if (!is_inexact(dtype) &&
        (values == Values::Unit || (values >= Values::Constant && values <= Values::Medium) ||
         values >= Values::NaN))
      continue;
    add(rounds, false, [&](Spec& spec, int i) {
      spec.values = values;
      spec.target = some_target(i);
      // A vector loop and its tail each get the unusual elements.
      if (i % 4 == 0 || i % 4 == 3) stretch(spec, draw_.one_of({16, 19, 37, 70, 128}));
    });
  }
  add(rounds, true, [&](Spec& spec, int /*i*/) { stretch(spec, 0); });
  for (const std::int64_t size : tail_sizes) {
    if (!is_floating_point(dtype) && !is_main && draw_.chance(0.5)) continue;
    add(is_main ? 2 : 1, true, [&](Spec& spec, int i) {
      stretch(spec, size);
      // A sum in too narrow a dtype stops growing.
      spec.values = size > 200 && i == 0 ? Values::Positive : Values::Fine;
    });
  }
  add(rounds, true, [&](Spec& spec, int i) {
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
  for (const ScalarType dtype : dtypes_among(passed)) add_variations(specs, passed, dtype);
  // If time runs out, some of each kind have run.
  const Shape order = draw_.permutation(std::ssize(specs));
  std::vector<Spec> mixed;
  mixed.reserve(specs.size());
  for (const std::int64_t position : order) mixed.push_back(specs[position]);
  return mixed;
}

std::vector<Spec> Planner::large_calls(const std::vector<Trial>& passed) {
  // A kernel that is slow, or whose time grows with the square of a size, gets smaller ones.
  double seconds_each = 0;
  Numbers rates;
  for (const Trial& trial : passed) {
    if (product_of(trial.outcome.sizes) >= 2000)
      rates.push_back(trial.outcome.seconds / product_of(trial.outcome.sizes));
  }
  if (!rates.empty()) {
    std::ranges::sort(rates);
    seconds_each = rates[rates.size() * 3 / 4];
  }
  const double most = seconds_each > 0 ? 0.1 / seconds_each : 1e9;
  std::vector<Spec> specs;
  const std::vector<ScalarType> dtypes = dtypes_among(passed);
  // Tiles go wrong where two sizes exceed theirs at once.
  for (std::size_t i = 0; i < dtypes.size() && (i == 0 || is_floating_point(dtypes[i])); ++i) {
    for (int pair = 0; pair < (i == 0 ? 10 : 3) * options_->effort; ++pair) {
      std::optional<Spec> spec = seed_from(passed, dtypes[i], true);
      if (!spec || spec->sizes.size() < 3) continue;
      const std::size_t count = spec->sizes.size();
      const std::size_t first = pair % count;
      const double side = std::min(pair % 2 == 0 ? 260.0 : 130.0, std::sqrt(most / 4));
      for (std::int64_t& size : spec->sizes) size = std::min<std::int64_t>(size, count == 3 ? 9 : 2);
      for (const std::size_t chosen : {first, (first + 1 + pair / count % (count - 1)) % count})
        spec->sizes[chosen] = std::llround(side) + draw_.integer(0, 20);
      if (count == 3 && pair == 9 && most > 3e6) spec->sizes = {133, 137, 131};
      specs.push_back(*spec);
    }
  }
  std::vector<Spec> tiled = std::exchange(specs, {});
  for (int round = 0; round < 7 * options_->effort; ++round) {
    for (const ScalarType dtype : dtypes) {
      const int kind = round % 7;
      std::optional<Spec> spec = seed_from(passed, dtype, true);
      if (!spec || (dtype != dtypes[0] && kind >= (is_floating_point(dtype) ? 2 : 1))) continue;
      const double count = std::min(most, kind == 6   ? 1.1e6
                                          : kind == 0 ? 7e4
                                                      : 1.4e5 + 5e4 * draw_.fraction());
      const auto dims = static_cast<double>(spec->sizes.size());
      if (kind == 1 || kind == 3 || kind == 5) {
        for (std::int64_t& size : spec->sizes)
          size = std::llround(std::pow(count, 1 / dims) * (0.9 + 0.2 * draw_.fraction()));
      } else {
        for (std::int64_t& size : spec->sizes) size = std::min<std::int64_t>(size, kind == 6 ? 1 : 2);
        const std::size_t chosen = kind == 2   ? 0
                                   : kind == 4 ? draw_.integer(0, std::ssize(spec->sizes) - 1)
                                               : spec->sizes.size() - 1;
        spec->sizes[chosen] = 1;
        spec->sizes[chosen] = std::llround(count / (kind == 0 ? 1 : product_of(spec->sizes))) | 1;
      }
      // For a kernel that takes only whole vectors.
      for (std::int64_t& size : spec->sizes) size = kind == 3 ? (size + 15) / 16 * 16 : size;
      if (kind == 5) spec->strides = Strides::Transposed;
      if (kind == 0 && !is_inexact(dtype)) spec->values = Values::Extreme;
      specs.push_back(*spec);
    }
    if (round == 1) std::ranges::move(tiled, std::back_inserter(specs));
  }
  return specs;
}

std::vector<Spec> Planner::gradient_calls(const std::vector<Trial>& passed) {
  std::vector<Spec> specs;
  for (const ScalarType dtype : {ScalarType::Float64, ScalarType::Float32}) {
    const int count = specs.empty() ? 24 : 6;
    for (int i = 0; i < count * options_->effort; ++i) {
      std::optional<Spec> spec = seed_from(passed, dtype);
      if (!spec) break;
      spec->is_gradient = true;
      // Among many elements, a step in float32 would pass others, and so change their order.
      if (dtype == ScalarType::Float32 && spec->sizes.size() > 2) {
        for (std::int64_t& size : spec->sizes) size = size <= 9 ? std::min<std::int64_t>(size, 4) : size;
      }
      if (spec->strides == Strides::Repeated) spec->strides = Strides::Contiguous;
      spec->values = i % 8 == 7   ? Values::Large
                     : i % 4 == 3 ? Values::Medium
                     : i % 4 == 2 ? Values::Unit
                                  : Values::Fine;
      if (i % 3 == 2)
        spec->strides = draw_.one_of({Strides::Transposed, Strides::Stepped, Strides::Expanded});
      if (i % 6 == 4) stretch(*spec, 37);
      specs.push_back(*spec);
    }
  }
  return specs;
}

}  // namespace opyard::workbench
