// The packed right-hand side of a matrix product, and the blocked loop that multiplies by it.
// Matrix products, convolutions, attention and recurrent layers are all built on this.
#pragma once

#include "kernels/kernel.h"

namespace trivet::kernels {

// A stride for rows of scratch: an odd number of cache lines, so that neighbouring rows do not
// compete for the same cache sets.
constexpr int64_t spread(int64_t floats) {
  constexpr int64_t kLine = 16;
  return round_up(floats, kLine) | kLine;
}

// A matrix of `depth` by `columns`, packed.
struct Panels {
  PanelLayout layout;
  int64_t depth = 0;
  int64_t columns = 0;

  // How many packed rows hold so many depths.
  int64_t rows_for(int64_t depths) const { return layout.bf16 ? (depths + 1) / 2 : depths; }

  // In floats.
  int64_t size() const { return rows_for(depth) * layout.padded(columns); }

  // What a product needs for so much of its left side at once, in floats.
  int64_t staging(Extent left) const {
    return layout.bf16 ? left.rows * spread(rows_for(left.columns)) : 0;
  }

  DataType arithmetic() const { return layout.bf16 ? DataType::bf16 : DataType::f32; }

  // The padded width of the panel that starts at `column`.
  int64_t width(int64_t column) const {
    return lesser<int64_t>(layout.width, layout.padded(columns - column));
  }

  template <class T>
  RowsOf<T> panel(T* packed, int64_t column) const {
    return {packed + (column * rows_for(depth)), width(column)};
  }
};

// An unpacked matrix: `rows` holds its rows or, if it is transposed, its columns.
struct Matrix {
  ConstRows rows;
  bool transposed = false;

  Matrix from(int64_t row, int64_t column) const {
    return {transposed ? rows.from(column, row) : rows.from(row, column), transposed};
  }
};

// Fills `packed`, which has `panels.size()` floats.
void pack(const MicroKernels& micro, const Panels& panels, Matrix matrix, float* packed);

// c = activation(a @ b + bias + addend). The bias, the addend and c start at b's column 0.
struct Product {
  Panels panels;
  const float* b = nullptr;
  const float* bias = nullptr;
  ConstRows addend;  // it may be c
  Rows c;
  Activation activation;
  float* staging = nullptr;  // scratch, of Panels::staging
};

// Adds the part of the product that `depths` of b make, to `rows` rows and those columns, which
// start at a panel. `a` holds just those depths. The first part brings in the bias and the addend,
// and the last applies the activation. Parts start at even depths.
void multiply_part(const MicroKernels& micro, const Product& product, ConstRows a, int64_t rows,
                   Span columns, Span depths);

// The whole product.
inline void multiply(const MicroKernels& micro, const Product& product, ConstRows a, int64_t rows) {
  multiply_part(micro, product, a, rows, {0, product.panels.columns}, {0, product.panels.depth});
}

// How a product is cut up. A task takes a piece of the rows and of the columns, and goes through
// the depths piece by piece so that its part of a, and a panel of b, stay in cache.
struct Tiling {
  Split rows;
  Split columns;  // in whole panels
  Split depths;

  int64_t tiles() const { return rows.pieces() * columns.pieces(); }

  // Neighbouring tiles tend to one thread, so they share the larger of the two operands.
  Span rows_of(int64_t tile) const {
    return rows[by_columns() ? tile % rows.pieces() : tile / columns.pieces()];
  }
  Span columns_of(int64_t tile) const {
    return columns[by_columns() ? tile / rows.pieces() : tile % columns.pieces()];
  }

  // A product of no depth still has its bias to write.
  int64_t passes() const { return greater<int64_t>(depths.pieces(), 1); }

 private:
  bool by_columns() const { return columns.total > rows.total; }
};

}  // namespace trivet::kernels
