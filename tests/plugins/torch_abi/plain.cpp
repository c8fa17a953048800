// A library that has nothing to do with PyTorch, but for the name of a function.

#include "abi.h"

extern "C" Word torch_plain_count() { return ++shared_count(); }
