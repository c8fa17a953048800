#pragma once

// One call's values, from PyTorch's words to opyard and back, with no Python. opyard/torch/_crossing.py does
// the same for the calls that this declines, and the two must give the same results.

#include <opyard/value/value.h>

#include "python/bindings/torch/words.h"

namespace opyard::python::torch {

/// The functions of opyard.torch._native for what is rare. They are set once, and never freed.
struct Hooks {
  nb::handle follow_resize;        ///< (theirs, ours)
  nb::handle view_as_other_dtype;  ///< (theirs, ours)
  nb::handle check_draw;           ///< (name)
  nb::handle raising;              ///< (error), which gives a SymInt that raises it when it is read.
};
extern Hooks hooks;

class LentMemory;

/// The words that it is given must outlive it, and it must outlive the values that it gives.
class Crossing {
 public:
  Crossing();
  Crossing(const Crossing&) = delete;
  Crossing& operator=(const Crossing&) = delete;
  ~Crossing();

  /// Tensors share their memory. What it gives is of no use once it `has_declined`.
  Value ours(const WordType& type, Word word, bool is_written);
  /// Whether an argument is one for Python, such as a tensor on another device.
  bool has_declined() const noexcept { return has_declined_; }
  bool requires_grad() const;

  /// Changes PyTorch's version of the arguments that the schema marks as written.
  void count_declared_writes() const;
  /// Likewise for the others that the kernel wrote. Many published schemas lack a `!` that they need.
  void count_undeclared_writes() const;
  /// Gives PyTorch's tensors the shapes that the kernel gave ours.
  void follow_resizes() const;

  /// Unless it `may_alias`, no tensor is taken for an argument or a view of one.
  Word theirs(const WordType& type, const ValueView& value, bool may_alias) const;

 private:
  struct Pair {
    Handle theirs;
    Tensor ours;
    std::uint64_t version;  ///< Of ours, before the call.
    bool is_written;
  };
  struct Loan {
    Handle lender;
    Tensor whole;  ///< Over all of the lender's storage, so that a kernel can tell which arguments overlap.
    LentMemory* memory;
  };

  Value decline() noexcept {
    has_declined_ = true;
    return {};
  }
  Value our_tensor(Handle theirs, bool is_written);
  Tensor lend(Handle theirs);
  Handle their_tensor(const Tensor& ours, bool may_alias) const;

  absl::InlinedVector<Pair, 6> pairs_;
  absl::InlinedVector<Loan, 6> loans_;
  bool has_declined_ = false;
};

}  // namespace opyard::python::torch
