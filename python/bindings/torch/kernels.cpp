// The native kernels of an offered operator. Each stands in front of a kernel of opyard.torch, at the same
// key. The first that a plain call meets does the work of them all, and any other call goes to Python.

#include <nanobind/stl/string.h>

#include <atomic>

#include <opyard/detail/fail.h>
#include <opyard/ops/random.h>

#include "python/bindings/arguments.h"
#include "python/bindings/module.h"
#include "python/bindings/torch/crossing.h"
#include "python/bindings/torch/trampolines.h"

namespace opyard::python::torch {
namespace {

bool has_alias_mark(const Type& type) {
  return type.marked_written || !type.alias.empty() || std::ranges::any_of(type.elements, has_alias_mark);
}

/// PyTorch's entry for the operator of that name.
const void* their_entry(const std::string& name) {
  const std::size_t dot = name.find('.');
  const std::string overload = dot == std::string::npos ? "" : name.substr(dot + 1);
  return internals.find_operator(internals.dispatcher(), name.substr(0, dot).c_str(), overload.c_str()).entry;
}

/// A schema's arguments, or its results.
struct Side {
  explicit Side(const std::vector<Argument>& declared) {
    for (const Argument& one : declared) {
      const std::optional<WordType> type = WordType::of(one.type);
      is_carried &= type.has_value();
      types.push_back(type.value_or(WordType()));
      is_written.push_back(one.type.writes());
      may_alias.push_back(has_alias_mark(one.type));
    }
  }

  bool has_scalar() const { return std::ranges::any_of(types, &WordType::has_scalar); }

  std::vector<WordType> types;
  std::vector<bool> is_written;
  std::vector<bool> may_alias;
  bool is_carried = true;
};

/// Of the exception that is being handled PyTorch would make a RuntimeError. It keeps the class of only those
/// that its own bindings throw, so this has one of them read an object that raises ours.
[[noreturn]] void throw_through_torch() {
  if (Py_IsInitialized() != 0) {
    in_python([] {
      raise_current_exception();
      const nb::python_error error;
      Word unused = 0;
      internals.symint_from_python(&unused, call_python(hooks.raising, nb::make_tuple(error.value())).ptr(),
                                   true);
    });
  }
  throw;
}

/// Notices a draw in a backward pass, where a checkpoint may be running the call for the second time.
class DrawWatch {
 public:
  DrawWatch() {
    if (internals.current_graph_task() != -1) start_ = generator_.emplace(default_generator()).advance(0);
  }

  void check(Operator op) const {
    if (!generator_ || generator_->advance(0) == start_) return;
    in_python([&] { call_python(hooks.check_draw, nb::make_tuple(decoded(op.name()))); });
  }

 private:
  std::optional<Generator> generator_;
  std::uint64_t start_ = 0;
};

class Kernel final : public Trampoline::Target {
 public:
  Kernel(const std::string& name, bool is_last, nb::handle in_python, const nb::tuple& defaults)
      : op_(find_operator(name)),
        their_entry_(is_last ? nullptr : their_entry(name)),
        arguments_(op_.schema().arguments),
        results_(op_.schema().returns),
        is_last_(is_last),
        in_python_(share(in_python)),
        defaults_(share(defaults)) {}

  bool is_carried() const {
    const Schema& schema = op_.schema();
    return arguments_.is_carried && results_.is_carried && !schema.variadic_arguments &&
           !schema.variadic_returns;
  }
  bool fits_stable_abi() const { return !arguments_.has_scalar() && !results_.has_scalar(); }

  /// As PyTorch calls a stable kernel, with or without the GIL.
  void run(Word* stack) const override {
    try {
      const Words args(arguments_.types, {stack, arguments_.types.size()});
      std::optional<Words> results = may_run() ? run_natively(args) : std::nullopt;
      (results ? std::move(*results) : in_python([&] { return run_in_python(args); })).release(stack);
    } catch (...) {
      throw_through_torch();
    }
  }

  /// As PyTorch calls a kernel that is a Python object. It leaves out arguments that have their defaults.
  nb::object call(const nb::args& positional, const nb::kwargs& keywords) const {
    if (const std::optional<Words> args = may_run() ? words_of(positional, keywords) : std::nullopt) {
      const std::optional<Words> results = [&] {
        const WithoutGil unlocked;
        return run_natively(*args);
      }();
      if (results) return as_python_returns(*results);
    }
    return call_python(in_python_.get(), positional, keywords);
  }

  void close() noexcept { is_closed_ = true; }

 private:
  /// Whether the keys that are still to come, and forward mode, have nothing to do for plain tensors.
  bool may_run() const {
    return is_last_ || (is_plain_thread() && !internals.has_forward_level() &&
                        !internals.has_kernel_for_any(their_entry_, measures.cpu_keys));
  }

  /// None if the call is one for Python. Nothing has happened then.
  std::optional<Words> run_natively(const Words& words) const {
    const NativeCall counted;
    Crossing crossing;
    absl::InlinedVector<Value, 12> args;
    for (std::size_t i = 0; i < arguments_.types.size(); ++i) {
      args.push_back(crossing.ours(arguments_.types[i], words[i], arguments_.is_written[i]));
      if (crossing.has_declined()) return std::nullopt;
    }
    if (!is_last_) {
      if (shims.grad_mode_is_enabled() && crossing.requires_grad()) return std::nullopt;
      crossing.count_declared_writes();  // First, since a kernel may write and then fail.
    }

    const ExcludedKeys below_autograd(measures.autograd_keys);  // The kernel may call PyTorch.
    const DrawWatch draws;
    const absl::InlinedVector<ValueView, 12> views(args.begin(), args.end());
    absl::InlinedVector<Value, 4> results(results_.types.size());
    try {
      op_.call_boxed(views, results);
    } catch (...) {
      crossing.count_undeclared_writes();
      throw;
    }
    crossing.count_undeclared_writes();
    crossing.follow_resizes();
    draws.check(op_);

    Words theirs(results_.types);
    for (std::size_t i = 0; i < results.size(); ++i)
      theirs.add(crossing.theirs(results_.types[i], results[i], results_.may_alias[i]));
    // PyTorch would go on to read the schema that it has freed.
    if (is_closed_) detail::fail<DispatchError>("the offer of {} was closed during a call", op_.name());
    return theirs;
  }

  Words run_in_python(const Words& words) const {
    nb::list positional;
    nb::dict keywords;
    for (std::size_t i = 0; i < arguments_.types.size(); ++i) {
      const Argument& declared = op_.schema().arguments[i];
      const nb::object value = word_to_python(arguments_.types[i], words[i]);
      if (declared.keyword_only) {
        keywords[declared.name.c_str()] = value;
      } else {
        positional.append(value);
      }
    }
    const nb::object returned = call_python(in_python_.get(), nb::tuple(positional), keywords);
    Words results(results_.types);
    for (std::size_t i = 0; i < results_.types.size(); ++i)
      results.add(word_from_python(results_.types[i], results_.types.size() == 1 ? returned : returned[i]));
    return results;
  }

  /// None if there is a value that no word holds, such as a symbolic Scalar.
  std::optional<Words> words_of(const nb::args& positional, const nb::kwargs& keywords) const {
    const std::span<PyObject* const> given = items_in(positional);
    Words words(arguments_.types);
    try {
      for (std::size_t i = 0; i < arguments_.types.size(); ++i) {
        PyObject* value = i < given.size() ? given[i] : nullptr;
        if (value == nullptr && !keywords.empty())
          value = PyDict_GetItemString(keywords.ptr(), op_.schema().arguments[i].name.c_str());
        words.add(
            word_from_python(arguments_.types[i], value != nullptr ? value : items_in(defaults_.get())[i]));
      }
    } catch (const Error&) {
      return std::nullopt;
    }
    return words;
  }

  nb::object as_python_returns(const Words& results) const {
    const std::vector<WordType>& types = results_.types;
    if (types.size() <= 1) return types.empty() ? nb::none() : word_to_python(types[0], results[0]);
    nb::builder<nb::tuple> tuple(types.size());
    for (std::size_t i = 0; i < types.size(); ++i) tuple.put(word_to_python(types[i], results[i]));
    return tuple.commit();
  }

  Operator op_;
  const void* their_entry_;
  Side arguments_;
  Side results_;
  bool is_last_;  ///< It is the backend's, so that the keys above it have had their turn.
  std::atomic<bool> is_closed_{false};
  SharedObject in_python_;
  SharedObject defaults_;
};

/// A kernel, and its registration if that is through the stable ABI.
class NativeKernel {
 public:
  NativeKernel(const std::string& name, bool is_last, nb::handle in_python, const nb::tuple& defaults)
      : kernel_(std::make_shared<Kernel>(name, is_last, in_python, defaults)), name_(name) {}

  const Kernel& kernel() const noexcept { return *kernel_; }

  bool register_stable(const std::string& key) {
    if (kernel_->fits_stable_abi()) trampoline_ = Trampoline::to(kernel_);
    if (trampoline_ == nullptr) return false;
    const std::string name_space = name_.substr(0, name_.find("::"));
    library_.reset(get<void*>(shims.library_init_impl, name_space.c_str(), key.c_str(), "opyard.torch", 0));
    check(shims.library_impl_v2(library_.get(), name_.c_str(), trampoline_->function(), abi_version,
                                abi_version));
    return true;
  }

  void close() {
    kernel_->close();
    library_.reset();
    trampoline_.reset();
  }

 private:
  struct DeleteLibrary {
    void operator()(void* library) const noexcept { shims.delete_library_object(library); }
  };

  std::shared_ptr<Kernel> kernel_;
  std::string name_;
  std::unique_ptr<Trampoline> trampoline_;
  std::unique_ptr<void, DeleteLibrary> library_;  ///< Last, so that it goes first.
};

void attach_to_torch(nb::handle library, const nb::dict& measured, const nb::dict& functions) {
  const auto number = [&](const char* name) { return nb::cast<std::uint64_t>(measured[name]); };
  attach(path_in(library), {number("plain_keys"), number("cpu_keys"), number("view_key"),
                            number("autograd_keys"), number("keys_place"), number("storage_place"),
                            number("resizable_place"), number("allocator_place"), number("allocator")});
  const auto kept = [&](const char* name) { return nb::object(functions[name]).release(); };
  hooks = {kept("follow_resize"), kept("view_as_other_dtype"), kept("check_draw"), kept("raising")};
}

}  // namespace
}  // namespace opyard::python::torch

void opyard::python::bind_torch(nb::module_& module) {
  using torch::NativeKernel;
  module.def("attach_to_torch", torch::attach_to_torch);
  module.def("has_same_code_in_torch", [](const std::string& type, nb::handle ours, nb::handle theirs) {
    const std::optional<torch::WordType> known = torch::WordType::of({.name = type});
    return known &&
           std::cmp_equal(torch::word_from_python(*known, theirs), detail::raw(to_value(ours)).as.integer);
  });
  nb::class_<NativeKernel>(module, "NativeKernel")
      .def(nb::init<const std::string&, bool, nb::handle, const nb::tuple&>())
      .def("is_carried", [](const NativeKernel& self) { return self.kernel().is_carried(); })
      .def("register_stable", &NativeKernel::register_stable)
      .def("close", &NativeKernel::close)
      .def("__call__", [](const NativeKernel& self, const nb::args& positional, const nb::kwargs& keywords) {
        return self.kernel().call(positional, keywords);
      });
}
