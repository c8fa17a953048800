#pragma once

// Calls into C kernels, and the calls that C makes.

#include <cstddef>

#include <opyard/c_api.h>
#include <opyard/registry/registration.h>

#include "core/plugin/c_user_data.h"

namespace opyard::detail::c_api {

/// A C kernel, as a Library takes it. The options borrow its strings.
struct AdaptedKernel {
  Kernel kernel;
  KernelOptions options;
};

/// Keeps the kernel's plugin mapped.
AdaptedKernel adapt(const opyard_kernel& kernel, UserData user_data, std::uint32_t abi_version);

// The functions of these names in opyard_host. Those that return nothing throw instead.

void find_operator(const char* name, const opyard_operator** op);
void operator_schema(const opyard_operator* op, opyard_value* text);
void has_tag(const opyard_operator* op, const char* tag, bool* answer);
void operator_tags(const opyard_operator* op, opyard_value* tags);
void call_operator(const opyard_operator* op, const opyard_value* args, std::size_t arg_count,
                   opyard_value* results, std::size_t result_count);
void call_by_name(const char* name, const opyard_value* args, std::size_t arg_count,
                  const opyard_keyword* keywords, std::size_t keyword_count, opyard_value* result);
void list_operators(const char* scope, opyard_value* names);

void describe_call(opyard_call* call, opyard_call_info* info);
opyard_status add_result(opyard_call* call, opyard_value result);
void redispatch(opyard_call* call, const opyard_value* args, std::size_t arg_count, opyard_value* results,
                std::size_t result_count);
void call_next(opyard_call* call, const opyard_value* args, std::size_t arg_count, opyard_value* results,
               std::size_t result_count);
void run_on_cpu(opyard_call* call);

}  // namespace opyard::detail::c_api
