#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/dispatcher/kernel.h>
#include <opyard/keys/key.h>
#include <opyard/tensor/backend.h>

namespace opyard {

namespace detail {
struct LibraryAccess;
}

/// Where a registration was written. By default, that is where the call stands.
struct SourceLine {
  SourceLine(const char* file_name = __builtin_FILE(), int line_number = __builtin_LINE()) noexcept
      : file(file_name), line(line_number) {}

  const char* file;
  int line;
};

struct DefinitionOptions {
  bool mixes_devices = false;  ///< Its tensors may be on several backends. The highest one gets the call.
  /// Facts about it, by name: "pointwise", or one's own, such as "demo::fusable". They are copied. An
  /// operator that several owners define has the tags of them all. See `Operator::tags`.
  std::vector<std::string_view> tags = {};
  /// The calls that `check_op` should draw, such as "x = [M, K]; y = [K, N]". It is copied.
  std::string_view inputs = {};
};

struct KernelOptions {
  std::string_view name = {};  ///< Dumps show it in place of the source line.
  int priority = 0;            ///< At one key the highest is tried first, and among equals the newest.
  Predicate when = {};         ///< A call that fails it goes to the next kernel down.
  /// For a boxed kernel, the signature that it was written for, which is then checked as a typed kernel's
  /// is: "(Tensor x, float a) -> Tensor".
  std::string_view signature = {};
};

/// Where a layer goes: see `above` and `below`.
class LayerPlace {
  friend class Library;
  friend LayerPlace above(Key) noexcept;
  friend LayerPlace below(Key) noexcept;
  LayerPlace(Key neighbour, bool is_above) noexcept : neighbour_(neighbour), is_above_(is_above) {}

  Key neighbour_;
  bool is_above_;
};

inline LayerPlace above(Key neighbour) noexcept { return {neighbour, true}; }
inline LayerPlace below(Key neighbour) noexcept { return {neighbour, false}; }

struct BackendOptions {
  bool explicit_composites = true;  ///< CompositeExplicitAutograd kernels serve it.
};

struct LayoutOptions {
  bool explicit_composites = false;  ///< Likewise.
};

/// Names one registration. Dropping this handle leaves the registration in place.
class OPYARD_API Registration {
 public:
  Registration() = default;

  /// Undoes it, if that has not happened yet. Calls that are running it finish.
  void remove() const;

 private:
  friend class Library;
  Registration(std::uint64_t owner, std::uint64_t id) noexcept : owner_(owner), id_(id) {}

  std::uint64_t owner_ = 0;
  std::uint64_t id_ = 0;
};

/// Registers definitions, kernels and keys, and owns them: its destructor undoes them all.
/// Each function does all or nothing, throws RegistrationError or SchemaError, and is safe while other
/// threads call or register.
class OPYARD_API Library {
 public:
  /// Names without a namespace go in `name_space`. With "_" there is none, and they must bring their own.
  /// Kernels that are given no key go to `default_key`, or without one to CompositeImplicitAutograd.
  explicit Library(std::string_view name_space, SourceLine where = {});
  Library(std::string_view name_space, Key default_key, SourceLine where = {});
  Library(Library&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Library& operator=(Library other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Library();

  /// Defines an operator. Owners of identical schemas share it, and it lasts until the last one goes.
  Registration def(std::string_view schema, const DefinitionOptions& options = {}, SourceLine where = {});
  /// Defines it and registers its kernel. Given only a name, it infers the schema from a typed kernel.
  Registration def(std::string_view schema_or_name, Kernel kernel, SourceLine where = {});

  /// Registers a kernel. It waits for its operator and its key if they do not exist yet. Those that it
  /// covers stay, and return when it is removed.
  Registration impl(std::string_view name, Kernel kernel, KernelOptions options = {}, SourceLine where = {});
  Registration impl(std::string_view name, Key key, Kernel kernel, KernelOptions options = {},
                    SourceLine where = {});

  /// Registers a boxed kernel or a fallthrough for every operator that has no kernel of its own at a key.
  Registration fallback(Kernel kernel, KernelOptions options = {}, SourceLine where = {});
  Registration fallback(Key key, Kernel kernel, KernelOptions options = {}, SourceLine where = {});

  /// Adds a backend: for "Sim", the keys Sim and AutogradSim and the device "sim". "CUDA" supplies the
  /// built-in key with its device.
  Registration backend(std::string_view name, Ref<Backend> backend, BackendOptions options = {},
                       SourceLine where = {});
  /// Adds a layout: for "Sparse", the keys SparseCPU, SparseCUDA and so on.
  Registration layout(std::string_view name, LayoutOptions options = {}, SourceLine where = {});
  /// Adds a layer on one side of an existing key, short of the next built-in one. A call that carries it
  /// needs a kernel or a fallback there. Throws LookupError if the neighbour does not exist.
  Registration layer(std::string_view name, LayerPlace place, SourceLine where = {});

 private:
  friend struct detail::LibraryAccess;
  struct State;

  explicit Library(State* state) noexcept : state_(state) {}
  State& state() const;

  State* state_;
};

}  // namespace opyard
