// Writing a matrix in a BlockFormat, from whatever layout a model's file has.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "kernels/blocks/block.h"
#include "trivet/constant.h"
#include "trivet/operators/language.h"

namespace trivet {

// One block of one column.
struct ColumnBlock {
  static constexpr int kMostGroups = BlockFormat::kMostDepth / 16;

  // The bits of floats of the format's type. Where the codes are floats, `scale` is the one weight.
  uint32_t scale;
  uint32_t offset;
  std::array<int8_t, kMostGroups> scale_multipliers;
  std::array<int8_t, kMostGroups> offset_multipliers;
  std::array<uint8_t, BlockFormat::kMostDepth> codes;
};

// The bits of a run's codes from `from` up, as one column of a plane.
[[gnu::always_inline]] inline void write_plane(const uint8_t* codes, int from, int bits,
                                               uint8_t* plane) {
#pragma GCC unroll 8
  for (int line = 0; line < bits; ++line) {
    uint32_t lane = 0;
#pragma GCC unroll 8
    for (int step = line * 8 / bits; step < (line + 1) * 8 / bits; ++step) {
      const kernels::PlanePlace place(bits, step);
      lane |= ((kernels::read_as<uint32_t>(codes + (4 * step)) >> from) & place.mask)
              << place.shift;
    }
    std::memcpy(plane + (line * BlockFormat::kLine), &lane, sizeof(lane));
  }
}

// It is inlined so that a constant format leaves a few instructions for each four weights.
[[gnu::always_inline]] inline void write_column(const BlockFormat& format, const ColumnBlock& from,
                                                int column, uint8_t* block) {
  constexpr int kStrip = BlockFormat::kStrip;
  const int size = format.holds_floats() ? format.bits() / 8 : format.scale_bytes() / kStrip;
  std::memcpy(block + (column * size), &from.scale, size);
  if (format.holds_floats()) {
    return;
  }
  if (format.offsets) {
    std::memcpy(block + ((kStrip + column) * size), &from.offset, size);
  }
  uint8_t* own = block + format.groups_start() + column;
  for (int group = 0; group < format.depth / format.group(); ++group, own += format.group_bytes()) {
    if (format.multipliers == Multipliers::nibbles) {
      *own = from.scale_multipliers[group] | (from.offset_multipliers[group] << 4);
    } else if (format.multipliers == Multipliers::bytes) {
      *own = from.scale_multipliers[group];
      if (format.offsets) {
        own[kStrip] = from.offset_multipliers[group];
      }
    }
  }
  own = block + format.runs_start() + (4 * column);
  for (int first = 0; first < format.depth; first += BlockFormat::kRun, own += format.run_bytes()) {
    const int low = format.low_bits();
    write_plane(&from.codes[first], 0, low, own);
    write_plane(&from.codes[first], low, format.high_bits(), own + (low * BlockFormat::kLine));
  }
}

// The operand for such a matrix, made when it is needed. `open()` then gives a `write(first, count,
// strip)`, which fills one strip from so many columns; any others are zeros.
template <class Open>
Constant block_constant(const op::BlockMatrix& matrix, const Open& open) {
  const int64_t strip_bytes = matrix.format.strip_bytes(matrix.depth);
  const int64_t columns = matrix.columns;
  const auto fill = [=](Tensor& tensor) {
    const auto write = open();
    uint8_t* strip = tensor.values<uint8_t>().data();
    for (int64_t first = 0; first < columns; first += BlockFormat::kStrip, strip += strip_bytes) {
      const auto count = static_cast<int>(std::min<int64_t>(BlockFormat::kStrip, columns - first));
      std::fill_n(strip, count < BlockFormat::kStrip ? strip_bytes : 0, 0);
      write(first, count, strip);
    }
  };
  return {DataType::u8, {BlockFormat::strips(columns), strip_bytes}, fill};
}

}  // namespace trivet
