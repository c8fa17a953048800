#include "core/plugin/c_library.h"

#include <algorithm>
#include <exception>
#include <iterator>
#include <string>

#include <opyard/base/error.h>

#include "core/plugin/c_handles.h"
#include "core/plugin/c_status.h"
#include "core/plugin/plugin_names.h"
#include "core/registry/modules.h"
#include "core/registry/owner_name.h"

namespace opyard::detail::c_api {
namespace {

/// It belongs to no thread, since a goroutine or an async task may move between two calls. A Staging does, so
/// each registration has its own.
class OpenLibrary {
 public:
  OpenLibrary(const char* file, int line) : owner_name_(OwnerName::at(file)), file_(file), line_(line) {}
  OpenLibrary(const OpenLibrary&) = delete;
  OpenLibrary& operator=(const OpenLibrary&) = delete;
  /// Here and not in `close_library`, so that it comes after any commit that races with the close.
  ~OpenLibrary() { Registry::instance().remove_without_failing(owner_); }

  void stage(absl::FunctionRef<void(Staging&, SourceLine)> registration) {
    try {
      Staging staging(*owner_name_.current());
      registration(staging, {file_.c_str(), line_});
      const std::lock_guard lock(mutex_);
      // One call makes one addition, so this moves all or nothing.
      std::ranges::move(staging.change.additions, std::back_inserter(pending_));
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!refusal_) refusal_ = std::current_exception();
      throw;
    }
  }

  void commit() {
    Change change{owner_};
    std::exception_ptr refusal;
    {
      const std::lock_guard lock(mutex_);
      change.additions.swap(pending_);
      std::swap(refusal, refusal_);
    }
    if (refusal) std::rethrow_exception(refusal);
    // The registry needs this order, which threads that register at once do not keep.
    std::ranges::sort(change.additions, {}, &Change::Addition::id);
    run_linked_blocks();
    rename_owner(change, owner_name_.current());
    Registry::instance().commit(change);
  }

 private:
  const std::uint64_t owner_ = next_id();
  const OwnerName owner_name_;
  const std::string file_;
  const int line_;

  Mutex mutex_;
  std::vector<Change::Addition> pending_;
  std::exception_ptr refusal_;
};

using Libraries = HandleTable<opyard_library, OpenLibrary>;

[[noreturn]] void throw_not_open() {
  throw RegistrationError("C API: 'library' is not from open_library, or has been closed");
}

}  // namespace

bool stage_if_open(opyard_library* library, absl::FunctionRef<void(Staging&, SourceLine)> stage) {
  const std::shared_ptr<OpenLibrary> open = Libraries::instance().find(library);
  if (open) open->stage(stage);
  return open != nullptr;
}

void open_library(const char* file, std::int32_t line, opyard_library** library) {
  required(library, "library");
  *library = Libraries::instance().add(std::make_shared<OpenLibrary>(required(file, "file"), line));
}

void commit_library(opyard_library* library) {
  const std::shared_ptr<OpenLibrary> open = Libraries::instance().find(required(library, "library"));
  if (!open) throw_not_open();
  open->commit();
}

void close_library(opyard_library* library) {
  if (library != nullptr && !Libraries::instance().remove(library)) throw_not_open();
}

}  // namespace opyard::detail::c_api
