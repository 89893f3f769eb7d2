// What the scanners for C++ and Swift use, and tree-sitter's C library for wasm lacks.
#include <stddef.h>
#define static_assert _Static_assert
#define exit(status) __builtin_trap()
