#include "backend/cpu/packing.h"

#include <fmt/core.h>

#include "backend/cpu/emitter.h"
#include "kernels/winograd_matrices.h"

namespace trivet::cpu {
namespace {

using kernels::ConstRows;
using kernels::PanelLayout;
using kernels::Panels;

// Copies and transposes keep every bit, so this machine's best serve any target. They also take
// the misaligned data of a mapped file.
const kernels::MicroKernels& movers() {
  static const kernels::MicroKernels& best = micro_kernels(available_instruction_sets().back());
  return best;
}

const float* floats_of(const Tensor& tensor) {
  return reinterpret_cast<const float*>(tensor.data());
}

// Weights are packed as floats first.
PanelLayout of_floats(PanelLayout layout) {
  return {layout.lanes, layout.width};
}

// Panels of floats, rounded to bf16. The plain loop gives the same bits on any machine.
Tensor in_pairs(const Tensor& packed, const Panels& floats) {
  Panels pairs = floats;
  pairs.layout.bf16 = true;
  const int64_t count = packed.shape()[0];
  Tensor result(DataType::bf16, {count, 2 * pairs.size()});
  const auto pair_rows = kernels::plain_micro_kernels().pair_rows;
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t column = 0; column < floats.columns; column += floats.layout.width) {
      pair_rows(floats.panel(floats_of(packed) + (i * floats.size()), column),
                pairs.panel(reinterpret_cast<float*>(result.data()) + (i * pairs.size()), column),
                {floats.depth, floats.width(column)});
    }
  }
  return result;
}

// Calls `pack_one(source, destination)` for each of `count` equal parts of the weights.
template <class PackOne>
Packed pack_each(const Constant& weights, const char* form, int64_t count, const Panels& panels,
                 bool bf16, const PackOne& pack_one) {
  const std::string key =
      fmt::format("{} {}x{}x{} in {}/{} of {}", form, count, panels.depth, panels.columns,
                  panels.layout.width, panels.layout.lanes, bf16 ? "bf16" : "f32");
  return weights.form(key, [&] {
    const Tensor source = weights.read();
    Tensor packed(DataType::f32, {count, panels.size()});
    for (int64_t i = 0; i < count && panels.size() > 0; ++i) {
      pack_one(floats_of(source) + (i * panels.depth * panels.columns),
               packed.values<float>().data() + (i * panels.size()));
    }
    return bf16 ? in_pairs(packed, panels) : packed;
  });
}

int64_t taps_of(const Shape& weights) {
  return product(weights, 2, weights.size());
}

// y = factors[0] * x[0] + factors[1] * x[1] + factors[2] * x[2], over a multiple of four floats.
// Plain arithmetic gives the same bits on any machine.
void combine_three(const std::array<float, 6>& factors, ConstRows x, float* y, int64_t count) {
  const auto [first, second, third] = std::tuple(factors[0], factors[1], factors[2]);
  for (int64_t i = 0; i < count; i += 4) {
    std::array<float, 4> sums;
    for (size_t k = 0; k < sums.size(); ++k) {
      sums[k] = (first * x[0][i + k]) + (second * x[1][i + k]) + (third * x[2][i + k]);
    }
    std::ranges::copy(sums, y + i);
  }
}

}  // namespace

Packed pack_matrices(const Constant& weights, const MatrixStack& stack, PanelLayout layout) {
  const Panels panels{of_floats(layout), stack.depth, stack.columns};
  const int64_t stride = stack.transposed ? stack.depth : stack.columns;
  return pack_each(weights, stack.transposed ? "transposed matrices" : "matrices", stack.count,
                   panels, layout.bf16, [&](const float* matrix, float* packed) {
                     pack(movers(), panels, {{matrix, stride}, stack.transposed}, packed);
                   });
}

Packed pack_convolution(const Constant& weights, int64_t groups, PanelLayout layout) {
  const int64_t taps = taps_of(weights.shape());
  const int64_t inputs = weights.shape()[1];
  const Panels panels{of_floats(layout), inputs * taps, weights.shape()[0] / groups};
  return pack_each(
      weights, "convolution", groups, panels, layout.bf16, [&](const float* group, float* packed) {
        // Each panel is packed in the weights' own order, and its rows are then sorted by tap.
        std::vector<float> unsorted(panels.depth * layout.width);
        for (int64_t column = 0; column < panels.columns; column += layout.width) {
          const kernels::Rows panel = panels.panel(packed, column);
          const Panels one{panels.layout, panels.depth,
                           std::min(panel.stride, panels.columns - column)};
          pack(movers(), one, {ConstRows{group, panels.depth}.from(column), true}, unsorted.data());
          for (int64_t tap = 0; tap < taps; ++tap) {
            movers().copy({.rows = {&unsorted[tap * panel.stride], taps * panel.stride}},
                          panel.from(tap * inputs), {inputs, panel.stride});
          }
        }
      });
}

Packed pack_winograd(const Constant& weights, int64_t tile, PanelLayout layout) {
  return weights.form(fmt::format("winograd {} in {}/{}", tile, layout.width, layout.lanes), [&] {
    const int64_t side = tile + 2;
    const int64_t inputs = weights.shape()[1];
    const Panels panels{layout, side * side * inputs, weights.shape()[0]};
    const kernels::WinogradMatrices::Matrix filter = kernels::winograd_matrices(tile).filter;
    const Tensor source = weights.read();
    Tensor packed(DataType::f32, {side, side, panels.size() / (side * side)});
    std::vector<float> taps(inputs * 9 * layout.width);  // of one panel
    std::vector<float> line(3 * layout.width);  // of one input, transformed down the kernel
    for (int64_t column = 0; column < panels.columns; column += layout.width) {
      const kernels::Rows panel = panels.panel(packed.values<float>().data(), column);
      const int64_t width = panel.stride;
      pack(movers(), {layout, inputs * 9, std::min(width, panels.columns - column)},
           {ConstRows{floats_of(source), inputs * 9}.from(column), true}, taps.data());
      for (int64_t input = 0; input < inputs; ++input) {
        for (int64_t y = 0; y < side; ++y) {
          combine_three(filter[y], {&taps[input * 9 * width], 3 * width}, line.data(), 3 * width);
          for (int64_t x = 0; x < side; ++x) {
            combine_three(filter[x], {line.data(), width},
                          panel[(((y * side) + x) * inputs) + input], width);
          }
        }
      }
    }
    return packed;
  });
}

Packed pack_transposed_convolution(const Constant& weights, int64_t groups, PanelLayout layout) {
  const int64_t taps = taps_of(weights.shape());
  const int64_t outputs = weights.shape()[1];
  const Panels panels{of_floats(layout), weights.shape()[0] / groups, taps * outputs};
  return pack_each(
      weights, "transposed convolution", groups, panels, layout.bf16,
      [&](const float* group, float* packed) {
        std::vector<float> sorted(panels.depth * panels.columns);
        for (int64_t at = 0; at < panels.depth * panels.columns; at += panels.columns) {
          movers().transpose({group + at, taps}, {&sorted[at], outputs}, {taps, outputs});
        }
        pack(movers(), panels, {.rows = {sorted.data(), panels.columns}}, packed);
      });
}

Packed pack_depthwise(const Constant& weights) {
  return weights.form("depthwise", [&] {
    const int64_t taps = taps_of(weights.shape());
    const int64_t channels = weights.shape()[0];
    Tensor packed(DataType::f32, {taps, channels});
    movers().transpose({floats_of(weights.read()), taps}, {packed.values<float>().data(), channels},
                       {taps, channels});
    return packed;
  });
}

}  // namespace trivet::cpu
