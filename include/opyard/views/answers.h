#pragma once

// The answers of dump_registry, each computed from a snapshot. Link opyard::views. Answers own their
// contents, and everything here is thread-safe.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/error.h>
#include <opyard/base/export.h>
#include <opyard/registry/snapshot.h>

namespace opyard {

/// The snapshot that the JSON `text` holds, with its operators sorted by name. Unknown fields are passed
/// over, and schemas stay as they are stored. Throws Error, with one line that names the cause.
OPYARD_API Snapshot parse_snapshot(std::string_view text);
/// As `parse_snapshot`, from a file or "-". Errors name the file.
OPYARD_API Snapshot load_snapshot(const std::string& path);

/// Which kernel a call runs, and why.
struct Explanation {
  /// Something that gives keys to the call.
  struct Source {
    std::string origin;  ///< "argument 'self'"
    std::string value;   ///< "Tensor(float32[2], cpu)", or empty.
    std::vector<std::string> keys;
  };

  enum class Outcome : std::uint8_t {
    Runs,  ///< If the call reaches its key.
    FallsThrough,
    MayRun,    ///< It has a predicate, which could not be asked.
    Declines,  ///< Its predicate refused the call.
    Lost,
  };
  struct Candidate {
    Snapshot::Kernel kernel;
    std::string label;  ///< Its rule, as tables print it: "math kernel".
    Outcome outcome = Outcome::Lost;
    std::string reason;
  };

  enum class Ending : std::uint8_t { Kernel, Fallthrough, Missing, Ambiguous };
  /// One key of the call.
  struct Step {
    std::string key;
    Ending ending = Ending::Missing;
    std::vector<Candidate> candidates;  ///< All that could serve this key, in the order of trying.
  };

  /// What a file of choices, or a UseKernel of this thread, says about the call at one key.
  struct Choice {
    std::string key;
    std::string file;      ///< Empty for a UseKernel.
    std::string measured;  ///< The file's nearest call, if any: "float32[4, 64], float32[64]".
    std::string kernel;    ///< The one that it names.
    std::string fault;     ///< Why the usual stack runs after all. Empty if the choice applies.
  };

  std::string name;
  std::optional<std::string> schema;
  std::vector<Source> sources;
  /// Highest first. Those after the one at `key` are reached only if the winner passes the call on.
  std::vector<Step> steps;
  std::vector<Candidate> elsewhere;  ///< Its kernels that serve none of the call's keys.
  std::string key;                   ///< Where the call stops. Empty if every key is passed over.
  std::optional<Candidate> winner;   ///< It runs, unless an earlier one that `MayRun` takes the call.
  std::string fault;                 ///< With no winner, why the call fails.
  std::vector<Choice> choices = {};  ///< Only for a live call: a snapshot has none.
};

/// For a call with these keys, in any order. "Autograd" stands for the autograd key of their backend. `op`
/// may leave out its namespace, and an overload that is the only one. Throws LookupError.
OPYARD_API Explanation explain(const Snapshot& snapshot, std::string_view op,
                               const std::vector<std::string>& keys);

/// A fault in a registry.
struct Finding {
  bool is_error = false;  ///< Else a warning.
  std::string code;       ///< "no-schema"
  std::string op;         ///< Empty for the fallbacks.
  std::string message;
};

/// Errors first.
OPYARD_API std::vector<Finding> check_snapshot(const Snapshot& snapshot);

/// How one key serves some operators, by their names.
struct Coverage {
  /// From the best to the worst.
  enum class State : std::uint8_t {
    Served,       ///< By the key's own kernels.
    Conditional,  ///< By a kernel whose predicate may decline a call.
    Host,         ///< By a composite kernel that copies to or from the CPU.
    Fallback,
    Unknown,
    Missing,
  };
  /// An operator at which a composite's calls end, or that goes through the host.
  struct Need {
    std::string op;
    State state = State::Served;
    std::vector<std::string> through;       ///< A shortest chain of composites that leads to it.
    std::vector<std::string> reasons = {};  ///< For `Host`, as in <opyard/tensor/host_copies.h>.
    bool only_complex = false;              ///< No call with real numbers reached it.
  };
  struct Composite {
    std::string name;
    State state = State::Unknown;              ///< The worst of its needs.
    std::vector<Need> needs = {};              ///< By name.
    std::vector<std::string> composites = {};  ///< The other composites that it calls, at any depth.
    std::string unknown = {};                  ///< Why it may need more than `needs`. Else empty.
    bool host_if_complex = false;  ///< Complex numbers make trips to the host that `needs` leaves out.
  };

  std::string key;
  std::vector<std::string> native;
  std::vector<std::string> composite;
  std::vector<std::string> fallback;  ///< Also those that the composites need, as in the next.
  std::vector<std::string> missing;
  std::vector<std::string> undefined;  ///< Names that were asked about, and that have no schema.

  std::vector<std::string> conditional;  ///< Asked about or needed, and native only by a predicate.
  std::vector<std::string> host;         ///< Asked about or needed, and itself goes through the host.
  std::vector<std::string> reached;      ///< Those in any list here that were not asked about.
  std::vector<Composite> followed;       ///< One for each of `composite`.
};

/// Of every defined operator. Throws LookupError unless `key` is a runtime key. If the snapshot is of the
/// live registry, a forked process runs the composites on drawn inputs, to see what they call.
OPYARD_API Coverage coverage(const Snapshot& snapshot, const std::string& key);
/// Of just these, named as for `explain` or as in Python. A name with no overload that is not itself an
/// operator stands for all of its overloads.
OPYARD_API Coverage coverage(const Snapshot& snapshot, const std::string& key,
                             const std::vector<std::string>& ops);

/// What changed between two snapshots.
struct Diff {
  struct KernelChange {
    bool added = false;  ///< Else removed.
    Snapshot::Kernel kernel;
    std::optional<Snapshot::Kernel> overrides;  ///< The older kernel at its key that it now comes before.
  };
  struct Entry {
    std::string label;  ///< Its rule, as tables print it. A key that does not exist is "missing".
    std::shared_ptr<const Snapshot::Kernel> kernel;  ///< Null if there is none. Entries share it.
  };
  struct EntryChange {
    std::vector<std::string> keys;
    Entry before;
    Entry after;
  };

  enum class Change : std::uint8_t {
    Added,
    Removed,
    Changed,   ///< Its schema or its kernels.
    Affected,  ///< Only its table, as by a key or a fallback.
  };
  struct Operator {
    std::string name;
    Change change = Change::Changed;
    std::optional<std::string> old_schema;
    std::optional<std::string> new_schema;
    std::string breaks;  ///< Why a call that was right may now fail or differ. Empty if none does.
    std::vector<KernelChange> kernels;
    std::vector<EntryChange> entries;  ///< None for one that is added or removed.
  };

  std::vector<std::string> added_keys;
  std::vector<std::string> removed_keys;
  std::vector<KernelChange> fallbacks;
  std::vector<Operator> operators;
};

OPYARD_API Diff diff_snapshots(const Snapshot& before, const Snapshot& after);

/// The keys and fallbacks of `snapshot`, and one operator, `what_if::op`, with a kernel `fn_KEY` at each of
/// `keys`. Throws LookupError for an unknown key.
OPYARD_API Snapshot what_if(const Snapshot& snapshot, const std::vector<std::string>& keys);

enum class ViewFormat : std::uint8_t {
  Text,   ///< For people. Safe for a terminal, whatever the snapshot holds.
  Torch,  ///< PyTorch's own dumps, byte for byte. Text where PyTorch has no such dump.
  Json,
  Html,  ///< One self-contained page: the matrix for a list or a table, else the text.
};

struct ViewOptions {
  ViewFormat format = ViewFormat::Text;
  bool color = false;
};

// These give what dump_registry prints.

/// As JSON, this is the snapshot itself.
OPYARD_API std::string render_list(const Snapshot& snapshot, ViewOptions options = {});
OPYARD_API std::string render_table(const Snapshot& snapshot, ViewOptions options = {});
OPYARD_API std::string render(const Explanation& explanation, ViewOptions options = {});
OPYARD_API std::string render(const std::vector<Finding>& findings, ViewOptions options = {});
OPYARD_API std::string render(const Coverage& coverage, ViewOptions options = {});
OPYARD_API std::string render(const Diff& diff, ViewOptions options = {});

}  // namespace opyard
