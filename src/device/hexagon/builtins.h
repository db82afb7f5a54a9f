// The functions that Clang's code for Hexagon calls by itself. A toolchain with a C library and
// compiler-rt has its own.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
void* memset(void* to, int byte, size_t bytes);
int memcmp(const void* a, const void* b, size_t bytes);
void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void* to, const void* from,
                                                           size_t bytes);

uint32_t __hexagon_udivsi3(uint32_t dividend, uint32_t divisor);
uint32_t __hexagon_umodsi3(uint32_t dividend, uint32_t divisor);
int32_t __hexagon_divsi3(int32_t dividend, int32_t divisor);
int32_t __hexagon_modsi3(int32_t dividend, int32_t divisor);
uint64_t __hexagon_udivdi3(uint64_t dividend, uint64_t divisor);
uint64_t __hexagon_umoddi3(uint64_t dividend, uint64_t divisor);
int64_t __hexagon_divdi3(int64_t dividend, int64_t divisor);
int64_t __hexagon_moddi3(int64_t dividend, int64_t divisor);

// Both round as IEEE 754 says.
double __hexagon_divdf3(double dividend, double divisor);
float __hexagon_sqrtf(float x);

[[noreturn]] void __cxa_pure_virtual();
}
// NOLINTEND(readability-identifier-naming)
