// What these tests have in place of GoogleTest, which needs a C++ library.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/micro_kernels.h"

namespace trivet::testing {

struct Test {
  const char* name;
  void (*body)();
};

// One for each file.
std::span<const Test> builtin_tests();
std::span<const Test> micro_kernel_tests();
std::span<const Test> rounding_tests();
std::span<const Test> worker_tests();

// Unless it holds, ends the program with the line and up to three numbers that name the case.
void expect(bool holds, std::array<int64_t, 3> numbers = {}, const char* file = __builtin_FILE(),
            int line = __builtin_LINE());

// SplitMix64
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  int32_t below(uint32_t bound) { return static_cast<int32_t>(((bits() >> 32) * bound) >> 32); }

  // Of any sign, and as often short as long.
  int64_t of_any_length() {
    const int shift = below(64);
    return static_cast<int64_t>(bits()) >> shift;
  }

 private:
  uint64_t state_;
};

enum class Placement { before_guard, after_guard, anywhere };

// Arrays of random bytes, each between two pages that fault.
class Memory {
 public:
  static constexpr int kMostArrays = 12;

  Memory();

  // Forgets the arrays. The same seed and requests then give the same bytes.
  void reset(uint64_t seed, Placement placement);

  template <class T>
  T* take(int64_t count) {
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T), alignof(T)));
  }

  // In the arrays, and in the vectors' worth of bytes around them.
  bool same_as(const Memory& other) const;

 private:
  std::byte* take_bytes(size_t bytes, size_t alignment);

  std::array<std::byte*, kMostArrays> rooms_ = {};
  std::array<std::span<uint64_t>, kMostArrays> filled_ = {};
  int count_ = 0;
  Random random_;
  Placement placement_ = Placement::anywhere;
};

// Runs a call with the plain micro-kernels and with HVX's.
class Comparison {
 public:
  Comparison();

  // Whether `call(micro, memory)` leaves the same bytes with both, wherever its arrays lie.
  template <class Call>
  bool agrees(const Call& call) {
    return agrees_at(Placement::before_guard, call) && agrees_at(Placement::after_guard, call) &&
           agrees_at(Placement::anywhere, call);
  }

  template <class Call>
  bool agrees_at(Placement placement, const Call& call) {
    ++seed_;
    expected_.reset(seed_, placement);
    actual_.reset(seed_, placement);
    call(plain_, expected_);
    call(tuned_, actual_);
    return actual_.same_as(expected_);
  }

 private:
  kernels::MicroKernels plain_;
  kernels::MicroKernels tuned_;
  Memory expected_;
  Memory actual_;
  uint64_t seed_ = 0;
};

}  // namespace trivet::testing
