#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

namespace opyard::python {

/// A C++ guard that a `with` block holds. Guards must end in reverse order, on their own thread, and
/// generators and coroutines keep to neither. So when one is left early, those inside it end too and begin
/// again.
class Scope {
 public:
  template <class Guard, class... Args>
  static Scope enter(const Args&... args) {
    Scope scope;
    scope.entry_->begin = [args...] { return std::make_shared<Guard>(args...); };
    scope.entry_->guard = scope.entry_->begin();
    stack().push_back(scope.entry_);
    return scope;
  }

  /// From another thread, it takes effect when its own thread next closes a scope.
  void close() const {
    entry_->left = true;
    Stack& entries = stack();
    const auto is_left = [](const auto& entry) { return entry->left; };
    const auto kept = static_cast<std::size_t>(std::ranges::find_if(entries, is_left) - entries.begin());
    for (std::size_t i = entries.size(); i > kept; --i) entries[i - 1]->guard.reset();
    std::erase_if(entries, is_left);
    for (std::size_t i = kept; i < entries.size(); ++i) entries[i]->guard = entries[i]->begin();
  }

 private:
  struct Entry {
    std::function<std::shared_ptr<void>()> begin;
    std::shared_ptr<void> guard;
    bool left = false;
  };

  struct Stack : std::vector<std::shared_ptr<Entry>> {
    Stack() = default;
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;
    ~Stack() {
      for (; !empty(); pop_back()) back()->guard.reset();
    }
  };

  static Stack& stack() {
    thread_local Stack entries;
    return entries;
  }

  std::shared_ptr<Entry> entry_ = std::make_shared<Entry>();
};

}  // namespace opyard::python
