#include <bit>

#include "base/convert.h"
#include "kernels/integer/micro_kernels.h"
#include "kernels/plain_loops.h"
#include "kernels/winograd_matrices.h"

namespace trivet::kernels {
namespace {

// Of unsigned sums, so that they wrap around.
uint32_t wrapping_product(int32_t a, int32_t b) {
  return static_cast<uint32_t>(a) * static_cast<uint32_t>(b);
}

uint8_t byte_of(uint32_t sum, float multiplier, Levels levels) {
  return static_cast<uint8_t>(requantize(static_cast<int32_t>(sum), multiplier, levels));
}

void deliver_one(uint32_t sum, const Destination& to, int64_t row, int64_t column) {
  if (to.multipliers != nullptr) {
    *to.at(row, column) = std::byte{byte_of(sum, to.multipliers[column], to.levels)};
  } else {
    __builtin_memcpy(to.at(row, column), &sum, sizeof(sum));
  }
}

void stage(Factors factors, ConstByteRows x, uint8_t flip, ByteRows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t c = 0; c < extent.columns; ++c) {
      if (bytes_of(factors) == 1) {
        y[row][c] = x[row][c] ^ flip;
      } else {
        y[row][2 * c] = x[row][c] ^ flip;
        y[row][(2 * c) + 1] = 0;
      }
    }
  }
}

void sum_patches(const Patches& patches, int64_t rows, int32_t* sums) {
  for (int64_t row = 0; row < rows; ++row) {
    uint32_t sum = 0;
    for (int64_t run = 0; run < patches.run_count; ++run) {
      for (int64_t i = 0; i < patches.run_bytes; ++i) {
        sum += patches.data[patches.rows[row] + patches.runs[run] + i] ^ patches.flip;
      }
    }
    sums[row] = static_cast<int32_t>(sum);
  }
}

template <Factors kFactors, class Data, class Weight>
struct Step {
  static constexpr int64_t kDataBytes = count_of(kFactors) * sizeof(Data);
  static constexpr int64_t kWeightBytes = count_of(kFactors) * sizeof(Weight);

  static uint32_t dot(const void* data, const void* weights) {
    std::array<Data, count_of(kFactors)> x;
    std::array<Weight, count_of(kFactors)> w;
    __builtin_memcpy(x.data(), data, sizeof(x));
    __builtin_memcpy(w.data(), weights, sizeof(w));
    uint32_t sum = 0;
    for (size_t k = 0; k < x.size(); ++k) {
      sum += x[k] * w[k];
    }
    return sum;
  }
};

template <class Visit>
void with_step(Factors factors, const Visit& visit) {
  switch (factors) {
    case Factors::pair:
      return visit(Step<Factors::pair, int16_t, int8_t>());
    case Factors::words:
      return visit(Step<Factors::words, int16_t, int16_t>());
    case Factors::quad:
      return visit(Step<Factors::quad, uint8_t, int8_t>());
    case Factors::signed_quad:
      return visit(Step<Factors::signed_quad, int8_t, int8_t>());
    default:
      return visit(Step<Factors::octet, uint8_t, int8_t>());
  }
}

template <class Step>
uint32_t sum_products(const IntegerProduct& product, int64_t row, int64_t column) {
  const Patches& a = product.a;
  const uint8_t* patch = a.data + a.rows[row];
  const PanelLayout layout = product.layout;
  const int64_t panel = column - (column % layout.width);
  const int64_t width =
      lesser<int64_t>(layout.padded(product.extent.columns) - panel, layout.width);
  const int8_t* b =
      product.b + (panel * product.column_bytes()) + ((column - panel) * Step::kWeightBytes);
  uint32_t sum = 0;
  for (int64_t run = 0; run < a.run_count; ++run) {
    for (int64_t i = 0; i < a.run_bytes; i += Step::kDataBytes) {
      sum += Step::dot(patch + a.runs[run] + i, b);
      b += width * Step::kWeightBytes;
    }
  }
  if (const auto& [starts, places, weights, lanes] = product.spills; starts != nullptr) {
    for (int64_t i = starts[column / lanes]; i < starts[(column / lanes) + 1]; ++i) {
      sum += Step::dot(patch + a.runs[places[i].run] + places[i].offset,
                       weights + (((i * lanes) + (column % lanes)) * Step::kWeightBytes));
    }
  }
  return sum;
}

void multiply_panels(const IntegerProduct& product) {
  with_step(product.factors, [&]<class Step>(Step) {
    for_each_element(product.extent, [&](int64_t row, int64_t c) {
      uint32_t sum = sum_products<Step>(product, row, c);
      sum += product.offsets != nullptr ? product.offsets[c] : 0;
      for (const auto& [rows, columns] : product.corrections) {
        sum += rows != nullptr ? wrapping_product(rows[row], columns ? columns[c] : 1) : 0;
      }
      deliver_one(sum, product.c, row, c);
    });
  });
}

void deliver(RowsOf<const int32_t> sums, Extent extent, const Destination& destination) {
  for_each_element(extent,
                   [&](int64_t row, int64_t c) { deliver_one(sums[row][c], destination, row, c); });
}

using Matrices = IntegerWinogradMatrices;

// An element of matrix * square * the matrix's transpose.
template <class Square>
uint32_t transformed(const Matrices::Matrix& matrix, const Square& square, int64_t row,
                     int64_t column) {
  uint32_t sum = 0;
  for_each_element({6, 6}, [&](int64_t y, int64_t x) {
    sum += wrapping_product(matrix[row][y] * matrix[column][x], square((y * 6) + x));
  });
  return sum;
}

void winograd_input(const IntegerWinogradInput& job) {
  for_each_element({36, job.channels}, [&](int64_t place, int64_t c) {
    const auto pixel = [&](int64_t i) { return job.pixels[i][c] ^ job.flip; };
    job.places[place][c] =
        static_cast<int16_t>(transformed(Matrices::kInput, pixel, place / 6, place % 6));
  });
}

void winograd_output(const IntegerWinogradOutput& job) {
  for_each_element({16, job.channels}, [&](int64_t pixel, int64_t c) {
    const auto place = [&](int64_t i) { return job.places[i][c]; };
    const uint32_t scaled = transformed(Matrices::kOutput, place, pixel / 4, pixel % 4);
    const int32_t sum = static_cast<int32_t>(scaled * Matrices::kInverseOfNine) >> Matrices::kShift;
    job.lines[pixel / 4][(pixel % 4 * job.pixel_stride) + c] =
        static_cast<int32_t>(static_cast<uint32_t>(sum) + job.offsets[c]);
  });
}

void interleave(const Interleaving& job) {
  uint32_t* next = job.lanes;
  for (int64_t line = 0; line < job.lines.count; ++line) {
    for (int64_t c = -job.before; c < job.columns + job.after; ++c) {
      std::array<uint8_t, 4> lane = job.fill;
      for (size_t row = 0; row < lane.size() && c >= 0 && c < job.columns; ++row) {
        if (job.rows[row] != nullptr) {
          lane[row] = job.rows[row][(line * job.lines.step) + c] ^ job.flip;
        }
      }
      *next++ = std::bit_cast<uint32_t>(lane);
    }
  }
}

void depthwise_row(const IntegerDepthwiseRow& row) {
  with_step(row.factors, [&]<class Step>(Step) {
    for (int64_t line = 0; line < row.lines.count; ++line) {
      const RowsOf<const uint32_t> input = row.input.from(0, line * row.lines.step);
      for_each_element(row.extent, [&](int64_t pixel, int64_t c) {
        uint32_t sum = row.offsets[c];
        for (int64_t tap = 0; tap < row.tap_count; ++tap) {
          sum += Step::dot(input[pixel] + row.taps[tap] + c, row.weights[tap] + c);
        }
        deliver_one(sum, row.output, (line * row.extent.rows) + pixel, c);
      });
    }
  });
}

void depthwise_lines(const ByteDepthwiseLines& lines) {
  for_each_sum(
      lines.window,
      [&](int64_t at) {
        return static_cast<float>((lines.input[at] ^ lines.flip) - int64_t{lines.zero_point});
      },
      [&](int64_t pixel, int64_t c, float sum) {
        const uint32_t offset = lines.offsets != nullptr ? lines.offsets[c] : 0;
        deliver_one(offset + convert<int32_t>(sum), lines.output, pixel, c);
      });
}

void blend(Weighted a, Weighted b, int32_t* y, int64_t count) {
  const auto term = [](Weighted x, int64_t i) {
    return x.values != nullptr ? wrapping_product(x.values[i], x.weight) : 0;
  };
  for (int64_t i = 0; i < count; ++i) {
    y[i] = static_cast<int32_t>(term(a, i) + term(b, i));
  }
}

void requantize_sums(const int32_t* sums, int32_t offset, float multiplier, Levels levels,
                     uint8_t* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    y[i] = byte_of(static_cast<uint32_t>(sums[i]) + offset, multiplier, levels);
  }
}

void scale_sums(const int32_t* sums, float scale, const float* scales, const float* bias, float* y,
                int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    int32_t sum = 0;
    __builtin_memcpy(&sum, sums + i, sizeof(sum));  // y may be the same memory
    y[i] = (static_cast<float>(sum) * (scale * scales[i])) + (bias != nullptr ? bias[i] : 0);
  }
}

Extremes extremes(const float* x, int64_t count) {
  Extremes found;
  for (int64_t i = 0; i < count; ++i) {
    found = {x[i] < found.low ? x[i] : found.low, x[i] > found.high ? x[i] : found.high};
  }
  return found;
}

void quantize(const float* x, float scale, Levels levels, uint8_t* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    y[i] = static_cast<uint8_t>(nearest_level(x[i] / scale, levels));
  }
}

void dequantize(const uint8_t* x, uint8_t flip, int32_t zero_point, float scale, float* y,
                int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    y[i] = static_cast<float>((x[i] ^ flip) - zero_point) * scale;
  }
}

void combine(const ByteCombination& job, ByteRows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t c = 0; c < extent.columns; ++c) {
      const auto term = [&](const ByteTerm& x) {
        return x.weight * ((x.bytes.rows[row][x.bytes.repeated ? 0 : c] ^ x.flip) - x.zero_point);
      };
      const int32_t sum = job.product ? term(job.a) * term(job.b) : term(job.a) + term(job.b);
      y[row][c] = byte_of(sum, job.multiplier, job.levels);
    }
  }
}

void look_up(const uint8_t* x, uint8_t flip, const uint8_t* table, uint8_t* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    y[i] = table[x[i] ^ flip];
  }
}

void pool(const BytePooling& job) {
  for_each_element({job.windows.count, job.channels}, [&](int64_t window, int64_t c) {
    const ConstByteRows input = job.input.from(0, (window * job.windows.step) + c);
    uint32_t total = 0;
    for_each_element(job.grid, [&](int64_t row, int64_t column) {
      const uint32_t x = input[row][column * job.pixel_stride] ^ job.flip;
      total = job.maximum ? greater(total, x) : total + x;
    });
    job.output[(window * job.channels) + c] =
        job.maximum ? total ^ job.flip : byte_of(total + job.offset, job.multiplier, job.levels);
  });
}

}  // namespace

IntegerMicroKernels plain_integer_micro_kernels() {
  return {
      .stage = stage,
      .sum_patches = sum_patches,
      .multiply_panels = multiply_panels,
      .deliver = deliver,
      .winograd_input = winograd_input,
      .winograd_output = winograd_output,
      .interleave = interleave,
      .depthwise_row = depthwise_row,
      .depthwise_lines = depthwise_lines,
      .blend = blend,
      .requantize = requantize_sums,
      .scale_sums = scale_sums,
      .extremes = extremes,
      .quantize = quantize,
      .dequantize = dequantize,
      .combine = combine,
      .look_up = look_up,
      .pool = pool,
  };
}

}  // namespace trivet::kernels
