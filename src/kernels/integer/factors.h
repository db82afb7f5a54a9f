// The forms in which instruction sets multiply integers.
#pragma once

#include <cstdint>

namespace trivet::kernels {

// What one step multiplies, and adds to a 32-bit sum.
enum class Factors : uint8_t {
  pair,         // two 16-bit words by two signed bytes
  words,        // two 16-bit words by two
  quad,         // four unsigned bytes by four signed ones
  signed_quad,  // four signed bytes by four
  octet,        // eight unsigned bytes by eight signed ones
};

constexpr int64_t count_of(Factors factors) {
  return factors <= Factors::words ? 2 : (factors == Factors::octet ? 8 : 4);
}

// What one element of the data takes, and one of the weights.
constexpr int64_t bytes_of(Factors factors) {
  return factors <= Factors::words ? 2 : 1;
}

constexpr int64_t weight_bytes_of(Factors factors) {
  return factors == Factors::words ? 2 : 1;
}

// How many steps take so many elements. The divisors are constants, since tasks ask often.
constexpr int64_t steps_for(int64_t elements, Factors factors) {
  const int64_t count = count_of(factors);
  return (elements + count - 1) >> (count == 2 ? 1 : (count == 4 ? 2 : 3));
}

// Flipping this bit of an unsigned byte gives it as the factors read it, and takes as much from it.
constexpr uint8_t flip_of(Factors factors) {
  return factors == Factors::signed_quad ? 0x80 : 0;
}

// Without VNNI, x86 adds the first two products of a quad in 16 bits, and the last two. That is
// exact for any data only if each two weights add up to no more than this, either way.
inline constexpr int32_t kMostInAPair = 128;

// A further step of one vector of columns, with weights that were taken out of such pairs.
struct Spill {
  int32_t run = 0;
  int32_t offset = 0;  // of the data within that run
};

struct Spills {
  const int32_t* starts = nullptr;  // of each vector's spills, and then their end; absent if none
  const Spill* places = nullptr;
  const int8_t* weights = nullptr;  // [spills, lanes, 4]
  int64_t lanes = 1;
};

}  // namespace trivet::kernels
