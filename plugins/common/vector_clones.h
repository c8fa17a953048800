#pragma once

/// Compiles a function once for each vector width, and lets the dynamic linker choose.
#ifdef __x86_64__
#define OPYARD_VECTOR_CLONES [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define OPYARD_VECTOR_CLONES
#endif
