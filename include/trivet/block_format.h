// How a matrix of weights is kept small: as codes of a few bits, with scales for each block of
// them. Every processor reads the one layout, so it is never packed again. Freestanding.
//
// A matrix is strips of 16 columns, and a strip is blocks of `depth` weights of each. The last
// strip and the last block are filled up. A block holds, in this order:
//   a scale for each column, and then an offset for each, if there are any;
//   for each group, a signed multiplier of each column's scale, and then one of its offset;
//   for each run of 32 weights, the low plane of their codes, and then the high one.
// A plane of p bits is p lines of 64 bytes. Weight k of column c is in its line k / 4 * p / 8, in
// byte 4 * c + k % 4, from bit k / 4 * p % 8 up. Floats are blocks of depth 1, with nothing else.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)
namespace trivet {

enum class Codes : uint8_t {
  bits2,
  bits3,  // planes of 2 bits and 1
  bits4,
  bits5,  // 4 and 1
  bits6,  // 4 and 2
  bits8,
  levels4,  // 4 bits, which choose one of kCodeLevels as the code
  f16,
  bf16,
  f32,
};

// Closer together near 128, where most weights are.
inline constexpr uint8_t kCodeLevels[16] = {1,   24,  45,  63,  79,  93,  106, 118,
                                            129, 141, 153, 166, 181, 197, 217, 241};

enum class Multipliers : uint8_t {
  none,
  bytes,
  nibbles,  // one byte, with the offset's in its high half; neither is signed
};

// A weight is scale * code + offset or, without offsets, scale * (code - middle).
struct BlockFormat {
  static constexpr int kStrip = 16;
  static constexpr int kRun = 32;
  static constexpr int kLine = 64;
  static constexpr int kMostDepth = 256;

  Codes codes = Codes::bits8;
  int32_t depth = kRun;  // in whole runs
  bool offsets = false;
  bool float_scales = false;  // scales and offsets are float32, not float16
  Multipliers multipliers = Multipliers::none;

  bool operator==(const BlockFormat&) const = default;

  constexpr bool holds_floats() const { return codes >= Codes::f16; }

  constexpr bool is_valid() const {
    if (holds_floats()) {
      return codes <= Codes::f32 && *this == BlockFormat{codes, 1};
    }
    return depth > 0 && depth <= kMostDepth && depth % kRun == 0 &&
           (multipliers < Multipliers::nibbles || (multipliers == Multipliers::nibbles && offsets));
  }

  // That a weight takes.
  constexpr int bits() const {
    constexpr int kBits[] = {2, 3, 4, 5, 6, 8, 4, 16, 16, 32};
    return kBits[static_cast<int>(codes)];
  }
  constexpr int low_bits() const { return bits() < 4 ? 2 : bits() < 8 ? 4 : 8; }
  constexpr int high_bits() const { return bits() - low_bits(); }

  // That a code has, once it is looked up.
  constexpr int code_bits() const { return codes == Codes::levels4 ? 8 : bits(); }
  constexpr int middle() const { return offsets ? 0 : 1 << (code_bits() - 1); }

  // How many weights share their multipliers.
  constexpr int group() const { return bits() < 4 || bits() == 6 ? kRun / 2 : kRun; }
  constexpr int runs() const { return depth / kRun; }

  // The sizes of a block's parts, and where they start.
  constexpr int scale_bytes() const { return kStrip * (float_scales ? 4 : 2); }
  constexpr int group_bytes() const {
    return multipliers == Multipliers::none
               ? 0
               : kStrip * (multipliers == Multipliers::bytes && offsets ? 2 : 1);
  }
  constexpr int run_bytes() const { return bits() * kLine; }
  constexpr int groups_start() const { return scale_bytes() * (offsets ? 2 : 1); }
  constexpr int runs_start() const { return groups_start() + (depth / group() * group_bytes()); }
  constexpr int block_bytes() const {
    return holds_floats() ? kStrip * bits() / 8 : runs_start() + (runs() * run_bytes());
  }

  // Of a whole matrix.
  static constexpr int64_t strips(int64_t columns) { return (columns + kStrip - 1) / kStrip; }
  constexpr int64_t blocks(int64_t weights) const { return (weights + depth - 1) / depth; }
  constexpr int64_t strip_bytes(int64_t weights) const { return blocks(weights) * block_bytes(); }
};

}  // namespace trivet
#pragma GCC visibility pop
