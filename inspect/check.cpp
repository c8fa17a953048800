// Finding the faults of a registry, and printing them.

#include <algorithm>
#include <unordered_map>

#include <opyard/detail/format.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/suggest.h>
#include <opyard/schema/schema.h>

#include "inspect/contest.h"
#include "inspect/page.h"
#include "inspect/snapshot_writer.h"
#include "inspect/text_table.h"

namespace opyard::inspect {
namespace {

// A search goes through every name, so without a limit the cost could grow as the square.
constexpr std::size_t max_searches = 100;
constexpr std::size_t max_related = 3;

class Checker {
 public:
  explicit Checker(const Snapshot& snapshot) : index_(snapshot) {
    for (std::size_t id = 0; id < index_.resolver().size(); ++id) key_names_.push_back(index_.name(id));
    for (const Snapshot::Operator& op : snapshot.operators) {
      if (op.schema) defined_names_.push_back(op.name);
    }
  }

  void check_fallbacks(std::span<const Snapshot::Kernel> fallbacks) {
    subject_ = {};
    check_stacks(fallbacks, "fallback");
  }

  void check(const Snapshot::Operator& op) {
    subject_ = op.name;
    check_schema(op);
    if (op.kernels.empty()) warn("no-kernel", "it has no kernel at any key");
    check_stacks(op.kernels, "kernel");
    check_composites(op);
  }

  std::vector<Finding> finish() && {
    errors_.insert(errors_.end(), std::move_iterator(warnings_.begin()), std::move_iterator(warnings_.end()));
    return std::move(errors_);
  }

 private:
  void error(const char* code, std::string message) {
    errors_.push_back({true, code, std::string(subject_), std::move(message)});
  }
  void warn(const char* code, std::string message) {
    warnings_.push_back({false, code, std::string(subject_), std::move(message)});
  }

  /// Those that differ only in namespace or overload, or else the nearest in spelling.
  std::string nearest_operators(std::string_view name) {
    if (++searches_ > max_searches) return {};
    for (const std::size_t spelling : {1, 2}) {
      std::vector<std::string> related;
      for (const std::string_view defined : defined_names_) {
        if (detail::spellings_of(defined)[spelling] == detail::spellings_of(name)[spelling])
          related.emplace_back(defined);
      }
      if (!related.empty()) return " Did you mean " + joined(related, max_related) + '?';
    }
    if (std::string advice = detail::did_you_mean(name, defined_names_); !advice.empty()) return advice;
    std::vector<std::string_view> bases = defined_names_;
    for (std::string_view& base : bases) base = detail::spellings_of(base)[1];
    return detail::did_you_mean(detail::spellings_of(name)[1], bases);
  }

  void check_schema(const Snapshot::Operator& op) {
    if (!op.schema) {
      const std::string kernel = op.kernels.empty() ? "" : " for " + describe_with_owner(op.kernels.front());
      error("no-schema", fmt::format("there is no schema{}.{}", kernel, nearest_operators(op.name)));
      return;
    }
    try {
      const Schema schema = parse_schema(*op.schema);
      if (schema.name != op.name && schema.name != detail::spellings_of(op.name)[2])
        error("bad-schema", "its schema is that of " + schema.name);
    } catch (const SchemaError& fault) {
      const std::string_view message = fault.what();
      error("bad-schema", std::string(message.substr(0, message.find('\n'))));
    }
  }

  void check_stacks(std::span<const Snapshot::Kernel> kernels, std::string_view noun) {
    struct Above {
      const Snapshot::Kernel* nearest = nullptr;
      const Snapshot::Kernel* unconditional = nullptr;
    };
    std::unordered_map<std::string_view, Above> stacks;
    for (const Snapshot::Kernel& kernel : kernels) {
      if (index_.kind_of(kernel.key) == KeyIndex::Kind::Unknown) {
        const std::string advice =
            ++searches_ > max_searches ? "" : detail::did_you_mean(kernel.key, key_names_);
        error("unknown-key", fmt::format("there is no key {} for the {} {}.{}", kernel.key, noun,
                                         describe_with_owner(kernel),
                                         advice.empty() ? " Load the plugin that adds it." : advice));
      }
      auto& [nearest, unconditional] = stacks[kernel.key];
      // Within one library the order of registration is fixed, but between two it is that of loading.
      if (nearest != nullptr && nearest->priority == kernel.priority && nearest->owner != kernel.owner) {
        warn("tie",
             fmt::format("at {}, {} comes before {} only by the order of loading. Give one a priority.",
                         kernel.key, describe_with_owner(*nearest), describe_with_owner(kernel)));
      } else if (unconditional != nullptr) {
        warn("shadowed", fmt::format("at {}, {} is shadowed by {}", kernel.key, describe_with_owner(kernel),
                                     describe_with_owner(*unconditional)));
      }
      nearest = &kernel;
      if (unconditional == nullptr && !kernel.conditional) unconditional = &kernel;
    }
  }

  void check_composites(const Snapshot::Operator& op) {
    const Contest contest(index_, op);
    for (std::size_t alias = index_.key_count(); alias < index_.resolver().size(); ++alias) {
      if (!contest.has_kernel(alias) || index_.alias(alias).yields_to.empty()) continue;
      const auto stronger = contest.stronger_alias(alias);
      if (stronger) {
        warn("both-composites", fmt::format("it has kernels at both {0} and {1}, and {1} yields. Keep one.",
                                            index_.name(*stronger), index_.name(alias)));
      }
      const std::vector<TableEntry> table = index_.table(op);
      for (std::size_t key = 0; key < table.size(); ++key) {
        if (std::ranges::count(index_.facts(key).aliases, alias) != 0)
          check_hidden_kernel(contest, table[key], key, alias);
      }
    }
  }

  /// For a composite at `alias` that would hide a kernel beneath `key`.
  void check_hidden_kernel(const Contest& contest, const TableEntry& entry, std::size_t key,
                           std::size_t alias) {
    const std::vector<std::string>& rivals = entry.unless;
    const auto beneath = rivals.empty() ? contest.kernel_beneath(key) : index_.resolver().id(rivals[0]);
    if (!beneath) return;
    const TableEntry::Rule rule = rivals.empty() ? entry.rule : contest.without(key, alias).rule;
    if (rule == TableEntry::Rule::Ambiguous) {
      warn("ambiguous",
           fmt::format("a call at {0} fails, as both {1} and {2} have kernels. Register one at {0}.",
                       index_.name(key), index_.name(*beneath), index_.name(alias)));
    } else if (!contest.stronger_alias(alias) &&
               (rule == TableEntry::Rule::Fallback || rule == TableEntry::Rule::Missing)) {
      warn("lost-gradient",
           fmt::format("its {} kernel removes the gradient that {} gave. Register one at {}.",
                       index_.name(*beneath), index_.name(alias), index_.name(key)));
    }
  }

  KeyIndex index_;
  std::vector<std::string_view> key_names_;
  std::vector<std::string_view> defined_names_;
  std::string_view subject_;
  std::size_t searches_ = 0;
  std::vector<Finding> errors_;
  std::vector<Finding> warnings_;
};

std::string_view severity(const Finding& finding) { return finding.is_error ? "error" : "warning"; }

std::size_t count_errors(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, true, &Finding::is_error);
}

std::string text_of(const std::vector<Finding>& findings, bool color) {
  TextTable table(color);
  for (const Finding& finding : findings) {
    table.add_line(fmt::format("{}[{}] {}: {}", severity(finding), finding.code,
                               finding.op.empty() ? "fallbacks" : finding.op, finding.message),
                   finding.is_error ? Style::Red : Style::Plain);
  }
  const std::size_t errors = count_errors(findings);
  table.add_line(counted(errors, "error") + ", " + counted(findings.size() - errors, "warning"), Style::Bold);
  return table.str();
}

std::string finding_json(const Finding& finding) {
  JsonObject object;
  object.text("severity", severity(finding)).text("code", finding.code).text_if_any("operator", finding.op);
  return object.text("message", finding.message).str();
}

std::string json_of(const std::vector<Finding>& findings) {
  const std::size_t errors = count_errors(findings);
  JsonObject object;
  object.json("errors", std::to_string(errors)).json("warnings", std::to_string(findings.size() - errors));
  return object.json("findings", json_lines("  ", findings, finding_json)).str();
}

}  // namespace
}  // namespace opyard::inspect

std::vector<opyard::Finding> opyard::check_snapshot(const Snapshot& snapshot) {
  inspect::Checker checker(snapshot);
  checker.check_fallbacks(snapshot.fallbacks);
  for (const Snapshot::Operator& op : snapshot.operators) checker.check(op);
  return std::move(checker).finish();
}

std::string opyard::render(const std::vector<Finding>& findings, ViewOptions options) {
  return inspect::in_format("check", findings, options, inspect::text_of, inspect::json_of);
}
