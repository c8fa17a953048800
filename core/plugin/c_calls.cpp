#include "core/plugin/c_calls.h"

#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/registry/lookup.h>
#include <opyard/value/leaves.h>

#include "core/dispatcher/slot.h"
#include "core/plugin/c_host.h"
#include "core/plugin/c_status.h"
#include "core/plugin/c_values.h"
#include "core/registry/operator_names.h"

namespace opyard::detail::c_api {
namespace {

using Views = absl::InlinedVector<ValueView, 8>;

const opyard_operator* handle_of(Operator op) {
  return reinterpret_cast<const opyard_operator*>(&OperatorAccess::slot(op));
}

Operator operator_of(const opyard_operator* op) {
  return OperatorAccess::handle(*reinterpret_cast<const OperatorSlot*>(op));
}

std::size_t result_count_of(Operator op) { return slot_of(OperatorAccess::slot(op)).result_count; }

const opyard_value* raw_values(std::span<const ValueView> values) {
  return reinterpret_cast<const opyard_value*>(values.data());
}

/// The rest of an opyard_call, which C does not see. Each field is a store on every call, so there are few.
struct Frame : opyard_call {
  BoxedCall* boxed;
  opyard_status refusal;  // Of a result. It fails the call, even if the kernel pays no heed.
};

Frame& frame_of(opyard_call* call) { return *static_cast<Frame*>(required(call, "call")); }

class CKernel final : public Object {
 public:
  CKernel(const opyard_kernel& kernel, UserData user_data)
      : run_(kernel.run), when_(kernel.when), user_data_(std::move(user_data)) {
    user_data_.hold(kernel.run);
    user_data_.hold(kernel.when);
  }

  static void run(void* state, BoxedCall& call) {
    const auto& self = *static_cast<const CKernel*>(state);
    Frame frame{{&host, self.user_data_.get(), raw_values(call.args())}, &call, OPYARD_OK};
    const FailureScope failures;
    const opyard_status status = self.run_(&frame);
    if ((status | frame.refusal) != OPYARD_OK) [[unlikely]]
      throw_for(frame, status, failures);
  }

  /// A kernel of version 1 may take any Scalar that is no float for an int64.
  static void run_version_1(void* state, BoxedCall& call) {
    for (const ValueView& arg : call.args()) {
      for_each_leaf(arg, [&](const ValueView& leaf) {
        if (!leaf.is_in({Tag::Complex, Tag::UInt})) return;
        fail<ArgumentError>(
            "{}: its kernel was built for version 1 of the C ABI, which has no Scalar such as {}",
            call.op().name(), leaf.to_string());
      });
    }
    run(state, call);
  }

  bool accepts(Operator op, std::span<const ValueView> args) const {
    const FailureScope failures;
    return when_(&host, user_data_.get(), handle_of(op), raw_values(args), args.size());
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void throw_for(const Frame& frame, opyard_status status,
                                                               const FailureScope& failures) {
    failures.throw_failure(status != OPYARD_OK ? status : frame.refusal,
                           fmt::format("{}: a C kernel", frame.boxed->op().name()));
  }

  decltype(opyard_kernel::run) run_;
  decltype(opyard_kernel::when) when_;
  UserData user_data_;
};

/// It may say yes wrongly, as for `ScalarType`, which costs only a look at the arguments.
bool names_scalar(std::string_view signature) {
  return signature.find("Scalar") != std::string_view::npos ||
         signature.find("number") != std::string_view::npos;
}

/// Apart, so that a number's way through `add_result` saves no registers.
[[gnu::noinline]] opyard_status add_any_result(opyard_call* call, opyard_value result) {
  try {
    BoxedCall& boxed = *frame_of(call).boxed;
    if (const std::string fault = fault_of(result); !fault.empty()) {
      fail<DispatchError>("{}: a C kernel returned {} as result {}", boxed.op().name(), fault,
                          boxed.results().size());
    }
    boxed.add_result(view_of(result));
    return OPYARD_OK;
  } catch (...) {
    const opyard_status status = record_current_exception();
    if (call != nullptr) frame_of(call).refusal = status;
    return status;
  }
}

Views checked_arguments(Operator op, const opyard_value* args, std::size_t count) {
  if (count > 0) required(args, "args");
  Views views;
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::string fault = fault_of(args[i]); !fault.empty()) {
      fail<ArgumentError>("{}: got {} for argument '{}'", op.name(), fault,
                          slot_of(OperatorAccess::slot(op)).argument(i).name);
    }
    views.push_back(view_of(args[i]));
  }
  return views;
}

void check_room(Operator op, const opyard_value* results, std::size_t count) {
  if (count != result_count_of(op))
    fail<ArgumentError>("{} has {} results, but the call has room for {}", op.name(), result_count_of(op),
                        count);
  if (count > 0) required(results, "results");
}

void hand_over(std::span<Value> values, opyard_value* results) {
  for (Value& value : values) *results++ = release_value(std::move(value));
}

template <class Pass>
void pass_on(opyard_call* call, const opyard_value* args, std::size_t arg_count, opyard_value* results,
             std::size_t result_count, const Pass& pass) {
  BoxedCall& boxed = *frame_of(call).boxed;
  if (results != nullptr) check_room(boxed.op(), results, result_count);
  if (args == nullptr) {
    pass(boxed, boxed.args());
  } else {
    pass(boxed, checked_arguments(boxed.op(), args, arg_count));
  }
  if (results == nullptr) return;
  hand_over(boxed.results(), results);
  BoxedRunner::forget_results(boxed);
}

}  // namespace

AdaptedKernel adapt(const opyard_kernel& kernel, UserData user_data, std::uint32_t abi_version) {
  const auto adapter = make_ref<CKernel>(kernel, std::move(user_data));
  required(kernel.run, "run");

  KernelData data;
  const bool reads_scalars = kernel.signature != nullptr && names_scalar(kernel.signature);
  data.boxed = abi_version == 1 && reads_scalars ? &CKernel::run_version_1 : &CKernel::run;
  data.callable.state = adapter.get();
  data.callable.owner = adapter;

  KernelOptions options{.priority = kernel.priority};
  if (kernel.name != nullptr) options.name = kernel.name;
  if (kernel.signature != nullptr) options.signature = kernel.signature;
  if (kernel.when != nullptr)
    options.when = [adapter](Operator op, std::span<const ValueView> args) {
      return adapter->accepts(op, args);
    };
  return {Kernel(std::move(data)), std::move(options)};
}

void find_operator(const char* name, const opyard_operator** op) {
  *required(op, "op") = handle_of(opyard::find_operator(required(name, "name")));
}

void operator_schema(const opyard_operator* op, opyard_value* text) {
  required(text, "text");
  *text = release_value(operator_of(required(op, "op")).schema().to_string());
}

void has_tag(const opyard_operator* op, const char* tag, bool* answer) {
  required(answer, "answer");
  *answer = operator_of(required(op, "op")).has_tag(required(tag, "tag"));
}

void operator_tags(const opyard_operator* op, opyard_value* tags) {
  required(tags, "tags");
  const auto names = operator_of(required(op, "op")).tags();
  *tags = release_value(std::vector<std::string>(names.begin(), names.end()));
}

void call_operator(const opyard_operator* op, const opyard_value* args, std::size_t arg_count,
                   opyard_value* results, std::size_t result_count) {
  const Operator callee = operator_of(required(op, "op"));
  check_room(callee, results, result_count);
  Views views = checked_arguments(callee, args, arg_count);

  // So a plugin goes on working when an operator that it calls gains an argument.
  absl::InlinedVector<Value, 4> defaults;
  const std::vector<Argument>& declared = callee.schema().arguments;
  while (views.size() < declared.size() && declared[views.size()].default_value)
    views.push_back(defaults.emplace_back(default_value(declared[views.size()])));

  absl::InlinedVector<Value, 4> values(result_count);
  callee.call_boxed(views, values);
  hand_over(values, results);
}

void call_by_name(const char* name, const opyard_value* args, std::size_t arg_count,
                  const opyard_keyword* keywords, std::size_t keyword_count, opyard_value* result) {
  required(name, "name");
  required(result, "result");
  Views views;
  for (std::size_t i = 0; i < arg_count; ++i) {
    if (const std::string fault = fault_of(required(args, "args")[i]); !fault.empty())
      fail<ArgumentError>("{}: got {} for args[{}]", name, fault, i);
    views.push_back(view_of(args[i]));
  }
  absl::InlinedVector<Keyword, 4> named;
  for (std::size_t i = 0; i < keyword_count; ++i) {
    const opyard_keyword& keyword = required(keywords, "keywords")[i];
    required(keyword.name, "keywords[i].name");
    if (const std::string fault = fault_of(keyword.value); !fault.empty())
      fail<ArgumentError>("{}: got {} for argument '{}'", name, fault, keyword.name);
    named.push_back({keyword.name, view_of(keyword.value)});
  }
  *result = release_value(opyard::call(name, std::span(views), std::span(named)));
}

void list_operators(const char* scope, opyard_value* names) {
  required(names, "names");
  *names = release_value(operator_names(scope != nullptr ? scope : ""));
}

void describe_call(opyard_call* call, opyard_call_info* info) {
  const BoxedCall& boxed = *frame_of(call).boxed;
  const Operator op = boxed.op();
  *required(info, "info") = {handle_of(op), op.schema().name.c_str(), boxed.args().size(),
                             result_count_of(op)};
}

opyard_status add_result(opyard_call* call, opyard_value result) {
  auto* frame = static_cast<Frame*>(call);
  const bool is_number = result.tag == OPYARD_INT || result.tag == OPYARD_FLOAT;
  if (!is_number || frame == nullptr || !BoxedRunner::try_add_plain_result(*frame->boxed, result))
    return add_any_result(call, result);
  return OPYARD_OK;
}

void redispatch(opyard_call* call, const opyard_value* args, std::size_t arg_count, opyard_value* results,
                std::size_t result_count) {
  pass_on(call, args, arg_count, results, result_count,
          [](BoxedCall& boxed, std::span<const ValueView> views) {
            boxed.redispatch(boxed.keys().below(), views);
          });
}

void call_next(opyard_call* call, const opyard_value* args, std::size_t arg_count, opyard_value* results,
               std::size_t result_count) {
  pass_on(call, args, arg_count, results, result_count,
          [](BoxedCall& boxed, std::span<const ValueView> views) { boxed.call_next(views); });
}

void run_on_cpu(opyard_call* call) { opyard::run_on_cpu(*frame_of(call).boxed); }

}  // namespace opyard::detail::c_api
