#include "inspect/composite_calls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <thread>

#include <fmt/ranges.h>

#include <opyard/detail/child_process.h>
#include <opyard/detail/format.h>
#include <opyard/registry/lookup.h>
#include <opyard/value/leaves.h>

#include "inspect/call_recorder.h"
#include "inspect/composite_inputs.h"
#include "support/descriptor.h"

namespace opyard::inspect {
namespace {

constexpr unsigned seconds_for_a_call = 10;
/// Children work side by side if each gets this many operators.
constexpr std::size_t least_share = 32;
constexpr unsigned max_children = 16;

std::string first_line_of(const std::exception& error) {
  const std::string_view text = error.what();
  return std::string(text.substr(0, text.find('\n')));
}

// ---- In the child ----

/// Whether `more` had anything new.
bool merge_calls(CompositeCalls& all, const CompositeCalls& more) {
  const std::size_t known = all.calls.size();
  for (const auto& [op, through] : more.calls) all.note_call(op, through);
  bool has_news = all.calls.size() > known;
  for (const auto& [op, reasons] : more.host) {
    for (const std::string& reason : reasons) has_news |= all.host[op].insert(reason).second;
  }
  if (all.unknown.empty()) all.unknown = more.unknown;
  return has_news;
}

bool has_complex_numbers(const std::vector<Value>& args) {
  bool found = false;
  for (const Value& arg : args) {
    for_each_leaf(arg, [&](const ValueView& leaf) {
      found = found || leaf.tag() == Tag::Complex ||
              (leaf.tag() == Tag::Tensor && is_complex(leaf.tensor().dtype())) ||
              (leaf.tag() == Tag::ScalarType && is_complex(leaf.to<ScalarType>()));
    });
  }
  return found;
}

/// Complex calls take detours that would bury what the others need, so only their ends are added.
void add_complex_calls(const BackendToFollow& backend, CompositeCalls& all, const CompositeCalls& complex) {
  for (const auto& [op, through] : complex.calls) {
    if (complex.host.contains(op) && !all.host.contains(op)) all.host_if_complex = true;
    if (!backend.composites.contains(op) && all.calls.try_emplace(op, through).second)
      all.only_complex.insert(op);
  }
  if (all.unknown.empty()) all.unknown = complex.unknown;
}

/// What drawn calls reach. Sets `refusal` if none of them ran.
CompositeCalls draw_and_record(CallRecorder& recorder, Operator op, const CompositeInputs& inputs,
                               bool moves_all, std::string& refusal) {
  CompositeCalls real;
  CompositeCalls complex;
  CompositeCalls refused;
  bool has_run_real = false;
  bool has_run = false;
  refusal = "no call could be drawn";
  const std::size_t patience = recorder.backend().calls_without_news;
  std::size_t quiet = 0;
  for (std::uint64_t number = 0; number < 1000 + (4 * patience) && quiet < patience; ++number) {
    alarm(seconds_for_a_call);
    const auto args = inputs.draw(number, recorder.device(), moves_all);
    if (!args) continue;
    CompositeCalls one;
    try {
      recorder.run(op, std::vector<ValueView>(args->begin(), args->end()), one);
    } catch (const LookupError& error) {
      one.unknown = first_line_of(error);
    } catch (const std::exception& error) {
      // What a call reached before it was refused says nothing of the calls that work.
      if (one.unknown.empty()) {
        if (refused.calls.empty())
          refusal = "every drawn call was refused: " + CallRecorder::in_users_terms(first_line_of(error));
        merge_calls(refused, one);
        continue;
      }
    }
    const bool is_real = !has_complex_numbers(*args);
    has_run = true;
    has_run_real |= is_real;
    quiet = merge_calls(is_real ? real : complex, one) ? 0 : quiet + 1;
  }
  if (!has_run) return refused;
  refusal.clear();
  if (!has_run_real) return complex;
  add_complex_calls(recorder.backend(), real, complex);
  return real;
}

CompositeCalls record_one(CallRecorder& recorder, const samples::Descriptions& descriptions,
                          const std::string& name) {
  CompositeCalls all;
  try {
    const Operator op = find_operator(name);
    if (op.has_tag("accesses_files")) return {.unknown = "it opens files, so it was not run"};
    const CompositeInputs inputs(descriptions, op);
    std::string refusal;
    all = draw_and_record(recorder, op, inputs, /*moves_all=*/true, refusal);
    if (refusal.empty()) return all;
    // Some arguments belong on the CPU, as the lengths of packed sequences do.
    std::string second_refusal;
    CompositeCalls mixed = draw_and_record(recorder, op, inputs, /*moves_all=*/false, second_refusal);
    if (second_refusal.empty()) return mixed;
    all.unknown = refusal;
  } catch (const std::exception& error) {
    all.unknown = first_line_of(error);
  }
  return all;
}

/// Lines that each start with their kind. The last is "end", with why it is unknown.
std::string as_lines(const CompositeCalls& recorded) {
  std::string lines;
  for (const auto& [op, through] : recorded.calls)
    lines += fmt::format("call {} {}\n", op, fmt::join(through, " "));
  for (const auto& [op, reasons] : recorded.host)
    lines += fmt::format("host {} {}\n", op, fmt::join(reasons, " "));
  for (const std::string& op : recorded.only_complex) lines += fmt::format("only_complex {}\n", op);
  if (recorded.host_if_complex) lines += "host_if_complex\n";
  return lines + "end " + recorded.unknown + '\n';
}

/// The child prints nothing, leaves no core, and dies of a fault or an alarm whatever the parent would do.
void isolate_child() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  const Descriptor nothing(open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), stream);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGINT, SIGTERM})
    std::signal(number, SIG_DFL);
}

[[noreturn]] void run_child(const BackendToFollow& backend, std::span<const std::string> ops, int output) {
  const auto answer = [&](const CompositeCalls& recorded) {
    const std::string lines = as_lines(recorded);
    if (write(output, lines.data(), lines.size()) != std::ssize(lines)) _exit(1);
  };
  isolate_child();
  alarm(seconds_for_a_call);
  try {
    const samples::Descriptions descriptions = samples::descriptions_of_registry();
    CallRecorder recorder(backend);
    for (const std::string& op : ops) answer(record_one(recorder, descriptions, op));
    _exit(0);
  } catch (const std::exception& error) {
    for (std::size_t i = 0; i < ops.size(); ++i) answer({.unknown = first_line_of(error)});
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

// ---- In the parent ----

void read_answers(int file, std::vector<CompositeCalls>& answers) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  check_system_call(pread(file, text.data(), text.size(), 0) == std::ssize(text));
  std::istringstream lines(text);
  CompositeCalls next;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("end ")) {
      next.unknown = line.substr(4);
      answers.push_back(std::exchange(next, {}));
      continue;
    }
    std::istringstream words(line);
    std::string kind;
    std::string op;
    words >> kind >> op;
    CompositeCalls::Chain rest;
    for (std::string word; words >> word;) rest.push_back(word);
    if (kind == "call") {
      next.calls[op] = std::move(rest);
    } else if (kind == "only_complex") {
      next.only_complex.insert(op);
    } else if (kind == "host_if_complex") {
      next.host_if_complex = true;
    } else {
      next.host[op] = {rest.begin(), rest.end()};
    }
  }
}

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status)) return "it ended the process";
  const int number = WTERMSIG(status);
  if (number == SIGALRM) return fmt::format("a drawn call took more than {} seconds", seconds_for_a_call);
  return fmt::format("a drawn call crashed ({}){}", strsignal(number),
                     number == SIGSEGV ? ". A composite kernel must not read a device's memory" : "");
}

/// Some of the operators, which one child after another records.
struct Share {
  void start(const BackendToFollow& backend) {
    file = Descriptor(memfd_create("opyard-coverage", MFD_CLOEXEC));
    child = file.is_open() ? detail::fork_for_kernels() : -1;
    if (child == 0) run_child(backend, std::span(ops).subspan(answers.size()), file.get());
    if (child > 0) return;
    answers.resize(ops.size(),
                   {.unknown = "no process could run it: " + std::generic_category().message(errno)});
  }

  void finish(const BackendToFollow& backend) {
    while (answers.size() < ops.size()) {
      int status = 0;
      while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
      }
      read_answers(file.get(), answers);
      // The next child starts after the operator that this one died of.
      if (answers.size() < ops.size()) answers.push_back({.unknown = cause_of_death(status)});
      if (answers.size() < ops.size()) start(backend);
    }
  }

  std::vector<std::string> ops;
  std::vector<CompositeCalls> answers;
  Descriptor file;
  pid_t child = -1;
};

}  // namespace

void CompositeCalls::note_call(const std::string& op, const Chain& through) {
  const auto [place, is_new] = calls.try_emplace(op, through);
  if (!is_new && through.size() < place->second.size()) place->second = through;
}

std::vector<CompositeCalls> record_composites(const BackendToFollow& backend,
                                              std::span<const std::string> ops) {
  const std::size_t count = std::clamp<std::size_t>(
      ops.size() / least_share, 1, std::clamp(std::thread::hardware_concurrency(), 1U, max_children));
  std::vector<Share> shares(count);
  for (std::size_t i = 0; i < ops.size(); ++i) shares[i % count].ops.push_back(ops[i]);
  for (Share& share : shares) share.start(backend);
  for (Share& share : shares) share.finish(backend);

  std::vector<CompositeCalls> answers;
  answers.reserve(ops.size());
  for (std::size_t i = 0; i < ops.size(); ++i)
    answers.push_back(std::move(shares[i % count].answers[i / count]));
  return answers;
}

}  // namespace opyard::inspect
