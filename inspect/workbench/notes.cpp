#include "inspect/workbench/notes.h"

#include <algorithm>
#include <set>

#include <opyard/detail/format.h>

#include "inspect/workbench/refusals.h"

namespace opyard::workbench {
namespace {

std::vector<std::string> reasons_of(const std::vector<Trial>& trials, Outcome::Status status,
                                    bool of_gradients = false) {
  std::vector<std::string> reasons;
  for (const auto& [spec, outcome] : trials) {
    if (outcome.status == status && spec.is_gradient == of_gradients)
      reasons.push_back(outcome.message.substr(0, outcome.message.find('\n')));
  }
  return reasons;
}

/// "strided or empty"
std::string untried_tensors(const std::vector<Trial>& passed) {
  const auto has_none = [&](auto test) { return std::ranges::none_of(passed, test, &Trial::outcome); };
  std::vector<std::string> kinds;
  if (has_none([](const Outcome& outcome) { return outcome.elements > 0; })) return {};
  if (has_none([](const Outcome& outcome) { return outcome.is_strided; })) kinds.emplace_back("strided");
  if (has_none([](const Outcome& outcome) { return outcome.is_empty; })) kinds.emplace_back("empty");
  if (has_none([](const Outcome& outcome) { return outcome.elements >= 65536; })) kinds.emplace_back("large");
  std::string text;
  for (const std::string& kind : kinds)
    text += (text.empty() ? "" : &kind == &kinds.back() ? " or " : ", ") + kind;
  return text;
}

/// Those that vary a call which passed. The dtypes that it takes are listed, and a wrong guess at the shapes
/// is no news.
std::vector<Trial> variations_among(std::vector<Trial> trials, const std::vector<Trial>& passed) {
  std::set<std::pair<std::size_t, std::uint64_t>> draws;
  for (const Trial& trial : passed) draws.emplace(trial.spec.source, trial.spec.number);
  std::erase_if(trials, [&](const Trial& trial) {
    return !draws.contains({trial.spec.source, trial.spec.number}) || trial.outcome.is_empty ||
           is_about_dtype(trial.outcome.message);
  });
  return trials;
}

}  // namespace

std::string usual_reason(const std::vector<Trial>& trials, Outcome::Status status, bool of_gradients) {
  const std::vector<std::string> reasons = reasons_of(trials, status, of_gradients);
  const auto most = std::ranges::max_element(
      reasons, {}, [&](const std::string& reason) { return std::ranges::count(reasons, reason); });
  return most == reasons.end() ? "" : *most;
}

std::vector<std::string> why_unchecked(const std::vector<Trial>& trials) {
  using enum Outcome::Status;
  std::vector<std::string> notes;
  for (const auto& [status, what] : {std::pair{Declined, "its predicate declined"},
                                     {Refused, "it refused"},
                                     {Invalid, "its reference failed"}}) {
    const std::size_t count = reasons_of(trials, status).size();
    const std::string reason = usual_reason(trials, status, false);
    if (count > 0)
      notes.push_back(
          fmt::format("{} {} calls{}{}", what, count, reason.empty() ? "" : ", most with: ", reason));
  }
  notes.emplace_back(how_to_help);
  return notes;
}

std::vector<std::string> gaps_in(const Subject& subject, const std::vector<Trial>& passed,
                                 const std::vector<Trial>& others, std::size_t left_out) {
  using enum Outcome::Status;
  std::vector<std::string> notes;
  if (const std::string kinds = untried_tensors(passed); !kinds.empty())
    notes.push_back("no call that it took had a tensor that is " + kinds);
  const std::vector<Trial> variations = variations_among(others, passed);
  for (const auto& [status, who] : {std::pair{Refused, "it"}, {Invalid, "its reference"}}) {
    const std::vector<std::string> reasons = reasons_of(variations, status);
    if (!reasons.empty() && (status == Refused || !subject.has_built_in_reference()))
      notes.push_back(fmt::format("{} refused {} other sizes, strides or values, as with: {}", who,
                                  reasons.size(), reasons[0]));
  }
  const auto death = std::ranges::find_if(others, [](const Trial& trial) {
    return trial.outcome.kind == "crash" || trial.outcome.kind == "hang";
  });
  if (death != others.end()) notes.push_back("its reference failed a call: " + death->outcome.message);
  // A few are no gap worth a word.
  if (20 * left_out > passed.size())
    notes.push_back(fmt::format("time ran out before {} of its calls. --effort gives it more.", left_out));
  return notes;
}

}  // namespace opyard::workbench
