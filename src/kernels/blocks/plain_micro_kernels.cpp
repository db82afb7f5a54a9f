// BlockMicroKernels as scalar loops.
#include "kernels/blocks/micro_kernels.h"

namespace trivet::kernels {
namespace {

// Calls `visit(column, block, its weights)`, with each column's blocks in order.
template <class Visit>
void for_each_block(const BlockPanel& panel, const Visit& visit) {
  const int block_bytes = panel.format.block_bytes();
  for (int64_t column = 0; column < panel.count * kStrip; ++column) {
    for (int64_t block = 0; block < panel.blocks; ++block) {
      const uint8_t* bytes = panel.strips[column / kStrip] + (block * block_bytes);
      visit(column, block, BlockColumn(panel.format, bytes, static_cast<int>(column % kStrip)));
    }
  }
}

void round(const BlockFormat& format, const float* x, int64_t count, RoundedRun* y, int64_t runs) {
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t first = lesser(run * kRun, count);
    y[run] = round_run(format, x + first, static_cast<int>(lesser<int64_t>(kRun, count - first)));
  }
}

void multiply(const BlockProduct& product) {
  const BlockFormat& format = product.panel.format;
  const int size = format.group();
  for_each_block(product.panel, [&](int64_t column, int64_t block, const BlockColumn& weights) {
    for (int first = 0; first < format.depth; first += size) {
      const std::array<uint8_t, kRun> codes = weights.codes(first / kRun);
      const float scale = weights.scale(first / size);
      const int within = first % kRun;
      for (int64_t row = 0; row < product.row_count; ++row) {
        const RoundedRun& run = product.rows[row][(block * format.runs()) + (first / kRun)];
        int32_t products = 0;
        for (int k = within; k < within + size; ++k) {
          products += codes[k] * run.codes[k];
        }
        float& sum = product.sums[row][column];
        sum = add_group(sum, products, scale, run, within / size);
        if (format.offsets) {
          sum = fused(weights.offset(first / size), run.sums[within / size], sum);
        }
      }
    }
  });
}

void widen(const BlockPanel& panel, Rows y) {
  const int depth = panel.format.depth;
  for_each_block(panel, [&](int64_t column, int64_t block, const BlockColumn& weights) {
    weights.widen(y[block * depth] + column, depth, y.stride);
  });
}

void multiply_floats(const BlockPanel& panel, const float* x, int64_t pass, float* sums) {
  float part = 0;
  for_each_block(panel, [&](int64_t column, int64_t k, const BlockColumn& weights) {
    float weight = 0;
    weights.widen(&weight, 1);
    part += x[k] * weight;
    if ((k + 1) % pass == 0 || k + 1 == panel.blocks) {
      sums[column] += part;
      part = 0;
    }
  });
}

void from_halves(RowsOf<const uint16_t> x, Rows y, Extent extent, const uint16_t* /*next*/) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t i = 0; i < extent.columns; ++i) {
      y[row][i] = f16_to_float(x[row][i]);
    }
  }
}

void to_halves(const float* x, uint16_t* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    y[i] = float_to_f16(x[i]);
  }
}

void rotate(const Rotation& rotation) {
  const auto& [x, cosines, sines, y, rows, pairs, neighbours] = rotation;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < pairs; ++i) {
      const int64_t low = neighbours ? 2 * i : i;
      const int64_t high = low + (neighbours ? 1 : pairs);
      const float first = x[row][low];
      const float second = x[row][high];
      y[row][low] = (first * cosines[i]) - (second * sines[i]);
      y[row][high] = (first * sines[i]) + (second * cosines[i]);
    }
  }
}

}  // namespace

BlockMicroKernels plain_block_micro_kernels() {
  return {round, multiply, widen, multiply_floats, from_halves, to_halves, rotate};
}

}  // namespace trivet::kernels
