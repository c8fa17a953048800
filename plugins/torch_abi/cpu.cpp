// The shims of torch/csrc/stable/cpu.h. The keys are those of torch.cpu.get_capabilities().

#include <sys/utsname.h>
#include <unistd.h>

#include <map>
#include <string>
#include <variant>

#include <opyard/kernel/check.h>

#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

using Capabilities = std::map<std::string_view, std::variant<bool, std::int64_t, std::string>>;

Capabilities detect() {
  utsname system{};
  uname(&system);
  Capabilities found = {{"architecture", system.machine},
                        {"num_logical_cores", sysconf(_SC_NPROCESSORS_ONLN)},
                        {"l1d_cache_size", sysconf(_SC_LEVEL1_DCACHE_SIZE)},
                        {"l2_cache_size", sysconf(_SC_LEVEL2_CACHE_SIZE)}};
#ifdef __x86_64__
  // The built-in takes only a literal.
#define OPYARD_HAS(key, feature) found[key] = static_cast<bool>(__builtin_cpu_supports(feature))
  OPYARD_HAS("sse", "sse");
  OPYARD_HAS("sse2", "sse2");
  OPYARD_HAS("sse3", "sse3");
  OPYARD_HAS("ssse3", "ssse3");
  OPYARD_HAS("sse4_1", "sse4.1");
  OPYARD_HAS("sse4_2", "sse4.2");
  OPYARD_HAS("popcnt", "popcnt");
  OPYARD_HAS("bmi", "bmi");
  OPYARD_HAS("bmi2", "bmi2");
  OPYARD_HAS("f16c", "f16c");
  OPYARD_HAS("fma3", "fma");
  OPYARD_HAS("avx", "avx");
  OPYARD_HAS("avx2", "avx2");
  OPYARD_HAS("avx_vnni", "avxvnni");
  OPYARD_HAS("avx512_f", "avx512f");
  OPYARD_HAS("avx512_bw", "avx512bw");
  OPYARD_HAS("avx512_cd", "avx512cd");
  OPYARD_HAS("avx512_dq", "avx512dq");
  OPYARD_HAS("avx512_vl", "avx512vl");
  OPYARD_HAS("avx512_vbmi", "avx512vbmi");
  OPYARD_HAS("avx512_vbmi2", "avx512vbmi2");
  OPYARD_HAS("avx512_vnni", "avx512vnni");
  OPYARD_HAS("avx512_bf16", "avx512bf16");
  OPYARD_HAS("avx512_fp16", "avx512fp16");
  OPYARD_HAS("amx_tile", "amx-tile");
  OPYARD_HAS("amx_int8", "amx-int8");
  OPYARD_HAS("amx_bf16", "amx-bf16");
#undef OPYARD_HAS
#endif
  return found;
}

/// Null for a key that is not known.
template <class T>
const T* capability(const char* key, bool* is_known) {
  static const auto* const all = new Capabilities(detect());
  const auto found = all->find(key);
  *is_known = found != all->end();
  if (!*is_known) return nullptr;
  OPYARD_CHECK(std::holds_alternative<T>(found->second), "the CPU capability '{}' is of another type", key);
  return &std::get<T>(found->second);
}

}  // namespace

void add_cpu_shims(Shims& shims) {
  shims.add("torch_get_cpu_capability_bool", [](const char* key, bool* value, bool* is_known) {
    if (const auto* found = capability<bool>(key, is_known)) *value = *found;
  });
  shims.add("torch_get_cpu_capability_int", [](const char* key, std::int64_t* value, bool* is_known) {
    if (const auto* found = capability<std::int64_t>(key, is_known)) *value = *found;
  });
  shims.add("torch_get_cpu_capability_string", [](const char* key, const char** value, bool* is_known) {
    if (const auto* found = capability<std::string>(key, is_known)) *value = found->c_str();
  });
}

}  // namespace opyard::torch_abi
