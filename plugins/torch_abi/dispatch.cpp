#include "torch_abi/dispatch.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <new>
#include <string>

#include <opyard/kernel/check.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "torch_abi/cuda_runtime.h"
#include "torch_abi/per_thread.h"
#include "torch_abi/tensor_handle.h"

namespace opyard::torch_abi {
namespace {

const Schema& fixed_schema(Operator op) {
  const Schema& schema = op.schema();
  OPYARD_CHECK(!schema.variadic_arguments && !schema.variadic_returns,
               "PyTorch's stable ABI cannot pass the '...' of {}", schema.name);
  return schema;
}

/// Throws the library's message as an Error that names the operator.
[[noreturn, gnu::cold, gnu::noinline]] void rethrow_named(std::string_view op) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::string message = error.what();
    // Headers before 2.13 say which shim failed, and not why.
    if (message.find(" API call failed at ") != std::string::npos &&
        message.find(last_failure()) == std::string::npos)
      message = last_failure() + " (" + message + ')';
    const std::string prefix = std::string(op) + ": ";
    throw Error(message.starts_with(prefix) ? message : prefix + message);
  }
}

/// PyTorch lets a `Tensor` be undefined, and libraries use that for a result that was not asked for. If it
/// stands for a written argument that was given, it is that one.
[[gnu::cold, gnu::noinline]] Value undefined_result(const BoxedCall& call, const Type& result) {
  const std::vector<Argument>& arguments = call.op().schema().arguments;
  for (std::size_t i = 0; i < arguments.size() && result.marked_written; ++i) {
    const Type& type = arguments[i].type;
    const std::string& alias =
        type.alias.empty() && !type.elements.empty() ? type.elements[0].alias : type.alias;
    if (type.writes() && alias == result.alias && call.arg(i).tag() == Tag::Tensor) return call.arg(i);
  }
  return make_tensor({0});
}

class HostedKernel {
 public:
  HostedKernel(StackFunction function, WordFormat format) noexcept : function_(function), format_(format) {}
  HostedKernel(HostedKernel&& other) noexcept : HostedKernel(other.function_, other.format_) {}

  /// The fast path, for a schema of tensors and numbers with at most one result. Tags tell all that it needs.
  [[gnu::flatten]] void operator()(BoxedCall& call) {
    // Acquire: `result_kind_` was written before.
    if (OPYARD_UNLIKELY(plain_operator_.load(std::memory_order_acquire) !=
                        std::bit_cast<const void*>(call.op()))) {
      call_slow_path(call);
      return;
    }
    Word stack[max_plain_arguments];
    stack[0] = 0;
    Word* next = stack;
    for (const ValueView& value : call.args()) {
      *next++ = value.tag() == Tag::Tensor ? std::bit_cast<Word>(TensorHandle::owning(value.tensor()))
                                           : std::bit_cast<opyard_value>(value).as.integer;
    }
    run(call, stack, result_kind_ != TypeKind::None ? 1 : 0);
    if (result_kind_ == TypeKind::Int) {
      call.add_result(static_cast<std::int64_t>(stack[0]));
    } else if (result_kind_ == TypeKind::Tensor) {
      Tensor result = std::bit_cast<TensorHandle>(stack[0]).take();
      call.add_result(result.defined() ? Value(std::move(result))
                                       : undefined_result(call, call.op().schema().returns[0].type));
    }
  }

 private:
  static constexpr std::size_t max_plain_arguments = 32;

  void run(const BoxedCall& call, Word* stack, std::size_t result_count) const try {
    const StreamScope streams;
    function_(stack, call.args().size(), result_count);
  } catch (...) {
    rethrow_named(call.op().name());
  }

  [[gnu::noinline]] void call_slow_path(BoxedCall& call) {
    const Schema& schema = fixed_schema(call.op());
    if (!has_met_schema_ && !has_met_schema_.exchange(true)) allow_fast_path(call.op());
    const std::size_t size = std::max(schema.arguments.size(), schema.returns.size());
    CallBuffer<Word> buffer(size);
    Word* const stack = buffer.data();
    std::fill(stack + schema.arguments.size(), stack + size, 0);
    format_.write(call.args().data(), schema.arguments, stack);
    run(call, stack, schema.returns.size());
    std::exception_ptr fault;
    for (const Word* word = stack; const Argument& declared : schema.returns) {
      Value result = format_.read(*word++, declared.type, fault);
      call.add_result(result.is_none() && declared.type.kind == TypeKind::Tensor
                          ? undefined_result(call, declared.type)
                          : std::move(result));
    }
    if (fault) std::rethrow_exception(fault);
  }

  /// For the first schema that it serves. An operator may be removed, and come back with another.
  void allow_fast_path(Operator op) {
    const Schema& schema = op.schema();
    const auto is_plain = [this](const Argument& argument) { return format_.is_plain(argument.type); };
    if (schema.arguments.size() > max_plain_arguments || schema.returns.size() > 1 ||
        !std::ranges::all_of(schema.arguments, is_plain) || !std::ranges::all_of(schema.returns, is_plain))
      return;
    result_kind_ = schema.returns.empty() ? TypeKind::None : schema.returns[0].type.kind;
    if (result_kind_ == TypeKind::Float || result_kind_ == TypeKind::Bool) return;
    plain_operator_.store(std::bit_cast<const void*>(op), std::memory_order_release);
  }

  StackFunction function_;
  WordFormat format_;
  TypeKind result_kind_ = TypeKind::None;
  std::atomic<bool> has_met_schema_{false};
  std::atomic<const void*> plain_operator_{nullptr};
};

Operator find_overload(const char* name, const char* overload) {
  if (overload == nullptr || *overload == '\0') return find_operator(name);
  auto& joined = per_thread<std::string>();  // Its memory serves every call.
  return find_operator(joined.assign(name).append(1, '.').append(overload));
}

void call_back(const char* name, const char* overload, Word* stack, WordFormat format) {
  const Operator op = find_overload(name, overload);
  const Schema& schema = fixed_schema(op);
  const std::size_t count = schema.arguments.size();
  CallBuffer<Value> values(count + schema.returns.size());
  CallBuffer<ValueView> args(count);
  std::exception_ptr fault;
  for (std::size_t i = 0; i < count; ++i)
    args.data()[i] = values.data()[i] = format.read(stack[i], schema.arguments[i].type, fault);
  if (fault) std::rethrow_exception(fault);
  Value* const results = values.data() + count;
  op.call_boxed({args.data(), count}, {results, schema.returns.size()});
  format.write(results, schema.returns, stack);
}

}  // namespace

Kernel hosted_kernel(StackFunction function, WordFormat format) { return HostedKernel(function, format); }

void add_dispatch_shims(Shims& shims) {
  shims.add("aoti_torch_call_dispatcher", [](const char* name, const char* overload, Word* stack) {
    call_back(name, overload, stack, {});
  });
  shims.add("torch_call_dispatcher",
            [](const char* name, const char* overload, Word* stack, std::uint64_t /*built_with*/) {
              call_back(name, overload, stack, {});
            });
  shims.add("torch_call_dispatcher_v2",
            [](const char* name, const char* overload, Word* stack, std::uint64_t built_with,
               std::uint64_t target) { call_back(name, overload, stack, {built_with, target}); });
}

}  // namespace opyard::torch_abi
