#include "kernels/matmul.h"

namespace trivet::kernels {

Footprint MatMul::footprint() const {
  const Panels b = panels();
  const int64_t last_row = tiling.rows.total - 1;
  const int64_t results = batch.reach(output) + (last_row * output_stride) + b.columns;
  const bool packed = form == Right::packed;
  const Panels piece{layout, b.depth, tiling.columns.piece};
  return {
      .operands = {reads(batch.reach(left) + (last_row * left_stride) + b.depth),
                   reads(batch.reach(right) + (packed ? b.size() : b.depth * b.columns)),
                   writes(results), reads(b.columns), reads(results)},
      .scratch_floats = packed ? b.staging({tiling.rows.piece, tiling.depths.piece}) : piece.size(),
      .multiply_adds = times(batch.size(), tiling.rows.total, b.depth, b.columns),
      .arithmetic = b.arithmetic()};
}

Fault MatMul::run(const Task& task) const {
  const auto at = batch.offsets(task.index / tiling.tiles());
  const Span rows = tiling.rows_of(task.index % tiling.tiles());
  Span columns = tiling.columns_of(task.index % tiling.tiles());
  const int64_t first_result = at[output] + (rows.first * output_stride);
  Product product{.panels = panels(),
                  .b = task.data(right) + at[right],
                  .bias = task.data(bias),
                  .addend = {advanced(task.data(residual), first_result), output_stride},
                  .c = {task.data(output) + first_result, output_stride},
                  .activation = activation,
                  .staging = task.scratch};

  if (form != Right::packed) {
    // This task's columns become a packed matrix of their own.
    const bool transposed = form == Right::transposed;
    const Matrix b{{product.b, transposed ? tiling.depths.total : tiling.columns.total},
                   transposed};
    product.panels.columns = columns.size();
    pack(*task.micro, product.panels, b.from(0, columns.first), task.scratch);
    product.b = task.scratch;
    product.bias = advanced(product.bias, columns.first);
    product.addend = product.addend.from(0, columns.first);
    product.c = product.c.from(0, columns.first);
    columns = {0, columns.size()};
  }

  const ConstRows a{task.data(left) + at[left], left_stride};
  for (int64_t pass = 0; pass < tiling.passes(); ++pass) {
    const Span depths = tiling.depths[pass];
    multiply_part(*task.micro, product, a.from(rows.first, depths.first), rows.size(), columns,
                  depths);
  }
  return {};
}

}  // namespace trivet::kernels
