// Reading single weights of a matrix in a BlockFormat, and rounding the rows that it multiplies.
#pragma once

#include <array>
#include <cstddef>

#include "base/half.h"
#include "base/integer.h"
#include "trivet/block_format.h"

namespace trivet::kernels {

inline constexpr int kStrip = BlockFormat::kStrip;
inline constexpr int kRun = BlockFormat::kRun;

// A step is four neighbouring codes: the bytes of a lane.
inline constexpr int kRunSteps = kRun / 4;

// Where a step's bits lie in a plane, and which bits of each byte they fill once shifted down.
struct PlanePlace {
  int offset;
  int shift;
  uint32_t mask;

  constexpr PlanePlace(int bits, int step)
      : offset(step * bits / 8 * BlockFormat::kLine),
        shift(step * bits % 8),
        mask(((1U << bits) - 1) * 0x01010101) {}
};

template <class T>
T read_as(const void* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

// One column of one block.
class BlockColumn {
 public:
  BlockColumn(const BlockFormat& format, const uint8_t* block, int column)
      : format_(format), block_(block), column_(column) {}

  float scale(int group) const;
  float offset(int group) const;  // of a format that has them
  std::array<uint8_t, kRun> codes(int run) const;

  // The first `count` of its weights, `stride` apart.
  void widen(float* weights, int count, int64_t stride = 1) const;

 private:
  float float_at(int start, Codes type) const;
  uint8_t multiplier(int group, int place) const;

  const BlockFormat& format_;
  const uint8_t* block_;
  int column_;
};

// All of one column of a matrix of that depth.
void widen_column(const BlockFormat& format, const uint8_t* matrix, int64_t depth, int64_t column,
                  float* weights);

// A run of a row, as scale * codes, with what each of its groups needs of the sum of its codes.
struct RoundedRun {
  std::array<int8_t, kRun> codes;
  float scale;
  std::array<int32_t, 2> starts;  // where a sum of products starts, to take off the middle
  std::array<float, 2> sums;      // scaled, for the offsets

  // Such a run counts as zeros: one over its scale would overflow.
  static constexpr float kNegligible = 0x1p-118F;

  // What a run is multiplied by, given its largest magnitude.
  static constexpr float factor_for(float largest) {
    return largest > kNegligible && largest <= 0x1.fffffep127F ? 127 / largest : 0;
  }

  void note_sum(int group, int32_t sum, int32_t middle) {
    starts[group] = -middle * sum;
    sums[group] = scale * static_cast<float>(sum);
  }
};

// Of `count` elements, and then zeros. One that is not finite makes the scale so.
RoundedRun round_run(const BlockFormat& format, const float* x, int count);

// Whether the same RoundedRuns serve both.
constexpr bool rounds_alike(const BlockFormat& a, const BlockFormat& b) {
  return a.depth == b.depth && a.code_bits() == b.code_bits() && a.offsets == b.offsets;
}

}  // namespace trivet::kernels
