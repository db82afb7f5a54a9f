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

// Panels of floats, rounded to bf16. The plain loop gives the same bits on any machine.
void round_to_pairs(const float* matrix, const Panels& floats, const Panels& pairs, float* to) {
  const auto pair_rows = kernels::plain_micro_kernels().pair_rows;
  for (int64_t column = 0; column < floats.columns; column += floats.layout.width) {
    pair_rows(floats.panel(matrix, column), pairs.panel(to, column),
              {floats.depth, floats.width(column)});
  }
}

// Weights as a stack of matrices: what they are called, and how Reordering gets them.
struct Stacking {
  const char* name;
  Shape view;  // the matrices come first
  Shape axes;
};

// Calls `pack_one(source, panels of floats, destination)` for each matrix.
template <class PackOne>
Form pack_each(const Packer& packer, const Constant& weights, const Stacking& stacking,
               const Panels& panels, const PackOne& pack_one) {
  const int64_t count = stacking.view[0];
  const auto [lanes, width, bf16] = panels.layout;
  const Panels floats{{lanes, width}, panels.depth, panels.columns};
  const auto fill = [&](Tensor& packed) {
    const Tensor source = weights.read();
    std::vector<float> unrounded(panels.layout.bf16 ? floats.size() : 0);
    for (int64_t i = 0; i < count && panels.size() > 0; ++i) {
      float* to = reinterpret_cast<float*>(packed.data()) + (i * panels.size());
      pack_one(floats_of(source) + (i * panels.depth * panels.columns), floats,
               unrounded.empty() ? to : unrounded.data());
      if (!unrounded.empty()) {
        round_to_pairs(unrounded.data(), floats, panels, to);
      }
    }
  };
  const std::string key =
      fmt::format("{} {}x{}x{} in {}/{} of {}", stacking.name, count, panels.depth, panels.columns,
                  width, lanes, bf16 ? "bf16" : "f32");
  Form form =
      packer.form(weights, key, panels.arithmetic(), {count, (bf16 ? 2 : 1) * panels.size()}, fill);
  if (!bf16) {
    form.reordering = {.view = stacking.view,
                       .axes = stacking.axes,
                       .matrices = count,
                       .run = panels.depth,
                       .columns = panels.columns,
                       .width = width,
                       .lanes = lanes,
                       .matrix_stride = panels.size()};
  }
  return form;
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

Form pack_matrices(const Packer& packer, const Constant& weights, const MatrixStack& stack,
                   PanelLayout layout) {
  const auto [count, depth, columns, transposed] = stack;
  const Stacking stacking =
      transposed ? Stacking{"transposed matrices", {count, columns, depth}, {0, 2, 1}}
                 : Stacking{"matrices", {count, depth, columns}, {0, 1, 2}};
  const auto pack_one = [&](const float* matrix, const Panels& panels, float* packed) {
    pack(movers(), panels, {{matrix, stacking.view[2]}, stack.transposed}, packed);
  };
  return pack_each(packer, weights, stacking, {layout, depth, columns}, pack_one);
}

Form pack_convolution(const Packer& packer, const Constant& weights, int64_t groups,
                      PanelLayout layout) {
  const int64_t taps = taps_of(weights.shape());
  const int64_t inputs = weights.shape()[1];
  const int64_t outputs = weights.shape()[0] / groups;
  const auto pack_one = [&](const float* group, const Panels& panels, float* packed) {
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
  };
  return pack_each(packer, weights, {"convolution", {groups, outputs, inputs, taps}, {0, 3, 2, 1}},
                   {layout, taps * inputs, outputs}, pack_one);
}

Form pack_winograd(const Packer& packer, const Constant& weights, int64_t tile,
                   PanelLayout layout) {
  const int64_t side = tile + 2;
  const int64_t inputs = weights.shape()[1];
  const Panels panels{layout, side * side * inputs, weights.shape()[0]};
  const std::string key = fmt::format("winograd {} in {}/{}", tile, layout.width, layout.lanes);
  const Shape shape = {side, side, panels.size() / (side * side)};
  return packer.form(weights, key, DataType::f32, shape, [&](Tensor& packed) {
    const kernels::WinogradMatrices::Matrix filter = kernels::winograd_matrices(tile).filter;
    const Tensor source = weights.read();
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
  });
}

Form pack_transposed_convolution(const Packer& packer, const Constant& weights, int64_t groups,
                                 PanelLayout layout) {
  const int64_t taps = taps_of(weights.shape());
  const int64_t outputs = weights.shape()[1];
  const int64_t inputs = weights.shape()[0] / groups;
  const auto pack_one = [&](const float* group, const Panels& panels, float* packed) {
    std::vector<float> sorted(panels.depth * panels.columns);
    for (int64_t at = 0; at < panels.depth * panels.columns; at += panels.columns) {
      movers().transpose({group + at, taps}, {&sorted[at], outputs}, {taps, outputs});
    }
    pack(movers(), panels, {.rows = {sorted.data(), panels.columns}}, packed);
  };
  return pack_each(packer, weights,
                   {"transposed convolution", {groups, inputs, outputs, taps}, {0, 1, 3, 2}},
                   {layout, inputs, taps * outputs}, pack_one);
}

Form pack_depthwise(const Packer& packer, const Constant& weights) {
  const int64_t taps = taps_of(weights.shape());
  const int64_t channels = weights.shape()[0];
  Form form =
      packer.form(weights, "depthwise", DataType::f32, {taps, channels}, [&](Tensor& packed) {
        movers().transpose({floats_of(weights.read()), taps},
                           {packed.values<float>().data(), channels}, {taps, channels});
      });
  form.reordering = {.view = {channels, taps},
                     .axes = {1, 0},
                     .run = taps,
                     .columns = channels,
                     .width = channels};
  return form;
}

}  // namespace trivet::cpu
