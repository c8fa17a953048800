// It reaches another library on the ABI through a plain one, and by dlopen.

#include <dlfcn.h>

#include <stdexcept>

#include "abi.h"

extern "C" Word torch_plain_count();

namespace {

void open(const char* name) {
  if (dlopen(name, RTLD_NOW | RTLD_GLOBAL) == nullptr)
    throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
}

const Registered all[] = {
    {"indirect", "through", "through() -> int", "CPU",
     [](Word* stack, Word, Word) { stack[0] = count_between(); }},
    {"indirect", "shared", "shared() -> int", "CPU",
     [](Word* stack, Word, Word) {
       torch_plain_count();
       stack[0] = ++shared_count();
     }},
    {"indirect", "open", "open() -> ()", "CPU", [](Word*, Word, Word) { open("libhosted_kernels.so"); }},
    {"indirect", "open_bad", "open_bad() -> ()", "CPU",
     [](Word*, Word, Word) { open("$ORIGIN/libhosted_bad_function.so"); }},
};

}  // namespace
