#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <opyard/base/object.h>
#include <opyard/dispatcher/next.h>
#include <opyard/dispatcher/operator.h>

namespace opyard {

namespace detail {

template <class F>
struct Functor final : Object {
  explicit Functor(F&& callable) : function(std::move(callable)) {}
  F function;
};

/// A callable with its type erased. A function is its own state; anything else lives in `owner`.
struct Callable {
  void* state = nullptr;
  Ref<Object> owner;

  Callable() = default;
  template <class F>
  explicit Callable(F function) {
    if constexpr (std::is_pointer_v<F>) {
      state = reinterpret_cast<void*>(function);
    } else if constexpr (std::is_empty_v<F> && std::is_trivial_v<F>) {
      state = shared_instance<F>();
    } else {
      const Ref<Functor<F>> functor = make_ref<Functor<F>>(std::move(function));
      state = &functor->function;
      owner = functor;
    }
  }

  template <class F>
  static decltype(auto) restore(void* state) noexcept {
    if constexpr (std::is_pointer_v<F>) {
      return reinterpret_cast<F>(state);
    } else {
      return *static_cast<F*>(state);
    }
  }

 private:
  /// A lambda with no captures needs no allocation: one instance serves all.
  template <class F>
  static F* shared_instance() noexcept {
    static F instance;
    return &instance;
  }
};

/// What the registry keeps of a kernel.
struct KernelData {
  UnboxedFunction unboxed = nullptr;
  BoxedFunction boxed = nullptr;  ///< Null for a fallthrough.
  Callable callable;
  const Signature* signature = nullptr;  ///< Null for a kernel that takes any schema.
  /// In place of `unboxed`, for a kernel that takes a `Next`. The state that it is given is a KernelLink.
  UnboxedFunction linked = nullptr;
};

struct NoContext {};

/// The entry points of a typed kernel `R F(Context, Args...)`. They only convert and call.
template <class F, class Context, class R, class... Args>
struct Adapter {
  static constexpr bool wraps_next = !std::same_as<Context, NoContext> && !std::same_as<Context, KeySet>;

  template <class Source, class... Forms>
  static WireResult<R> invoke(void* state, [[maybe_unused]] Source& source, const Forms&... forms) {
    const auto run = [&](auto&&... args) -> WireResult<R> {
      if constexpr (std::is_void_v<R>) {
        Callable::restore<F>(state)(std::forward<decltype(args)>(args)...);
        return {};
      } else if constexpr (std::same_as<R, WireResult<R>>) {
        return Callable::restore<F>(state)(std::forward<decltype(args)>(args)...);
      } else {
        return send_results<R>(Callable::restore<F>(state)(std::forward<decltype(args)>(args)...));
      }
    };
    const auto run_checked = [&](auto&&... args) -> WireResult<R> {
      WireResult<R> results = run(std::forward<decltype(args)>(args)...);
      (check_not_reassigned(args), ...);  // NOLINT(bugprone-use-after-move): a Tensor& is not moved from.
      return results;
    };
    if constexpr (std::same_as<Context, NoContext>) {
      return run_checked(from_wire<Args>(forms)...);
    } else {
      return run_checked(Context(source), from_wire<Args>(forms)...);
    }
  }

  [[gnu::noinline]] static WireResult<R> unboxed(Wire<Args>... args, void* state, KeySet keys) {
    return invoke(state, keys, args...);
  }

  [[gnu::noinline]] static WireResult<R> linked(Wire<Args>... args, void* state, KeySet keys) {
    const auto& link = *static_cast<const KernelLink*>(state);
    WireCallOf<R, Args...>::check_nones(args..., *link.slot);
    const Arguments values{ValueView(args)...};
    if (OPYARD_UNLIKELY(!link.accepts(values))) return decline(args..., link, KeyAccess::bits(keys));
    const NextCall next{link.slot, link.next, KeyAccess::bits(keys), values};
    return invoke(link.state, next, args...);
  }

  [[gnu::noinline]] static WireResult<R> decline(Wire<Args>... args, const KernelLink& link,
                                                 std::uint64_t keys) {
    const CallScope scope(*link.slot, keys);  // Counts the depth of a long stack of kernels.
    return WireCallOf<R, Args...>::pass_on(args..., *link.slot, *link.next, keys);
  }

  static void boxed(void* state, BoxedCall& call) {
    [[maybe_unused]] const ValueView* args = call.args().data();
    [[maybe_unused]] const KeySet keys = call.keys();
    WireResult<R> results = [&]<std::size_t... I>(std::index_sequence<I...>) {
      if constexpr (wraps_next) {
        // By way of `linked`, so that the kernel has one caller and is inlined there.
        KernelLink link{.state = state,
                        .slot = &OperatorAccess::slot(call.op()),
                        .next = &BoxedRunner::next_kernel(call)};
        return linked(Boxing<Bare<Wire<Args>>>::unbox(args[I])..., &link, keys);
      } else if constexpr (std::same_as<Context, KeySet>) {
        return unboxed(Boxing<Bare<Wire<Args>>>::unbox(args[I])..., state, keys);  // Likewise.
      } else {
        return invoke(state, keys, args[I]...);
      }
    }(std::index_sequence_for<Args...>());
    if constexpr (requires { results.at; }) {
      for (std::size_t i = 0; i != Results<R>::count; ++i)
        BoxedRunner::set_result(call, i, std::move(results.at[i]));
    } else {
      BoxedRunner::set_result(call, 0, std::move(results));
    }
  }

  static void fill(KernelData& kernel) {
    if constexpr (wraps_next) {
      kernel.linked = reinterpret_cast<UnboxedFunction>(&linked);
    } else {
      kernel.unboxed = reinterpret_cast<UnboxedFunction>(&unboxed);
    }
    kernel.boxed = &boxed;
    kernel.signature = &signature_of<R, Args...>;
  }
};

template <class F, class R, class... Args>
struct AdapterFor : Adapter<F, NoContext, R, Args...> {};
template <class F, class R, class... Args>
struct AdapterFor<F, R, KeySet, Args...> : Adapter<F, KeySet, R, Args...> {};
template <class F, class R, class NextResult, class... Args>
struct AdapterFor<F, R, Next<NextResult>, Args...> : Adapter<F, Next<NextResult>, R, Args...> {};
template <class F>
struct AdapterFor<F, void, BoxedCall&> {
  static void fill(KernelData& kernel) {
    kernel.boxed = [](void* state, BoxedCall& call) { Callable::restore<F>(state)(call); };
  }
};

template <class F, class R, class... Args>
AdapterFor<F, R, Args...> adapter_for(R (*)(Args...));
template <class F, class R, class C, class... Args>
AdapterFor<F, R, Args...> adapter_for(R (C::*)(Args...));
template <class F, class R, class C, class... Args>
AdapterFor<F, R, Args...> adapter_for(R (C::*)(Args...) const);

template <class F>
concept Function = std::is_function_v<std::remove_pointer_t<F>>;
template <class F>
concept FunctionObject = requires { &F::operator(); };

}  // namespace detail

/// Anything that can be registered, made from a function or from a lambda without `auto` parameters:
///   `R(Args...)`           typed, and checked against the schema
///   `R(KeySet, Args...)`   typed, with the keys to redispatch from
///   `R(Next<R>, Args...)`  typed, with the next kernel down
///   `void(BoxedCall&)`     boxed, for any schema
/// Threads call it concurrently. Its state is destroyed once it is removed and no call is running it.
class Kernel {
 public:
  template <class F>
    requires detail::Function<F> || detail::FunctionObject<F>
  Kernel(F function) {  // NOLINT(performance-unnecessary-value-param): it is moved, if it can be.
    data_.callable = detail::Callable(std::move(function));
    if constexpr (detail::Function<F>) {
      decltype(detail::adapter_for<F>(F()))::fill(data_);
    } else {
      decltype(detail::adapter_for<F>(&F::operator()))::fill(data_);
    }
  }
  explicit Kernel(detail::KernelData data) noexcept : data_(std::move(data)) {}

  /// Makes calls pass over its key, at no cost.
  static Kernel fallthrough() noexcept { return Kernel(detail::KernelData{}); }

 private:
  friend class Library;

  detail::KernelData data_;
};

/// A test of a call, made from a callable `bool(std::span<const ValueView> args)`. It may take the `Operator`
/// first, as that of a fallback needs to.
class Predicate {
  using Args = std::span<const ValueView>;

 public:
  /// Always true, at no cost.
  Predicate() = default;
  template <class F>
    requires std::is_invocable_r_v<bool, F&, Args> || std::is_invocable_r_v<bool, F&, Operator, Args>
  Predicate(F function) : test_(&test<F>), callable_(std::move(function)) {}

 private:
  friend class Library;

  template <class F>
  static bool test(void* state, [[maybe_unused]] const detail::OperatorSlot& slot, Args args) {
    if constexpr (std::is_invocable_v<F&, Args>) {
      return detail::Callable::restore<F>(state)(args);
    } else {
      return detail::Callable::restore<F>(state)(detail::OperatorAccess::handle(slot), args);
    }
  }

  detail::PredicateFunction test_ = nullptr;
  detail::Callable callable_;
};

}  // namespace opyard
