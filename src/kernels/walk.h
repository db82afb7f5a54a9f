// Nested loops over several strided operands at once: the frame of every broadcast and copy.
#pragma once

#include "kernels/kernel.h"

namespace trivet::kernels {

// Counted after neighbouring axes have been merged.
inline constexpr size_t kMaxAxes = 8;

template <size_t kOperands, size_t kAxes = kMaxAxes>
struct Walk {
  using Offsets = std::array<int64_t, kOperands>;

  struct Loop {
    int64_t count = 1;
    Offsets strides = {};  // in elements
  };

  int32_t depth = 0;
  std::array<Loop, kAxes> loops = {};  // the innermost first; those past `depth` run once

  const Loop& columns() const { return loops[0]; }
  const Loop& rows() const { return loops[1]; }

  int64_t size() const {
    int64_t product = 1;
    for (const Loop& loop : loops) {
      product *= loop.count;
    }
    return product;
  }

  // How far an operand's offsets go above zero, and below it.
  int64_t reach(size_t operand, int64_t direction = 1) const {
    int64_t distance = 0;
    for (const Loop& loop : loops) {
      distance += (loop.count - 1) * greater<int64_t>(loop.strides[operand] * direction, 0);
    }
    return distance;
  }

  Offsets offsets(int64_t position) const {
    Offsets result = {};
    for (int32_t level = 0; level < depth && position > 0; ++level) {
      const Loop& loop = loops[level];
      for (size_t operand = 0; operand < kOperands; ++operand) {
        result[operand] += position % loop.count * loop.strides[operand];
      }
      position /= loop.count;
    }
    return result;
  }

  // Covers a span of positions with as few rectangles of the two inner loops as it can, calling
  // `visit(offsets, extent)` for each.
  template <class Visit>
  void for_each_block(Span span, const Visit& visit) const {
    const int64_t width = columns().count;
    while (span.size() > 0) {
      const int64_t column = span.first % width;
      Extent extent{.rows = 1, .columns = lesser(width - column, span.size())};
      if (extent.columns == width) {
        const int64_t row = span.first / width % rows().count;
        extent.rows = lesser(rows().count - row, span.size() / width);
      }
      visit(offsets(span.first), extent);
      span.first += extent.rows * extent.columns;
    }
  }

  // Calls `visit(offsets)` for each position in the span.
  template <class Visit>
  void for_each(Span span, const Visit& visit) const {
    const Offsets across = columns().strides;  // copies, which `visit` cannot be thought to write
    const Offsets down = rows().strides;
    for_each_block(span, [&](Offsets start, Extent extent) {
      for (int64_t row = 0; row < extent.rows; ++row, step(start, down)) {
        Offsets at = start;
        for (int64_t column = 0; column < extent.columns; ++column, step(at, across)) {
          visit(at);
        }
      }
    });
  }

 private:
  static void step(Offsets& offsets, const Offsets& strides) {
#pragma GCC unroll 8
    for (size_t operand = 0; operand < kOperands; ++operand) {
      offsets[operand] += strides[operand];
    }
  }
};

// Calls `visit` with a zero of the unsigned type of that size, for kernels that only move bits.
template <class Visit>
void with_word(int64_t element_size, const Visit& visit) {
  switch (element_size) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

}  // namespace trivet::kernels
