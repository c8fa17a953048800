#include "torch_abi/dispatch.h"

#include <algorithm>
#include <new>
#include <string>

#include <opyard/kernel/check.h>
#include <opyard/registry/lookup.h>
#include <opyard/tensor/memory.h>

#include "torch_abi/cuda_runtime.h"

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

struct HostedKernel {
  [[gnu::flatten]] inline void operator()(BoxedCall& call) const;

  StackFunction function;
  WordFormat format;
};

void HostedKernel::operator()(BoxedCall& call) const {
  const Schema& schema = fixed_schema(call.op());
  const std::span arguments(schema.arguments.data(), call.args().size());
  const std::span<const Argument> returns = schema.returns;
  const std::size_t size = std::max(arguments.size(), returns.size());
  CallBuffer<Word> buffer(size);
  Word* const stack = buffer.data();
  for (std::size_t i = arguments.size(); i < size; ++i) stack[i] = 0;
  format.write(call.args().data(), arguments, stack);
  try {
    const StreamScope streams;
    function(stack, arguments.size(), returns.size());
  } catch (...) {
    rethrow_named(schema.name);
  }
  std::exception_ptr fault;
  for (std::size_t i = 0; i < returns.size(); ++i) {
    const Type& type = returns[i].type;
    Value result = format.read(stack[i], type, fault);
    // PyTorch lets a `Tensor` be undefined, and libraries use that for a result that was not asked for.
    if (OPYARD_UNLIKELY(result.is_none()) && type.kind == TypeKind::Tensor && !type.marked_written)
      result = make_tensor({0});
    call.add_result(std::move(result));
  }
  if (OPYARD_UNLIKELY(fault != nullptr)) std::rethrow_exception(fault);
}

Operator find_overload(const char* name, const char* overload) {
  if (overload == nullptr || *overload == '\0') return find_operator(name);
  thread_local std::string joined;  // Its memory serves every call.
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

Kernel hosted_kernel(StackFunction function, WordFormat format) { return HostedKernel{function, format}; }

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
