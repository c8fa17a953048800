// reload_stress [RELOADS]: four threads call a plugin while this one rebuilds and reloads it.
// It fails on a failed or wrong call, on memory or descriptors that grow, or if the library is still mapped
// at the end.

#include <malloc.h>

#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#include <opyard/library.h>

#include "core/plugin/plugin_folder.h"

namespace {

using std::int64_t;

struct Tally {
  std::atomic<int64_t> by_version[3] = {};  // Index 0 counts the calls that failed or were wrong.

  void count(int64_t version) { ++by_version[version == 1 || version == 2 ? version : 0]; }
};

void call_until(const std::stop_token& stop, int way, Tally& tally) {
  const auto typed = opyard::find_operator("fixture::version").typed<int64_t()>();
  while (!stop.stop_requested()) {
    try {
      switch (way) {
        case 0: tally.count(typed()); break;
        case 1: tally.count(opyard::call("fixture::version").to<int64_t>()); break;
        case 2: tally.count(opyard::call("fixture::stacked").to<int64_t>() - 70); break;
        default:
          tally.count(
              static_cast<int64_t>(*opyard::call("fixture::blob").to<opyard::Tensor>().data<float>()));
      }
    } catch (const opyard::Error& error) {
      if (tally.by_version[0]++ == 0) std::printf("%s\n", error.what());
    }
  }
}

/// In KiB. A sanitizer's allocator is not counted, and has its own check for leaks.
int64_t heap_in_use() {
  opyard::wait_for_running_calls();
  const auto info = mallinfo2();
  return static_cast<int64_t>((info.uordblks + info.hblkhd) / 1024);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int64_t allowed_growth_kib = 256;
  const int reloads = argc > 1 ? std::stoi(argv[1]) : 10'000;
  opyard::Library host("fixture");
  host.impl("stacked", [] { return int64_t{7}; });
  const PluginFolder scratch;
  scratch.build("version1");
  const opyard::Plugin plugin = opyard::load_plugin(scratch.path);

  const std::ptrdiff_t files = open_files();
  Tally tally;
  int64_t warm = 0;
  int64_t growth = 0;
  {
    std::vector<std::jthread> callers(4);
    for (int way = 0; way < 4; ++way) callers[way] = std::jthread(call_until, way, std::ref(tally));
    for (int i = 0; i < reloads; ++i) {
      const char* const next = i % 2 == 0 ? "version2" : "version1";
      i % 101 == 0 ? scratch.overwrite(next) : scratch.build(next);  // Overwriting waits for the disk.
      plugin.reload();
      if (i == reloads / 10) warm = heap_in_use();
    }
    growth = heap_in_use() - warm;
  }
  plugin.unload();

  const bool mapped = is_mapped(scratch.folder);
  std::printf("%d reloads; calls: %ld of version 1, %ld of version 2, %ld wrong; heap grew %ld KiB; %s\n",
              reloads, tally.by_version[1].load(), tally.by_version[2].load(), tally.by_version[0].load(),
              growth, mapped ? "still mapped" : "unmapped");
  const bool calls_right = tally.by_version[0] == 0 && tally.by_version[1] > 0 && tally.by_version[2] > 0;
  return calls_right && growth <= allowed_growth_kib && open_files() == files && !mapped ? 0 : 1;
}
