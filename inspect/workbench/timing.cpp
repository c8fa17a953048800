#include "inspect/workbench/timing.h"

#include <algorithm>
#include <cmath>

#include <opyard/detail/format.h>

#include "inspect/workbench/argument_map.h"
#include "inspect/workbench/choice_rule.h"
#include "inspect/workbench/message.h"
#include "inspect/workbench/sort_by.h"
#include "inspect/workbench/stopwatch.h"

namespace opyard {

template <class Codec>
static void fields(Codec& codec, KernelChoice::Operand& operand) {
  codec(operand.dtype, operand.shape);
}

template <class Codec>
static void fields(Codec& codec, CallTiming::Time& time) {
  codec(time.kernel, time.is_reference, time.median, time.low, time.high, time.is_disturbed);
}

template <class Codec>
static void fields(Codec& codec, CallTiming& timing) {
  KernelChoice& choice = timing.choice;
  codec(choice.op, choice.key, choice.tensors, choice.kernel, choice.nanoseconds, timing.series,
        timing.is_refinement, timing.times);
}

namespace workbench {
namespace {

/// A series ends once a call of its fastest kernel takes this long, or one of its slowest ten times that.
constexpr double max_nanoseconds = 20e6;
/// Two kernels are as good as each other if the slower takes no more than this much longer.
constexpr double near_tie = 1.03;

/// Calls that differ in one number. Of the sizes of `spec`, those that are negative are that number.
struct Series {
  std::string name;
  Spec spec;

  std::int64_t free_sizes() const { return std::ranges::count(spec.sizes, -1); }
  Spec at(std::int64_t size) const {
    Spec call = spec;
    std::ranges::replace(call.sizes, -1, size);
    return call;
  }
};

/// What the child tells: a call that it begins to check, or the timings of a series.
struct SweepEvent {
  std::size_t contender = 0;
  std::vector<Spec> checks = {};
  std::vector<CallTiming> timings = {};

  template <class Codec>
  void fields(Codec& codec) {
    codec(contender, checks, timings);
  }
};

/// The child's side.
class Sweep {
 public:
  Sweep(const Bench& bench, const std::vector<Contender>& contenders, std::string key, const Child& child)
      : bench_(bench),
        contenders_(&contenders),
        key_(std::move(key)),
        child_(&child),
        usual_(*bench.lineup) {}

  /// Returns false if a subject is wrong in the call that it last told of.
  bool run(const Series& series) {
    std::vector<Point> points;
    const std::int64_t dims = series.free_sizes();
    for (std::int64_t size = 1; size <= (dims == 0 ? 1 : 1 << 22); size *= dims == 1 ? 4 : 2) {
      const std::optional<CallTiming> timing = measure(series, size);
      if (is_wrong_) return false;
      if (!timing) continue;
      if (!points.empty()) refine(series, Point(points.back()), {size, *timing}, points);
      points.emplace_back(size, *timing);
      const double slowest = std::ranges::max(timing->times, {}, &CallTiming::Time::median).median;
      if (timing->choice.nanoseconds > max_nanoseconds || slowest > 10 * max_nanoseconds) break;
    }
    if (is_wrong_) return false;
    SweepEvent event;
    for (Point& point : points) event.timings.push_back(std::move(point.second));
    child_->send(encode(event));
    return true;
  }

 private:
  using Point = std::pair<std::int64_t, CallTiming>;

  /// How many times as long as the winner that kernel takes there.
  static double loss(const CallTiming& timing, const std::string& kernel) {
    const auto time = std::ranges::find(timing.times, kernel, &CallTiming::Time::kernel);
    return time == timing.times.end() ? HUGE_VAL : time->median / timing.choice.nanoseconds;
  }

  /// Adds the points between two, in order, until a size between any two neighbours loses little to either's
  /// winner.
  void refine(const Series& series, const Point& low, const Point& high, std::vector<Point>& points) {
    if (is_disturbed(low.second) || is_disturbed(high.second)) return;
    const double worst =
        std::max(loss(low.second, high.second.choice.kernel), loss(high.second, low.second.choice.kernel));
    if (worst <= near_tie || high.first - low.first < 2 || is_wrong_ ||
        ++refinements_ > 60 * bench_.options->effort)
      return;
    // As round as it can be, since a kernel may take only whole vectors, or be quicker for them.
    const double middle = std::sqrt(static_cast<double>(low.first) * static_cast<double>(high.first));
    const std::int64_t unit = std::int64_t{1}
                              << std::max(0, std::ilogb(static_cast<double>(high.first - low.first)) - 2);
    const std::int64_t size = std::clamp<std::int64_t>(
        std::llround(middle / static_cast<double>(unit)) * unit, low.first + 1, high.first - 1);
    std::optional<CallTiming> timing = measure(series, size);
    if (!timing) return;
    timing->is_refinement = true;
    const Point point(size, *timing);
    refine(series, low, point, points);
    points.push_back(point);
    refine(series, point, high, points);
  }

  std::optional<CallTiming> measure(const Series& series, std::int64_t size) {
    const Spec spec = series.at(size);
    std::optional<Case> made;
    for (std::size_t i = 0; i < contenders_->size(); ++i) {
      const Subject* const subject = (*contenders_)[i].subject;
      if (subject == nullptr) continue;
      child_->send(encode(SweepEvent{i, {spec}}));
      Runner runner(bench_, *subject, *child_, std::max(timeout_of(bench_, *subject), 20.0));
      const Outcome outcome = runner.run(spec);
      is_wrong_ = outcome.status == Outcome::Status::Failed;
      if (is_wrong_ || outcome.status == Outcome::Status::NoCall) return std::nullopt;
      if (Outcome ignored; !made && outcome.status == Outcome::Status::Passed)
        made = runner.draw(spec, ignored);
    }
    child_->send(encode(SweepEvent()));
    if (!made) return std::nullopt;

    const Operator op = contenders_->front().placed.op;
    CallTiming timing{{std::string(op.name()), key_}, series.name};
    for (const Tensor& tensor : tensors_in(made->args))
      timing.choice.tensors.push_back({tensor.dtype(), shape_of(tensor)});
    timing.times = time_call(op, made->args, *contenders_, *child_);
    for (const CallTiming::Time& time : timing.times) {
      if (std::ranges::find(*contenders_, time.kernel, &Contender::label)->is_other_operator) continue;
      if (!timing.choice.kernel.empty() && time.median >= timing.choice.nanoseconds) continue;
      timing.choice.kernel = time.kernel;
      timing.choice.nanoseconds = time.median;
    }
    return timing.choice.kernel.empty() ? std::nullopt : std::optional(timing);
  }

  Bench bench_;
  const std::vector<Contender>* contenders_;
  std::string key_;
  const Child* child_;
  UsualKernels usual_;
  bool is_wrong_ = false;
  int refinements_ = 0;
};

/// The parent's side, for the subjects of one operator on one backend.
class Race {
 public:
  Race(const Bench& bench, std::vector<Examination>& examinations, std::vector<std::size_t> members)
      : bench_(bench), examinations_(&examinations), members_(std::move(members)) {}

  std::vector<CallTiming> run() {
    std::vector<CallTiming> timings;
    while (!members_.empty() && !try_all(timings)) timings.clear();
    return timings;
  }

 private:
  const Subject& subject(std::size_t member) const { return bench_.lineup->subjects[member]; }

  std::vector<Contender> contenders() const {
    std::vector<Contender> all;
    all.reserve(members_.size());
    const Subject& first = subject(members_[0]);
    const auto is_reference = [&](const KernelInfo& kernel) {
      return !first.references.empty() && first.references[0].kernel.serial == kernel.serial;
    };
    for (const std::size_t member : members_)
      all.push_back({subject(member), selector_of(subject(member).kernel),
                     is_reference(subject(member).kernel), false, &subject(member)});
    const std::vector<Subject>& subjects = bench_.lineup->subjects;
    for (const KernelInfo& kernel : kernels_of(first.op)) {
      const bool is_subject = std::ranges::any_of(
          subjects, [&](const Subject& one) { return one.kernel.serial == kernel.serial; });
      const bool is_native = kernel.key == first.key;
      // What opyard has beside its own kernel is for other backends.
      const bool is_spare =
          !is_native && is_built_in(kernel) &&
          std::ranges::any_of(all, [&](const Contender& one) { return one.subject == nullptr; });
      // Any other has not been checked.
      const bool is_trusted = is_built_in(kernel) || is_reference(kernel);
      if (is_trusted && !is_subject && !is_spare && (is_native || is_composite(kernel)))
        all.push_back({{first.op, kernel, first.device}, selector_of(kernel), is_reference(kernel)});
    }
    if (first.against)
      all.push_back({{*first.against, {}, first.device}, std::string(first.against->name()), true, true});
    return all;
  }

  /// Its examples, or else for each dtype: all sizes alike, and if there are several, a first of 1 and a last
  /// of 16.
  std::vector<Series> all_series() const {
    const Subject& first = subject(members_[0]);
    std::vector<const Trial*> plain;
    for (const std::size_t member : members_) {
      for (const Trial& trial : (*examinations_)[member].passed) {
        if (trial.spec.plain && trial.spec.strides <= Strides::AsDrawn) plain.push_back(&trial);
      }
    }
    std::vector<Series> all;
    if (first.sources.kind == Sources::Kind::Examples) {
      for (const Trial* const trial : plain) {
        const bool is_known = std::ranges::any_of(all, [&](const Series& one) {
          return one.spec.source == trial->spec.source && one.spec.dtype == trial->spec.dtype;
        });
        if (!is_known && trial->spec.sizes.empty())
          all.push_back({std::string(to_string(trial->spec.dtype)), trial->spec});
      }
      return all;
    }
    const bool is_pointwise = first.is_pointwise();
    // Vectors for a pointwise operator, and else matrices, if it takes them.
    sort_by(plain, [&](const Trial* trial) {
      return std::tuple(trial->spec.source, trial->outcome.sizes.empty(),
                        std::abs(trial->outcome.rank - (is_pointwise ? 1 : 2)), trial->outcome.sizes.size());
    });
    const bool has_floats =
        std::ranges::any_of(plain, [](const Trial* trial) { return is_floating_point(trial->spec.dtype); });
    for (const ScalarType dtype : dtypes_in_order(plain)) {
      if (has_floats && bench_.options->dtypes.empty() && !dtypes::floating.contains(dtype)) continue;
      const Trial& base =
          **std::ranges::find(plain, dtype, [](const Trial* trial) { return trial->spec.dtype; });
      Spec spec{.source = base.spec.source,
                .number = base.spec.number,
                .dtype = dtype,
                .plain = true,
                .sizes = Shape(base.outcome.sizes.size(), -1),
                .values = Values::Unit};
      const std::string name(to_string(dtype));
      all.push_back({name, spec});
      if (spec.sizes.size() < 2) continue;
      all.push_back({name + ", first size 1", spec});
      all.back().spec.sizes.front() = 1;
      all.push_back({name + ", last size 16", spec});
      all.back().spec.sizes.back() = 16;
    }
    return all;
  }

  static std::vector<ScalarType> dtypes_in_order(const std::vector<const Trial*>& trials) {
    std::vector<ScalarType> dtypes;
    for (const DtypeInfo& row : dtype_table) {
      if (std::ranges::none_of(trials, [&](const Trial* trial) { return trial->spec.dtype == row.dtype; }))
        continue;
      dtypes.insert(row.dtype == ScalarType::Float32 ? dtypes.begin() : dtypes.end(), row.dtype);
    }
    return dtypes;
  }

  /// Returns false if a subject has had to be left out.
  bool try_all(std::vector<CallTiming>& timings) {
    const std::vector<Contender> all = contenders();
    const std::vector<Series> series = all_series();
    SweepEvent last;
    const auto body = [&](const Child& child) {
      for (const Series& one : series) {
        if (!Sweep(bench_, all, subject(members_[0]).key, child).run(one)) return;
      }
    };
    const std::optional<Death> death =
        run_isolated(*bench_.options, false, body, [&](std::string_view message) {
          last = decode<SweepEvent>(message);
          timings.insert(timings.end(), last.timings.begin(), last.timings.end());
          if (!last.timings.empty() && bench_.options->progress)
            bench_.options->progress(
                fmt::format("timed {}: {}", last.timings[0].choice.op, last.timings[0].series));
        });
    if (!death && last.checks.empty()) return true;

    const std::size_t culprit = last.checks.empty()
                                    ? std::ranges::find(all, death->label, &Contender::label) - all.begin()
                                    : last.contender;
    if (culprit >= members_.size() || (death && death->phase != Phase::Kernel)) {
      (*examinations_)[members_[0]].check.notes.push_back("the timing ended early, in its reference: " +
                                                          death->cause);
      return true;
    }
    KernelCheck& check = (*examinations_)[members_[culprit]].check;
    check.verdict = KernelCheck::Verdict::Faulty;
    check.fault = {death && death->is_hang ? "hang"
                   : death                 ? "crash"
                                           : "values",
                   "while it was timed, " + (death ? death->cause : "it gave a wrong result once")};
    const std::vector<Trial> trials = run_trials(bench_, subject(members_[culprit]), last.checks);
    if (!trials.empty() && trials.back().outcome.status == Outcome::Status::Failed)
      check.fault = investigate(bench_, subject(members_[culprit]), trials);
    members_.erase(members_.begin() + static_cast<std::ptrdiff_t>(culprit));
    return false;
  }

  Bench bench_;
  std::vector<Examination>* examinations_;
  std::vector<std::size_t> members_;  ///< Among the subjects, and the first of the contenders.
};

}  // namespace

std::vector<CallTiming> time_kernels(const Bench& bench, std::vector<Examination>& examinations) {
  const std::vector<Subject>& subjects = bench.lineup->subjects;
  std::vector<std::vector<std::size_t>> races;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    if (subjects[i].role != Subject::Role::Backend ||
        examinations[i].check.verdict > KernelCheck::Verdict::Consistent)
      continue;
    auto race = std::ranges::find_if(races, [&](const auto& members) {
      return subjects[members[0]].op == subjects[i].op && subjects[members[0]].key == subjects[i].key;
    });
    (race == races.end() ? races.emplace_back() : *race).push_back(i);
  }
  std::vector<CallTiming> timings;
  for (const std::vector<std::size_t>& members : races)
    std::ranges::move(Race(bench, examinations, members).run(), std::back_inserter(timings));
  return timings;
}

}  // namespace workbench
}  // namespace opyard
