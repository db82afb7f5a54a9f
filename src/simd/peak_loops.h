// Loops that do one thing as fast as the processor can, for kernels to be measured against.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simd/target.h"

namespace trivet::simd {

struct PeakLoops {
  // These stay in registers, and return how many multiply-adds they did.
  int64_t (*multiply_floats)(int64_t rounds);
  int64_t (*multiply_bf16)(int64_t rounds);  // null where the processor has none
  int64_t (*multiply_integers)(int64_t rounds);
  // Both the address and the size are multiples of kReadBytes.
  void (*read)(const std::byte* data, int64_t bytes);

  static constexpr int64_t kReadBytes = 64;
};

// For a set that this processor runs.
PeakLoops peak_loops(InstructionSet instruction_set);

}  // namespace trivet::simd
