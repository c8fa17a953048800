// A library with one sound operator, and the fault that a macro chooses. Also the libraries that such ones
// link.

#ifdef WITH_OPERATOR
#include "abi.h"

namespace {

void nothing(Word* /*stack*/, std::uint64_t /*arguments*/, std::uint64_t /*results*/) {}
const Registered sound("faulty", "sound", "sound() -> ()", "CPU", nothing);

#ifdef BAD_SCHEMA
const Registered unsound("faulty", "unsound", "unsound(Tensor x -> ()", "CPU", nothing);
#elif defined(BAD_VERSION)
const Registered unsound("faulty", "unsound", "unsound() -> ()", "CPU", nothing, torch_version(17));
#elif defined(BAD_INITIALISER)
const int unsound = []() -> int { throw "no licence was found"; }();
#endif

}  // namespace
#endif

#ifdef BAD_FUNCTION
extern "C" int torch_teleport();
extern "C" int aoti_torch_cpu_levitate();
extern "C" int use() { return torch_teleport() + aoti_torch_cpu_levitate(); }
#elif defined(CUDA_RUNTIME)
extern "C" int count_devices() { return 0; }
#elif defined(BAD_CUDA)
extern "C" int count_devices();
extern "C" int use() { return count_devices(); }
#elif defined(BAD_CLASSIC)
namespace c10 {
int fail(const char* message);
}
extern "C" int use() { return c10::fail(""); }
#endif
