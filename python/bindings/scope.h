#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace opyard::python {

/// A C++ guard that a `with` block holds. Guards must end in reverse order, on their own thread, and
/// generators and coroutines keep to neither. So one that is left early lasts until those inside it have
/// ended.
class Scope {
 public:
  template <class Guard, class... Args>
  static Scope enter(const Args&... args) {
    Scope scope;
    scope.entry_->guard = std::make_shared<Guard>(args...);
    stack().push_back(scope.entry_);
    return scope;
  }

  void close() const {
    entry_->left = true;
    while (!stack().empty() && stack().back()->left) {
      const std::shared_ptr<void> guard = std::move(stack().back()->guard);
      stack().pop_back();
    }
  }

 private:
  struct Entry {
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
