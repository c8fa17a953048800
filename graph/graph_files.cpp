#include "graph/graph_files.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
#include <set>
#include <thread>

#include <opyard/detail/fail.h>
#include <opyard/detail/terminal_safe.h>

#include "support/draft.h"
#include "support/input_file.h"
#include "support/json_node.h"

namespace opyard::detail::tracer {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view data_suffix = ".safetensors";
constexpr std::size_t digest_length = 16;

/// "model.json" for "model.json.DIGEST.safetensors". Empty for a name that no save makes.
std::string_view graph_of(std::string_view name) {
  const std::size_t tail = 1 + digest_length + data_suffix.size();
  if (name.size() <= tail || !name.ends_with(data_suffix) || name.find('/') != std::string_view::npos)
    return {};
  const std::size_t dot = name.size() - tail;
  const bool fits =
      name[dot] == '.' && name.find_first_not_of("0123456789abcdef", dot + 1) == dot + 1 + digest_length;
  return fits ? name.substr(0, dot) : std::string_view();
}

Descriptor open_to_read(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// Whether JSON that starts so may be a graph, with its members in any order.
bool may_be_graph(std::string_view start) {
  const std::size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const auto mentions = [&](std::string_view word) { return start.find(word) != std::string_view::npos; };
  return first != std::string_view::npos && start[first] == '{' &&
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"\"opyard-graph\"", "\"buffers\"", "\"calls\"",
                                                     "\"constants\"", "\"schemas\""},
             mentions);
}

/// The safetensors file that an open file names, if that is a graph. Every file in a folder comes here, so of
/// most it reads only the start. Throws std::system_error.
std::string data_named_by(const Descriptor& file) {
  std::string text;
  const auto read_up_to = [&](std::size_t size) {
    const std::size_t start = text.size();
    text.resize(size);
    const ssize_t count = ::pread(file.get(), text.data() + start, size - start, static_cast<off_t>(start));
    check_system_call(count >= 0);
    text.resize(start + count);
    return count > 0;
  };
  read_up_to(4096);
  if (!may_be_graph(text)) return {};
  try {
    // As a save writes it, the name has a line of its own near the start.
    constexpr std::string_view member = "\n  \"data\": ";
    if (const std::size_t place = text.find(member); place != std::string::npos) {
      const std::size_t start = place + member.size();
      if (const std::size_t end = text.find("\",\n", start); end != std::string::npos)
        return JsonNode::parse(text.substr(start, end + 1 - start)).text();
    }
    while (text.size() < max_input_bytes && read_up_to(2 * text.size())) {
    }
    return text.find(data_suffix) == std::string::npos ? "" : JsonNode::parse(text)["data"].text();
  } catch (const Error&) {
    return {};
  }
}

/// Whether anyone else has this file open, as a copy or a load that is under way does. Only then is a lease
/// refused with EAGAIN.
bool is_open_elsewhere(const Descriptor& file) {
  ::fcntl(file.get(), F_SETSIG, SIGURG);  // If the lease is broken meanwhile, SIGIO would end the process.
  if (::fcntl(file.get(), F_SETLEASE, F_WRLCK) != 0) return errno == EAGAIN;
  ::fcntl(file.get(), F_SETLEASE, F_UNLCK);
  return false;
}

/// Keeps other saves from adding a name to a folder that this one has just found unused. If the folder cannot
/// be locked, or its user holds the lock, a save goes on, and the order of its steps is what guards it.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder) : folder_(open_to_read(folder)) {
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    while (::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { ::flock(folder_.get(), LOCK_UN); }  // Closing would leave it to a forked child.

 private:
  Descriptor folder_;
};

/// The safetensors files of earlier saves to one path, less those that some file in the folder names.
class UnusedData {
 public:
  explicit UnusedData(const fs::path& json) : json_(json) {}

  /// `replaced` is what the earlier graph named, which may be from a save under another name.
  void remove(const std::string& replaced, const std::set<std::string>& kept) {
    const std::string own = terminal_safe(json_.filename().string());
    const std::set<std::string> names = list();
    for (const std::string& name : names) {
      const std::string_view graph = graph_of(name);
      if (!graph.empty() && (graph == own || name == replaced) && !kept.contains(name)) unused_.insert(name);
    }
    if (unused_.empty()) return;
    for (const std::string& name : names) spare_what_is_named_by(name);
    // A file that is renamed meanwhile, as the draft of another save is, is found under its new name.
    for (const std::string& name : list()) {
      if (!names.contains(name) || name == json_.filename()) spare_what_is_named_by(name);
    }
    for (const std::string& name : unused_) ::unlink(beside(name).c_str());
  }

 private:
  fs::path beside(const std::string& name) const { return json_.parent_path() / name; }

  std::set<std::string> list() const {
    std::set<std::string> names;
    for (const fs::path& path : fs::directory_iterator(json_.parent_path())) names.insert(path.filename());
    return names;
  }

  void spare_what_is_named_by(const std::string& name) {
    const fs::path path = beside(name);
    struct stat status{};
    if (unused_.empty() || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    const Descriptor file = open_to_read(path);
    if (file.is_open()) {
      unused_.erase(data_named_by(file));
      return;
    }
    if (errno == ENOENT) return;
    check_system_call(errno == EACCES);
    // Another user's copy could name whatever was saved before it.
    if (name.find(".json") == std::string::npos && std::cmp_not_equal(status.st_size, fs::file_size(json_)))
      return;
    std::erase_if(unused_, [&](const std::string& data) {
      struct stat saved{};
      return ::stat(beside(data).c_str(), &saved) == 0 && saved.st_mtime <= status.st_ctime;
    });
  }

  const fs::path& json_;
  std::set<std::string> unused_;
};

/// Those of the constants that it replaces, and no wider than those of the JSON.
std::optional<Permissions> data_permissions(const fs::path& json, const std::string& data_name) {
  const std::optional<Permissions> of_json = Permissions::of(json);
  std::optional<Permissions> kept = Permissions::of(json.parent_path() / data_name);
  // Another save may replace the pair between the two looks.
  for (Descriptor old; !kept && !old.is_at(json.c_str());) {
    old = open_to_read(json);
    if (!old.is_open()) break;
    const std::string earlier = data_named_by(old);
    if (!graph_of(earlier).empty()) kept = Permissions::of(json.parent_path() / earlier);
  }
  if (kept && of_json && (kept->mode & ~of_json->mode) != 0) {
    kept->mode &= of_json->mode;
    // The list would widen the mode again, and without it the bits of the group would mean more.
    if (!std::exchange(kept->access_list, {}).empty()) kept->mode &= ~mode_t{S_IRWXG};
  }
  return kept ? kept : of_json;
}

}  // namespace

std::string data_file_name(const fs::path& json, std::string_view digest) {
  // The whole name, so that graph.v1 and graph.v2 share no file.
  return fmt::format("{}.{}{}", terminal_safe(json.filename().string()), digest, data_suffix);
}

// The constants go first, under a name that their content decides. So the one rename of the JSON changes the
// pair.
void replace_graph(const fs::path& json, std::string_view text, const std::string& data_name,
                   std::span<const std::string_view> data) {
  const fs::path folder = json.parent_path();
  remove_abandoned_drafts(folder);
  std::optional<Draft> data_draft;
  if (!data_name.empty()) data_draft.emplace(folder / data_name, data, data_permissions(json, data_name));
  Draft json_draft(json, {&text, 1}, Permissions::of(json));
  json_draft.link();  // So the new constants are never in the folder with no file that names them.

  const FolderLock lock(folder);
  const Descriptor old = open_to_read(json);
  const std::string replaced = old.is_open() ? data_named_by(old) : "";
  if (data_draft) data_draft->commit();
  json_draft.commit();
  try {
    UnusedData(json).remove(replaced, {data_name, is_open_elsewhere(old) ? replaced : ""});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the graph is saved, and the next save
                                     // tidies up.
  }
}

}  // namespace opyard::detail::tracer
