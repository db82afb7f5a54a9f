// The checks of the float convolutions.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

// Of a layer whose weights have `depth` rows, [taps, channels], for each of `groups`.
bool is_layer(const Volume& volume, int64_t groups, int64_t depth, int64_t columns) {
  return is_sound(volume, 1) && divides(volume.taps(), depth) && fits(groups, depth) &&
         fits(volume.input_pixels(), groups) && fits_nonzero(groups, columns) &&
         is_convolution(volume, groups * (depth / volume.taps()), groups * columns);
}

bool is_depthwise(const Volume& volume, int64_t channels) {
  return is_convolution(volume, channels, channels) && is_flat(volume);
}

bool is_left_out(const Panels& panels) {
  return panels.depth == 0 && panels.columns == 0 && are_flags(panels.layout.bf16) &&
         !panels.layout.bf16;
}

bool can_expand(const Separable& kernel, const Context& context) {
  const Panels& panels = kernel.expand.panels;
  return context.has(Separable::expand_weights) && is_sound(panels, context.abilities) &&
         panels.columns == kernel.channels && is_sound(kernel.volume, spread(panels.depth));
}

bool can_project(const Separable& kernel, const Context& context) {
  const Panels& panels = kernel.project.panels;
  return context.has(Separable::project_weights) && is_sound(panels, context.abilities) &&
         panels.depth == kernel.channels && fits(kernel.volume.output_pixels(), panels.columns) &&
         fits(kernel.volume.output_pixels(), spread(panels.depth));
}

}  // namespace

bool check(const Convolution& kernel, const Context& context) {
  const auto& [rows, columns, depths] = kernel.tiling;
  return context.has(Convolution::input, Convolution::weights, Convolution::output) &&
         is_sound(kernel.tiling, kernel.layout, context.abilities) &&
         is_layer(kernel.volume, kernel.groups, depths.total, columns.total) &&
         fits(kernel.groups, depths.total, kernel.layout.padded(columns.total)) &&
         covers(rows, kernel.volume.output_pixels()) && is_sound(kernel.activation);
}

bool check(const DirectConvolution& kernel, const Context& context) {
  using enum DirectConvolution::Operand;
  const Volume& volume = kernel.volume;
  const Panels& panels = kernel.panels;
  return context.has(input, weights, output) && is_sound(panels, context.abilities) &&
         !panels.layout.bf16 && is_layer(volume, 1, panels.depth, panels.columns) &&
         is_flat(volume) && volume.x.dilation == 1 &&
         covers(kernel.pixels, volume.output_pixels()) && is_sound(kernel.activation);
}

bool check(const Winograd& kernel, const Context& context) {
  const auto& [tiles, columns, depths] = kernel.tiling;
  return context.has(Winograd::input, Winograd::weights, Winograd::output) &&
         is_sound(kernel.tiling, kernel.layout, context.abilities) && !kernel.layout.bf16 &&
         is_convolution(kernel.volume, depths.total, columns.total) &&
         is_one_of(kernel.tile, 2, 4) && is_tiled(kernel.volume, kernel.tile, tiles) &&
         fits_nonzero(kernel.places(), depths.total, kernel.layout.padded(columns.total)) &&
         fits(kernel.places(), tiles.piece, spread(depths.total) + kernel.layout.width) &&
         is_sound(kernel.activation);
}

bool check(const Depthwise& kernel, const Context& context) {
  const Volume& volume = kernel.volume;
  const bool slides = can_slide(volume.y, volume.x, kernel.channels);
  return context.has(Depthwise::input, Depthwise::weights, Depthwise::output) &&
         is_depthwise(volume, kernel.channels) &&
         covers(kernel.pixels, volume.output_pixels(), slides ? volume.x.output : 1) &&
         is_sound(kernel.activation);
}

bool check(const Separable& kernel, const Context& context) {
  return context.has(Separable::input, Separable::depthwise_weights, Separable::output) &&
         is_depthwise(kernel.volume, kernel.channels) &&
         covers(kernel.lines, kernel.volume.y.output) &&
         is_within(kernel.strip, 1, kernel.lines.total) &&
         (is_left_out(kernel.expand.panels) || can_expand(kernel, context)) &&
         (is_left_out(kernel.project.panels) || can_project(kernel, context)) &&
         is_sound(kernel.expand.activation) && is_sound(kernel.activation) &&
         is_sound(kernel.project.activation);
}

bool check(const OverlapAdd& kernel, const Context& context) {
  const Volume& volume = kernel.volume;
  return context.has(OverlapAdd::contributions, OverlapAdd::output) &&
         is_convolution(volume, kernel.channels, kernel.channels) &&
         fits(volume.input_pixels(), volume.taps(), kernel.channels) &&
         fits(volume.x.input, volume.x.stride) && divides(kernel.groups, kernel.channels) &&
         covers(kernel.pixels, volume.output_pixels()) && is_sound(kernel.activation);
}

}  // namespace trivet::kernels::validation
