/* opyard's C ABI, for plugins and programs in C11 or in any language that can speak it. It is one table of
 * functions. A plugin links nothing, and is handed the table; a program gets it from `opyard_get_host`. Once
 * built, both work with every later version of opyard. The macros and inline functions only fill in structs.
 *
 * Three rules hold throughout:
 * - Whatever is passed in, to the host or to a kernel, is borrowed until that function returns.
 * - A value that the host writes through a pointer is owned by the caller, which must `release` it.
 * - A function that fails returns a status other than OPYARD_OK, and writes nothing. */
#ifndef OPYARD_C_API_H
#define OPYARD_C_API_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size) */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <opyard/tensor/dlpack_versions.h>
#include <opyard/value/c_value.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each version only appends: functions to opyard_host, and fields to opyard_plugin, opyard_call,
 * opyard_kernel and opyard_backend. A host refuses a plugin whose version is newer than its own. */
#define OPYARD_C_ABI_VERSION 2

/* Each error stands for the C++ class of that name, and becomes it again when a kernel returns it. */
typedef int32_t opyard_status;
enum {
  OPYARD_OK = 0,
  OPYARD_ERROR = 1,
  OPYARD_ARGUMENT_ERROR = 2,
  OPYARD_LOOKUP_ERROR = 3,
  OPYARD_DISPATCH_ERROR = 4,
  OPYARD_REGISTRATION_ERROR = 5
};

/* The built-in values of opyard_device.type. */
enum { OPYARD_DEVICE_CPU = 0, OPYARD_DEVICE_CUDA = 1, OPYARD_DEVICE_META = 2 };

/* What an OPYARD_SCALAR_TYPE value holds. More may come, so a kernel refuses those that it does not know. */
typedef int32_t opyard_dtype;
enum {
  OPYARD_DTYPE_UINT8 = 0,
  OPYARD_DTYPE_INT8 = 1,
  OPYARD_DTYPE_INT16 = 2,
  OPYARD_DTYPE_INT32 = 3,
  OPYARD_DTYPE_INT64 = 4,
  OPYARD_DTYPE_FLOAT16 = 5,
  OPYARD_DTYPE_FLOAT32 = 6,
  OPYARD_DTYPE_FLOAT64 = 7,
  OPYARD_DTYPE_COMPLEX64 = 9,
  OPYARD_DTYPE_COMPLEX128 = 10,
  OPYARD_DTYPE_BOOL = 11,
  OPYARD_DTYPE_BFLOAT16 = 15,
  OPYARD_DTYPE_FLOAT8_E5M2 = 23,
  OPYARD_DTYPE_FLOAT8_E4M3FN = 24,
  OPYARD_DTYPE_UINT16 = 27,
  OPYARD_DTYPE_UINT32 = 28,
  OPYARD_DTYPE_UINT64 = 29
};

/* For `define`: its tensors may be on several backends, and the highest one gets the call. */
enum { OPYARD_MIXES_DEVICES = 1 };
/* For `add_backend`: CompositeExplicitAutograd kernels do not serve it. */
enum { OPYARD_SKIP_EXPLICIT_COMPOSITES = 1 };
/* For `from_dlpack_versioned`: read-only memory is refused, and not copied. */
enum { OPYARD_NEVER_COPY = 1 };
/* For `load_graph`: it takes inputs of any sizes, as after Graph::with_any_sizes. */
enum { OPYARD_ANY_SIZES = 1 };

typedef struct opyard_host opyard_host;
/* What registrations go into. A plugin's is good during `load`, on that thread. One from `open_library` is
 * good on any thread until it is closed. */
typedef struct opyard_library opyard_library;
/* One overload with one schema. It is good for the life of the process, on any thread. */
typedef struct opyard_operator opyard_operator;
/* The plugin at one path, loaded or not. It is good for the life of the process, on any thread. */
typedef struct opyard_plugin_handle opyard_plugin_handle;
/* A saved graph. It is good on any number of threads at once, until it is closed. */
typedef struct opyard_graph opyard_graph;

/* An argument that is passed by its name. */
typedef struct opyard_keyword {
  const char* name;
  opyard_value value;
} opyard_keyword;

/* A tensor's properties. The pointers are good while the tensor lives and is not resized. */
typedef struct opyard_tensor_info {
  DLTensor dl;          /* It has strides, and a byte_offset of 0. Meta and added backends are kDLExtDev. */
  opyard_device device; /* This tells them apart. */
  opyard_dtype dtype;
  uint32_t is_contiguous;
  int64_t numel;
} opyard_tensor_info;

/* A call in progress. The host makes it, and it is good until the kernel returns, on that thread. */
typedef struct opyard_call {
  const opyard_host* host;
  void* user_data;
  const opyard_value* args; /* They have been checked against the schema. */
} opyard_call;

/* What a fallback or a variadic kernel needs to ask. Any other kernel knows it from its signature. */
typedef struct opyard_call_info {
  const opyard_operator* op;
  const char* name; /* "aten::add.Tensor", good for the life of the process. */
  size_t arg_count;
  size_t result_count;
} opyard_call_info;

/* Threads call its functions concurrently. All but `run` and `signature` may be left zero. */
typedef struct opyard_kernel {
  /* Adds the results, or has another kernel add them. They are checked against the schema. */
  opyard_status (*run)(opyard_call* call);
  /* What it was written for, which must fit the schema: "(Tensor x, float a) -> Tensor". A fallback has
   * none. */
  const char* signature;
  const char* name; /* Dumps show it. */
  int32_t priority; /* At one key the highest is tried first, and among equals the newest. */
  /* A call that fails it goes to the next kernel down. */
  bool (*when)(const opyard_host* host, void* user_data, const opyard_operator* op, const opyard_value* args,
               size_t arg_count);
  void* user_data;
  /* Runs once: when the kernel is refused, or has been removed and no call is running it. It does not run at
   * process exit. */
  void (*destroy)(void* user_data);
} opyard_kernel;

/* Threads call its functions concurrently. All but the first three may be left zero. */
typedef struct opyard_backend {
  /* Never asked for 0 bytes. */
  opyard_status (*allocate)(const opyard_host* host, void* user_data, size_t bytes, opyard_device device,
                            void** data);
  void (*deallocate)(const opyard_host* host, void* user_data, void* data, size_t bytes,
                     opyard_device device);
  /* Each side is on this backend or on the CPU. When `to` is on the CPU, the bytes are there on return. */
  opyard_status (*copy)(const opyard_host* host, void* user_data, void* to, opyard_device to_device,
                        const void* from, opyard_device from_device, size_t bytes);
  /* The calling thread's device. A backend with several devices gives both of these. */
  int32_t (*current_device)(const opyard_host* host, void* user_data);
  opyard_status (*select_device)(const opyard_host* host, void* user_data, int32_t index);
  void* user_data;
  /* Runs once: when the backend is refused, or has been removed and its last tensor is gone. It does not run
   * at process exit. */
  void (*destroy)(void* user_data);
} opyard_backend;

/* What opyard does for a plugin or a program. It is good for the life of the process, on any thread. */
struct opyard_host {
  uint32_t abi_version;

  /* ---- Errors ---- */

  /* Copies `message` as that of this thread's latest failure, and returns `status`. */
  opyard_status (*fail)(opyard_status status, const char* message);
  /* The message of this thread's latest failure, or "". It is good until the next use of this table. */
  const char* (*last_error)(void);

  /* ---- Registration. Names are in full: "demo::axpy". If one fails, so does the load or the commit. ---- */

  opyard_status (*define)(opyard_library* library, const char* schema, uint32_t flags);
  /* A null key is CompositeImplicitAutograd. */
  opyard_status (*add_kernel)(opyard_library* library, const char* name, const char* key,
                              const opyard_kernel* kernel);
  /* For every operator that has no kernel of its own at `key`. */
  opyard_status (*add_fallback)(opyard_library* library, const char* key, const opyard_kernel* kernel);
  /* Makes calls pass over `key`: those of one operator, or with a null `name`, of all that have no kernel of
   * their own there. */
  opyard_status (*add_fallthrough)(opyard_library* library, const char* name, const char* key);
  /* For "Sim", the keys Sim and AutogradSim and the device "sim". */
  opyard_status (*add_backend)(opyard_library* library, const char* name, const opyard_backend* backend,
                               uint32_t flags);

  /* ---- Calls. Trailing arguments that have defaults may be left out. ---- */

  /* A plugin's own operators exist once it has loaded, not before. */
  opyard_status (*find_operator)(const char* name, const opyard_operator** op);
  /* Its schema's text, as an OPYARD_STR. */
  opyard_status (*operator_schema)(const opyard_operator* op, opyard_value* text);
  opyard_status (*call_operator)(const opyard_operator* op, const opyard_value* args, size_t arg_count,
                                 opyard_value* results, size_t result_count);

  /* ---- Inside a kernel ---- */

  opyard_status (*describe_call)(opyard_call* call, opyard_call_info* info);
  /* Copies `result`, so it may be an argument, a literal or a list on the stack. If this fails, so does the
   * call. */
  opyard_status (*add_result)(opyard_call* call, opyard_value result);
  /* Passes the call on to the keys below this one, dropping the results that were added so far. Null `args`
   * are the call's own, and so are trailing ones with defaults that are left out. With null `results`, the
   * other kernel's results become this one's. */
  opyard_status (*redispatch)(opyard_call* call, const opyard_value* args, size_t arg_count,
                              opyard_value* results, size_t result_count);
  /* Likewise, to the kernel that would run if this one were not registered. */
  opyard_status (*call_next)(opyard_call* call, const opyard_value* args, size_t arg_count,
                             opyard_value* results, size_t result_count);
  /* Serves a backend's call with the CPU kernel, on copies of its tensors. It can be a kernel's `run`. */
  opyard_status (*run_on_cpu)(opyard_call* call);

  /* ---- Values ---- */

  /* An owned copy, which shares tensors and objects, and duplicates strings and lists. */
  opyard_status (*retain)(opyard_value value, opyard_value* owned);
  /* Leaves None in its place. */
  void (*release)(opyard_value* owned);

  /* ---- Tensors ---- */

  /* From "cpu", "cuda:1" or a backend's name in lower case. */
  opyard_status (*find_device)(const char* name, opyard_device* device);
  opyard_status (*describe_tensor)(opyard_value tensor, opyard_tensor_info* info);
  /* A contiguous tensor whose elements are not initialised. */
  opyard_status (*make_tensor)(const int64_t* sizes, int32_t ndim, opyard_dtype dtype, opyard_device device,
                               opyard_value* tensor);
  /* A view of the storage of `source`, which it must stay within. Strides and `offset` count elements, and
   * `offset` does so from the first element of `source`. */
  opyard_status (*make_view_from)(opyard_value source, const int64_t* sizes, const int64_t* strides,
                                  int32_t ndim, int64_t offset, opyard_value* view);
  /* Makes it contiguous with these sizes, as an out= kernel must. */
  opyard_status (*resize_tensor)(opyard_value tensor, const int64_t* sizes, int32_t ndim);
  /* Between tensors of one shape and dtype, with any strides and on any devices. */
  opyard_status (*copy_into)(opyard_value target, opyard_value source);
  /* A tensor over the plugin's memory. `backend` is the device type that kDLExtDev stands for, else 0.
   * `deleter(context)`, unless null, runs once the last tensor over it is gone, but not if this fails. */
  opyard_status (*wrap_tensor)(const DLTensor* memory, int32_t backend, void (*deleter)(void* context),
                               void* context, opyard_value* tensor);
  /* Likewise. It takes `managed` over, unless it fails. */
  opyard_status (*from_dlpack)(DLManagedTensor* managed, int32_t backend, opyard_value* tensor);
  /* Shares the tensor's memory until the deleter of `*managed` is called. */
  opyard_status (*to_dlpack)(opyard_value tensor, DLManagedTensor** managed);

  /* ---- Tags: facts about an operator, such as "pointwise". Since version 2. ---- */

  /* As `define`, with `tag_count` tags. */
  opyard_status (*define_tagged)(opyard_library* library, const char* schema, uint32_t flags,
                                 const char* const* tags, size_t tag_count);
  opyard_status (*has_tag)(const opyard_operator* op, const char* tag, bool* answer);
  /* All of them, sorted, as an OPYARD_LIST of OPYARD_STR. */
  opyard_status (*operator_tags)(const opyard_operator* op, opyard_value* tags);

  /* ---- The struct of DLPack 1. Since version 2. ---- */

  /* As `from_dlpack`, but read-only memory is copied, and its deleter called at once. */
  opyard_status (*from_dlpack_versioned)(DLManagedTensorVersioned* managed, int32_t backend, uint32_t flags,
                                         opyard_value* tensor);
  /* `dlpack_flags` are those of the struct. With DLPACK_FLAG_BITMASK_IS_COPIED it exports a copy. */
  opyard_status (*to_dlpack_versioned)(opyard_value tensor, uint64_t dlpack_flags,
                                       DLManagedTensorVersioned** managed);

  /* ---- Plugins, in C or C++. Since version 2. ---- */

  /* By a path, or by a name with no slash. A file that is loaded already gives the same handle. */
  opyard_status (*load_plugin)(const char* path_or_name, opyard_plugin_handle** plugin);
  /* Loads what is at its path now, also after an unload. If this fails, the old version goes on serving. */
  opyard_status (*reload_plugin)(opyard_plugin_handle* plugin);
  /* Removes its registrations, if it is loaded. Calls that are running them finish. */
  opyard_status (*unload_plugin)(opyard_plugin_handle* plugin);

  /* ---- Registering outside a plugin's load. Since version 2. ---- */

  /* Dumps and errors say that its registrations are at `file` and `line`. */
  opyard_status (*open_library)(const char* file, int32_t line, opyard_library** library);
  /* What was registered since the last commit takes effect together. If any of it is refused, now or earlier,
   * all of it is dropped, and this returns the first refusal. */
  opyard_status (*commit_library)(opyard_library* library);
  /* Removes all of its registrations, and ends the handle. Null does nothing. */
  opyard_status (*close_library)(opyard_library* library);

  /* ---- Operators by name. Since version 2. ---- */

  /* Calls as `opyard::call` does: it chooses among the overloads of a name such as "aten::add", fills in
   * defaults and converts arguments. `result` is None, the one result, or an OPYARD_TUPLE of several. */
  opyard_status (*call_by_name)(const char* name, const opyard_value* args, size_t arg_count,
                                const opyard_keyword* keywords, size_t keyword_count, opyard_value* result);
  /* Full names, sorted, as an OPYARD_LIST of OPYARD_STR. `scope` is a namespace such as "aten", a name such
   * as "aten::add" for its overloads, or null for every operator. */
  opyard_status (*list_operators)(const char* scope, opyard_value* names);

  /* ---- Graphs. They need libopyard_layers beside libopyard. Since version 2. ---- */

  /* Reads a saved graph or a .pt2. The operators that it calls must exist. */
  opyard_status (*load_graph)(const char* path, uint32_t flags, opyard_graph** graph);
  /* An OPYARD_DICT, in order, from each input's name to a Meta tensor with its dtype and sizes. */
  opyard_status (*graph_inputs)(opyard_graph* graph, opyard_value* inputs);
  /* `outputs` is an OPYARD_TUPLE of tensors, even of one. Constants and factories go to `device`, or if that
   * is null to the device of the inputs. */
  opyard_status (*run_graph)(opyard_graph* graph, const opyard_value* inputs, size_t input_count,
                             const opyard_device* device, opyard_value* outputs);
  /* Ends the handle. Runs that have begun finish. Null does nothing. */
  opyard_status (*close_graph)(opyard_graph* graph);
  /* Another handle, to close likewise, whose runs update a state of its own: the buffers that the model
   * writes, as they were saved. All else is shared. It runs on `device`, or if that is null on the CPU. */
  opyard_status (*new_graph_state)(opyard_graph* graph, const opyard_device* device, opyard_graph** state);
};

/* The table, for a program that was written for `abi_version`. Null if that is 0, or newer than this
 * libopyard. Thread-safe. The first call loads the built-in operators, if libopyard_ops is beside libopyard
 * and nothing has defined an operator in `aten`. */
__attribute__((visibility("default"))) const opyard_host* opyard_get_host(uint32_t abi_version);

/* What a plugin says of itself. The host reads no more than `abi_version` until it has accepted that. */
typedef struct opyard_plugin {
  uint32_t abi_version;
  int32_t line; /* With `file`, where dumps and errors say that its registrations are. */
  const char* file;
  /* Runs at each load and reload. Its registrations take effect together, or not at all. */
  opyard_status (*load)(const opyard_host* host, opyard_library* library);
} opyard_plugin;

/* A plugin's one entry symbol. */
__attribute__((visibility("default"))) const opyard_plugin* opyard_plugin_init(void);

/* Defines the entry symbol. The body of `load` follows, with these names for its parameters. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define OPYARD_C_PLUGIN(host, library)                                                                  \
  static opyard_status opyard_plugin_load(const opyard_host* host, opyard_library* library);            \
  const opyard_plugin* opyard_plugin_init(void) {                                                       \
    static const opyard_plugin plugin = {OPYARD_C_ABI_VERSION, __LINE__, __FILE__, opyard_plugin_load}; \
    return &plugin;                                                                                     \
  }                                                                                                     \
  static opyard_status opyard_plugin_load(const opyard_host* host, opyard_library* library)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A value with one of the tags that use `as.integer`. */
static inline opyard_value opyard_box_integer(uint32_t tag, int64_t integer) {
  opyard_value value = {tag, 0, {integer}};
  return value;
}

static inline opyard_value opyard_box_float(double real) {
  opyard_value value = {OPYARD_FLOAT, 0, {0}};
  value.as.real = real;
  return value;
}

/* A string, list, tuple, dict or complex number that borrows its `size` elements. */
static inline opyard_value opyard_box_array(uint32_t tag, const void* first, uint32_t size) {
  opyard_value value = {tag, size, {0}};
  value.as.pointer = first;
  return value;
}

/* An element of an OPYARD_TENSOR_LIST, borrowed from it. None for any other value, and past the end. */
static inline opyard_value opyard_tensor_at(opyard_value list, uint32_t index) {
  if (list.tag != OPYARD_TENSOR_LIST || index >= list.size) return opyard_box_integer(OPYARD_NONE, 0);
  return opyard_box_array(OPYARD_TENSOR, ((const void* const*)list.as.pointer)[index], 0);
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
