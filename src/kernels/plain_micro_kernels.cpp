#include "base/half.h"
#include "kernels/micro_kernels.h"
#include "kernels/plain_loops.h"
#include "kernels/scalar_math.h"
#include "kernels/winograd_matrices.h"

namespace trivet::kernels {
namespace {

const float* address(Broadcast x, int64_t row, int64_t column) {
  return x.rows[row] + (x.repeated ? 0 : column);
}

float clamped(float x, Clamp clamp) {
  return activate({UnaryFunction::clamp, clamp.low, clamp.high}, x);
}

// Sums are kept in double, so that long ones lose nothing.
double reduce(Reduction reduction, double total, double x) {
  switch (reduction) {
    case Reduction::product:
      return total * x;
    case Reduction::minimum:
      return combine(BinaryFunction::minimum, total, x);
    case Reduction::maximum:
      return combine(BinaryFunction::maximum, total, x);
    default:
      return total + x;
  }
}

float reduce_row(Reduction reduction, const float* x, int64_t count) {
  double total = identity_of(reduction);
  for (int64_t i = 0; i < count; ++i) {
    total = reduce(reduction, total, x[i]);
  }
  return static_cast<float>(total);
}

float squared_deviations(ConstRows column, int64_t count, float mean) {
  double total = 0;
  for (int64_t i = 0; i < count; ++i) {
    total += (*column[i] - mean) * (*column[i] - mean);
  }
  return static_cast<float>(total);
}

using Pair = std::array<uint16_t, 2>;

// Pairs are not floats, so they move as bytes.
Pair load_pair(const float* from) {
  Pair pair;
  __builtin_memcpy(pair.data(), from, sizeof(pair));
  return pair;
}

void store_pair(float first, float second, float* to) {
  const Pair pair = {float_to_bf16(first), float_to_bf16(second)};
  __builtin_memcpy(to, pair.data(), sizeof(pair));
}

float dot(Pair a, Pair b) {
  return (bf16_to_float(a[0]) * bf16_to_float(b[0])) + (bf16_to_float(a[1]) * bf16_to_float(b[1]));
}

void pair_columns(ConstRows x, Rows y, Extent extent) {
  for_each_element({extent.rows, (extent.columns + 1) / 2}, [&](int64_t r, int64_t c) {
    store_pair(x[r][2 * c], (2 * c) + 1 < extent.columns ? x[r][(2 * c) + 1] : 0, y[r] + c);
  });
}

void pair_rows(ConstRows x, Rows y, Extent extent) {
  for_each_element({(extent.rows + 1) / 2, extent.columns}, [&](int64_t r, int64_t c) {
    store_pair(x[2 * r][c], (2 * r) + 1 < extent.rows ? x[(2 * r) + 1][c] : 0, y[r] + c);
  });
}

void multiply_panel(const PanelProduct& product) {
  for_each_element(product.extent, [&](int64_t row, int64_t column) {
    float sum = product.bias != nullptr ? product.bias[column] : 0;
    for_each_element({product.runs.count, product.depth}, [&](int64_t run, int64_t k) {
      const float* a = product.a[row] + (run * product.runs.a_stride) + k;
      const float* b = product.b[(run * product.runs.b_rows) + k] + column;
      sum += product.bf16 ? dot(load_pair(a), load_pair(b)) : *a * *b;
    });
    sum += product.addend.data != nullptr ? product.addend[row][column] : 0;
    product.c[row][column] = clamped(sum, product.clamp);
  });
}

void depthwise_row(const DepthwiseRow& row) {
  const Axis& axis = row.axis;
  for_each_element({row.last - row.first, row.channels}, [&](int64_t index, int64_t channel) {
    const int64_t pixel = row.first + index;
    float sum = row.bias != nullptr ? row.bias[channel] : 0;
    for_each_element({row.kernel_rows, axis.kernel}, [&](int64_t ky, int64_t kx) {
      const int64_t x = (pixel * axis.stride) + (kx * axis.dilation) - axis.pad;
      if (x >= 0 && x < axis.input) {
        sum += row.input[ky][(x * row.channels) + channel] *
               row.weights[(((ky * axis.kernel) + kx) * row.channels) + channel];
      }
    });
    const int64_t at = (pixel * row.channels) + channel;
    row.output[at] = clamped(sum + (row.residual != nullptr ? row.residual[at] : 0), row.clamp);
  });
}

void depthwise_lines(const DepthwiseLines& lines) {
  const SlidingWindow& window = lines.window;
  for_each_sum(
      window, [&](int64_t at) { return lines.input[at]; },
      [&](int64_t pixel, int64_t channel, float sum) {
        lines.output[(pixel * window.channels) + channel] =
            clamped(sum + (lines.bias != nullptr ? lines.bias[channel] : 0), lines.clamp);
      });
}

// An element of matrix * square * the matrix's transpose.
template <class Square>
float transformed(const WinogradMatrices::Matrix& matrix, int64_t side, const Square& square,
                  int64_t row, int64_t column) {
  float sum = 0;
  for_each_element({side, side}, [&](int64_t y, int64_t x) {
    const float factor = matrix[row][y] * matrix[column][x];
    sum += factor != 0 ? factor * square((y * side) + x) : 0;
  });
  return sum;
}

void winograd_input(const WinogradInput& job) {
  const WinogradMatrices::Matrix matrix = winograd_matrices(job.tile).input;
  const int64_t side = job.tile + 2;
  for (int64_t c = 0; c < job.channels; ++c) {
    const auto pixel = [&](int64_t i) { return job.pixels[i][c]; };
    for_each_element({side, side}, [&](int64_t row, int64_t column) {
      job.places[(row * side) + column][c] = transformed(matrix, side, pixel, row, column);
    });
  }
}

void winograd_output(const WinogradOutput& job) {
  const WinogradMatrices::Matrix matrix = winograd_matrices(job.tile).output;
  for (int64_t c = 0; c < job.channels; ++c) {
    const auto place = [&](int64_t i) { return job.places[i][c]; };
    for_each_element(job.pixels, [&](int64_t row, int64_t column) {
      const int64_t at = (row * job.output.stride) + (column * job.pixel_stride) + c;
      float sum = transformed(matrix, job.tile + 2, place, row, column);
      sum += job.bias != nullptr ? job.bias[c] : 0;
      sum += job.residual != nullptr ? job.residual[at] : 0;
      job.output.data[at] = clamped(sum, job.clamp);
    });
  }
}

void unary(const Activation& activation, ConstRows x, Rows y, Extent extent) {
  for_each_element(extent, [&](int64_t r, int64_t c) { y[r][c] = activate(activation, x[r][c]); });
}

void binary(BinaryFunction function, Broadcast a, Broadcast b, Rows y, Extent extent) {
  for_each_element(extent, [&](int64_t r, int64_t c) {
    y[r][c] = combine(function, *address(a, r, c), *address(b, r, c));
  });
}

void multiply_add(ConstRows a, Broadcast b, ConstRows addend, Rows y, Extent extent) {
  for_each_element(extent, [&](int64_t r, int64_t c) {
    y[r][c] = (a[r][c] * *address(b, r, c)) + addend[r][c];
  });
}

// A weight in a model's file may be misaligned.
void copy_bits(const void* from, float* to) {
  __builtin_memcpy(to, from, sizeof(float));
}

void copy(Broadcast x, Rows y, Extent extent) {
  for_each_element(extent, [&](int64_t r, int64_t c) { copy_bits(address(x, r, c), y[r] + c); });
}

void transpose(ConstRows x, Rows y, Extent extent) {
  for_each_element(extent, [&](int64_t r, int64_t c) { copy_bits(x[c] + r, y[r] + c); });
}

void join_planes(ConstByteRows planes, int64_t element_size, uint8_t* y, int64_t count) {
  for_each_element({count, 3}, [&](int64_t pixel, int64_t plane) {
    __builtin_memcpy(y + (((3 * pixel) + plane) * element_size),
                     planes[plane] + (pixel * element_size), element_size);
  });
}

void mix_rows(const RowMix& mix) {
  const auto element = [&](int64_t i) -> float {
    switch (mix.element_size) {
      case 1:
        return static_cast<const uint8_t*>(mix.x)[i];
      case 2:
        return static_cast<const uint16_t*>(mix.x)[i];
      default:
        return static_cast<const float*>(mix.x)[i];
    }
  };
  for_each_element(mix.extent, [&](int64_t row, int64_t c) {
    float sum = mix.bias;
    for (int64_t tap = 0; tap < mix.taps; ++tap) {
      sum += mix.weights[row][tap] * element(mix.starts[row] + (tap * mix.stride) + c);
    }
    mix.y[row][c] = clamped(sum, mix.clamp);
  });
}

void reduce_pixels(const PixelReduction& pixels) {
  for_each_element({pixels.windows.count, pixels.channels}, [&](int64_t window, int64_t channel) {
    const ConstRows input = pixels.input.from(0, (window * pixels.windows.step) + channel);
    double total = identity_of(pixels.reduction);
    for_each_element(pixels.grid, [&](int64_t y, int64_t x) {
      total = reduce(pixels.reduction, total, input[y][x * pixels.pixel_stride]);
    });
    pixels.output[(window * pixels.channels) + channel] = static_cast<float>(total) * pixels.scale;
  });
}

void reduce_rows(Reduction reduction, ConstRows x, float scale, float* y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    y[row] = reduce_row(reduction, x[row], extent.columns) * scale;
  }
}

void column_deviations(ConstRows x, const float* mean, float* y, Extent extent) {
  for (int64_t column = 0; column < extent.columns; ++column) {
    y[column] = squared_deviations(x.from(0, column), extent.rows, mean[column]);
  }
}

void softmax(SoftmaxOptions options, ConstRows x, Rows y, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float peak = reduce_row(Reduction::maximum, x[row], extent.columns);
    const auto weight = [&](int64_t c) { return activate({UnaryFunction::exp}, x[row][c] - peak); };
    double total = 0;
    double others = 0;  // kept apart from the peak's 1, which could round them away
    for (int64_t c = 0; c < extent.columns; ++c) {
      const float term = weight(c);
      total += term;
      others += x[row][c] < peak ? term : 0;
    }
    const auto sum = static_cast<float>(total);
    const auto log = [](float value) { return activate({UnaryFunction::log}, value); };
    const float log_sum =
        sum < 2 ? activate({UnaryFunction::softplus}, log(static_cast<float>(others))) : log(sum);
    for (int64_t c = 0; c < extent.columns; ++c) {
      const float result = options.logarithm ? x[row][c] - peak - log_sum : weight(c) / sum;
      y[row][c] = options.zero_masked_rows && peak == -kInfinity ? 0 : result;
    }
  }
}

void continue_softmax(const RunningSoftmax& job) {
  for (int64_t row = 0; row < job.extent.rows; ++row) {
    float* scores = job.scores[row];
    const float peak = combine(BinaryFunction::maximum, job.peaks[row],
                               reduce_row(Reduction::maximum, scores, job.extent.columns));
    const auto weight = [&](float score) {
      return activate({UnaryFunction::exp}, score - (peak == -kInfinity ? 0 : peak));
    };
    for (int64_t c = 0; c < job.extent.columns; ++c) {
      scores[c] = weight(scores[c]);
    }
    job.factors[row] = weight(job.peaks[row]);
    job.peaks[row] = peak;
    job.totals[row] = (job.totals[row] * job.factors[row]) +
                      reduce_row(Reduction::sum, scores, job.extent.columns);
  }
}

void normalize(const NormOptions& options, ConstRows x, Rows y, Extent extent) {
  const auto count = static_cast<float>(extent.columns);
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float mean =
        options.centred ? reduce_row(Reduction::sum, x[row], extent.columns) / count : 0;
    const float variance = squared_deviations({x[row], 1}, extent.columns, mean) / count;
    const float factor = 1 / __builtin_sqrtf(variance + options.epsilon);
    for (int64_t c = 0; c < extent.columns; ++c) {
      const float scale = options.scale != nullptr ? options.scale[c] : 1;
      const float bias = options.bias != nullptr ? options.bias[c] : 0;
      y[row][c] = ((x[row][c] - mean) * factor * scale) + bias;
    }
  }
}

}  // namespace

MicroKernels plain_micro_kernels() {
  using enum Factors;
  return {
      .multiply_panel = multiply_panel,
      .depthwise_row = depthwise_row,
      .depthwise_lines = depthwise_lines,
      .winograd_input = winograd_input,
      .winograd_output = winograd_output,
      .unary = unary,
      .binary = binary,
      .multiply_add = multiply_add,
      .copy = copy,
      .transpose = transpose,
      .join_planes = join_planes,
      .pair_columns = pair_columns,
      .pair_rows = pair_rows,
      .mix_rows = mix_rows,
      .reduce_pixels = reduce_pixels,
      .reduce_rows = reduce_rows,
      .column_deviations = column_deviations,
      .softmax = softmax,
      .continue_softmax = continue_softmax,
      .normalize = normalize,
      .integer = plain_integer_micro_kernels(),
      .blocks = plain_block_micro_kernels(),
      .abilities = {.panels = {.bf16 = true},
                    .products = {pair, words, quad, signed_quad, octet},
                    .depthwise = {words, quad, signed_quad},
                    .any_lanes_and_width = true},
  };
}

}  // namespace trivet::kernels
