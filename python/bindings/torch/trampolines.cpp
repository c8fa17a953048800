#include "python/bindings/torch/trampolines.h"

#include <atomic>
#include <string_view>

#include <opyard/base/error.h>

// Each trampoline puts its index in the place of the second argument, and jumps on. They are in assembly
// because so many instances of a template would take minutes to compile.
#ifdef __x86_64__
#define OPYARD_TRAMPOLINE "endbr64; movl $opyard_index, %esi; jmp opyard_enter_trampoline"
#else
#define OPYARD_TRAMPOLINE ""
#endif

asm(R"(
  .pushsection .text
  .balign 16
  .globl opyard_trampolines
  .hidden opyard_trampolines
opyard_trampolines:
  .set opyard_index, 0
  .rept 8192
  )" OPYARD_TRAMPOLINE R"(
  .balign 16
  .set opyard_index, opyard_index + 1
  .endr
  .popsection
)");

extern "C" [[gnu::visibility("hidden")]] void opyard_trampolines();

namespace opyard::python::torch {
namespace {

// As in the assembly.
constexpr std::size_t trampoline_count = 8192;
constexpr std::size_t trampoline_bytes = 16;

struct Pool {
  std::atomic<std::shared_ptr<const Trampoline::Target>> targets[trampoline_count];
  std::size_t next = 0;  ///< Going round, so that a free one stays unused for as long as it can.
};

Pool& pool() {
  static auto* const one = new Pool;  // PyTorch may call a kernel after static destructors.
  return *one;
}

}  // namespace

extern "C" [[gnu::visibility("hidden"), gnu::used]] void opyard_enter_trampoline(Word* stack,
                                                                                 std::uint32_t index) {
  const std::shared_ptr<const Trampoline::Target> target = pool().targets[index].load();
  if (target == nullptr) throw DispatchError("the offer of this operator has been closed");
  target->run(stack);
}

std::unique_ptr<Trampoline> Trampoline::to(std::shared_ptr<const Target> target) {
  if (std::string_view(OPYARD_TRAMPOLINE).empty()) return nullptr;
  for (std::size_t tried = 0; tried < trampoline_count; ++tried) {
    const std::size_t index = pool().next++ % trampoline_count;
    if (pool().targets[index].load() != nullptr) continue;
    std::unique_ptr<Trampoline> made(new Trampoline(index));
    pool().targets[index] = std::move(target);
    return made;
  }
  return nullptr;
}

Trampoline::~Trampoline() { pool().targets[index_].store({}); }

StableKernel Trampoline::function() const noexcept {
  return reinterpret_cast<StableKernel>(reinterpret_cast<std::uintptr_t>(opyard_trampolines) +
                                        (index_ * trampoline_bytes));
}

}  // namespace opyard::python::torch
