// Counts what a program that links allocations.cpp takes from the heap, on any thread.
#pragma once

#include <atomic>
#include <cstdint>

namespace trivet::test {

inline std::atomic<int64_t> allocations = 0;
inline std::atomic<int64_t> releases = 0;

}  // namespace trivet::test
