// How micro-kernels are handed rectangles of elements.
#pragma once

#include <cstdint>

namespace trivet::kernels {

// Rows of contiguous elements, `stride` elements apart.
template <class T>
struct RowsOf {
  T* data = nullptr;
  int64_t stride = 0;

  T* operator[](int64_t row) const { return data + (row * stride); }

  // The rows from that corner on. Absent rows stay absent.
  RowsOf from(int64_t row, int64_t column = 0) const {
    return {data == nullptr ? nullptr : (*this)[row] + column, stride};
  }

  operator RowsOf<const T>() const { return {data, stride}; }  // NOLINT(google-explicit-*)
};

using Rows = RowsOf<float>;
using ConstRows = RowsOf<const float>;

struct Extent {
  int64_t rows = 0;
  int64_t columns = 0;
};

// A window that is taken so many times, each `step` elements further on, for neighbouring outputs.
struct Repeats {
  int64_t count = 1;
  int64_t step = 0;
};

// Rows that may instead hold one element each, which stands for the whole row.
template <class T>
struct BroadcastOf {
  RowsOf<const T> rows;
  bool repeated = false;
};

using Broadcast = BroadcastOf<float>;

// The right-hand side of a product is packed as panels of `width` columns, each row-major. The
// last is narrower: as few whole vectors as hold its columns, filled up with zeros.
struct PanelLayout {
  int32_t lanes = 1;
  int32_t width = 1;
  bool bf16 = false;  // each lane holds two neighbouring depths, the first in its lower half

  // In whole vectors. Their size is a power of two.
  constexpr int64_t padded(int64_t columns) const {
    return (columns + lanes - 1) & -int64_t{lanes};
  }
};

}  // namespace trivet::kernels
