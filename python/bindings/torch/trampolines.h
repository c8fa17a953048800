#pragma once

// A kernel of the stable ABI is a bare function pointer, so each needs an address of its own.

#include "python/bindings/torch/libtorch.h"

namespace opyard::python::torch {

/// Leads PyTorch's calls to a target while it lives. Making and destroying one needs the GIL.
class Trampoline {
 public:
  class Target {
   public:
    virtual void run(Word* stack) const = 0;

   protected:
    Target() = default;
    Target(const Target&) = default;
    Target& operator=(const Target&) = default;
    ~Target() = default;
  };

  /// Null if all are in use, or off x86-64. A call that has begun keeps its target alive.
  static std::unique_ptr<Trampoline> to(std::shared_ptr<const Target> target);

  Trampoline(const Trampoline&) = delete;
  Trampoline& operator=(const Trampoline&) = delete;
  ~Trampoline();

  StableKernel function() const noexcept;

 private:
  explicit Trampoline(std::size_t index) noexcept : index_(index) {}

  std::size_t index_;
};

}  // namespace opyard::python::torch
