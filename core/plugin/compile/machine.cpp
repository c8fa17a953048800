#include "core/plugin/compile/machine.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include <filesystem>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <opyard/detail/format.h>

#include "core/plugin/compile/programs.h"
#include "core/plugin/open_file.h"

namespace opyard::detail {

std::string processor_identity() {
  std::string text = fmt::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
  constexpr unsigned leaves[][2] = {{0, 0}, {1, 0}, {7, 0}, {7, 1}, {0xd, 0}, {0x80000001, 0}};
  for (const auto& [leaf, subleaf] : leaves) {
    unsigned a = 0, b = 0, c = 0, d = 0;  // NOLINT(readability-isolate-declaration)
    __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
    text += fmt::format(" {:x} {:x} {:x} {:x}", a, leaf == 1 ? 0 : b, c, d);  // That one names the core.
  }
#else
  text += contents_of("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1").value_or("");
#endif
  return text;
}

std::string gpu_identity() {
  std::string text = variable("CUDA_VISIBLE_DEVICES") + '\n';
  std::error_code unlisted;
  for (const auto& gpu : std::filesystem::directory_iterator("/proc/driver/nvidia/gpus", unlisted)) {
    const std::string facts = contents_of(gpu.path() / "information").value_or("");
    text += facts.substr(0, facts.find('\n'));  // Its model.
  }
  // A container may have GPUs and no such list.
  if (utsname system{}; unlisted && uname(&system) == 0) text += system.nodename;
  return text;
}

}  // namespace opyard::detail
