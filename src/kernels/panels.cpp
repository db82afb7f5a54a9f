#include "kernels/panels.h"

namespace trivet::kernels {
namespace {

// The columns are paired a few depths at a time, and the pairs then move like floats.
void pair_and_transpose(const MicroKernels& micro, ConstRows columns, Rows panel, Extent extent) {
  constexpr int64_t kSide = 32;
  std::array<float, kSide * kSide> pairs;
  for (int64_t column = 0; column < extent.columns; column += kSide) {
    for (int64_t depth = 0; depth < extent.rows; depth += 2 * kSide) {
      const Extent part{lesser(kSide, extent.columns - column),
                        lesser(2 * kSide, extent.rows - depth)};
      micro.pair_columns(columns.from(column, depth), {pairs.data(), kSide}, part);
      micro.transpose({pairs.data(), kSide}, panel.from(depth / 2, column),
                      {(part.columns + 1) / 2, part.rows});
    }
  }
}

}  // namespace

void pack(const MicroKernels& micro, const Panels& panels, Matrix matrix, float* packed) {
  for (int64_t column = 0; column < panels.columns; column += panels.layout.width) {
    const Rows panel = panels.panel(packed, column);
    const ConstRows source = matrix.from(0, column).rows;
    const Extent extent{panels.depth, lesser(panel.stride, panels.columns - column)};
    if (extent.columns < panel.stride) {
      fill_zeros(micro, panel.from(0, extent.columns),
                 {panels.rows_for(panels.depth), panel.stride - extent.columns});
    }
    if (panels.layout.bf16 && matrix.transposed) {
      pair_and_transpose(micro, source, panel, extent);
    } else if (panels.layout.bf16) {
      micro.pair_rows(source, panel, extent);
    } else if (matrix.transposed) {
      micro.transpose(source, panel, extent);
    } else {
      micro.copy({source}, panel, extent);
    }
  }
}

void multiply_part(const MicroKernels& micro, const Product& product, ConstRows a, int64_t rows,
                   Span columns, Span depths) {
  const Panels& panels = product.panels;
  const bool first = depths.first == 0;
  const bool last = depths.last == panels.depth;
  const Epilogue epilogue(last ? product.activation : Activation{});
  const int64_t steps = panels.rows_for(depths.size());
  if (panels.layout.bf16) {
    const Rows pairs{product.staging, spread(steps)};
    micro.pair_columns(a, pairs, {rows, depths.size()});
    a = pairs;
  }
  for (int64_t column = columns.first; column < columns.last; column += panels.layout.width) {
    PanelProduct call{.bf16 = panels.layout.bf16,
                      .extent = {rows, lesser<int64_t>(panels.layout.width, columns.last - column)},
                      .depth = steps,
                      .a = a,
                      .b = panels.panel(product.b, column).from(panels.rows_for(depths.first)),
                      .bias = first ? advanced(product.bias, column) : nullptr,
                      .addend = (first ? product.addend : ConstRows(product.c)).from(0, column),
                      .c = product.c.from(0, column),
                      .clamp = epilogue.clamp};

    // Next comes the neighbouring panel, or else the first one's next depths, or else (likely, in
    // this thread's next task) the top of the panel after these columns.
    int64_t next_column = column + panels.layout.width;
    int64_t next_depth = depths.first;
    if (next_column >= columns.last) {
      next_column = last ? next_column : columns.first;
      next_depth = last ? 0 : depths.last;
    }
    if (next_column < panels.columns) {
      const ConstRows next = panels.panel(product.b, next_column).from(panels.rows_for(next_depth));
      call.next = next.data;
      call.next_count = lesser(steps, panels.rows_for(panels.depth - next_depth)) * next.stride;
    }

    micro.multiply_panel(call);
    activate_rows(micro, epilogue.rest, call.c, call.extent);
  }
}

}  // namespace trivet::kernels
