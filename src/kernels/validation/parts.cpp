#include "kernels/validation/parts.h"

namespace trivet::kernels::validation {
namespace {

bool is_sound(const Axis& axis) {
  return fits(axis.input) && fits_nonzero(axis.output, axis.stride) && axis.dilation > 0 &&
         fits(axis.kernel, axis.dilation) && fits_signed(axis.pad) && fits(span_of(axis));
}

}  // namespace

bool is_sound(const Levels& levels, DataType result) {
  return is_quantized(result) && are_flags(levels.wide) && is_level_of(result, levels.zero_point) &&
         is_level_of(result, levels.low) && is_level_of(result, levels.high);
}

bool is_sound(const PanelLayout& layout, const Abilities& abilities) {
  if (!are_flags(layout.bf16) || (layout.bf16 && !abilities.panels.bf16)) {
    return false;
  }
  if (!abilities.any_lanes_and_width) {
    return layout.lanes == abilities.panels.lanes && layout.width == abilities.panels.width;
  }
  // With one lane, the sums that follow a panel of integers could be misaligned.
  return layout.lanes > 1 && divides(layout.width, IntegerProduct::kMostColumns) &&
         divides(layout.lanes, layout.width);
}

bool is_sound(const Panels& panels, const Abilities& abilities) {
  return is_sound(panels.layout, abilities) && fits_nonzero(panels.columns) &&
         fits(panels.depth, panels.layout.padded(panels.columns));
}

bool is_sound(const Tiling& tiling, const PanelLayout& layout, const Abilities& abilities) {
  const auto& [rows, columns, depths] = tiling;
  return is_sound(layout, abilities) &&
         is_sound(Panels{layout, depths.total, columns.total}, abilities) && is_sound(rows) &&
         covers(columns, columns.total, layout.width) && fits(rows.total, columns.total) &&
         fits_nonzero(depths.piece) && (!layout.bf16 || divides(2, depths.piece)) &&
         fits(rows.piece, spread(depths.piece)) && fits(depths.total, columns.piece);
}

int64_t span_of(const Axis& axis) {
  return axis.input + (axis.output * axis.stride) +
         (greater<int64_t>(axis.kernel, 1) * axis.dilation) + greater(axis.pad, -axis.pad);
}

bool is_sound(const Volume& volume, int64_t channels) {
  const auto& [images, z, y, x] = volume;
  return is_sound(z) && is_sound(y) && is_sound(x) &&
         fits_nonzero(images, z.output, y.output, x.output) && fits(z.kernel, y.kernel, x.kernel) &&
         fits(images, z.input, y.input, x.input, channels) && fits(span_of(x), channels) &&
         fits(span_of(y), x.input, channels);
}

bool is_convolution(const Volume& volume, int64_t input_channels, int64_t output_channels) {
  return is_sound(volume, input_channels) && volume.taps() > 0 &&
         fits(volume.taps(), input_channels) &&
         fits_nonzero(volume.output_pixels(), output_channels);
}

bool is_flat(const Volume& volume) {
  const Axis& z = volume.z;
  return z.input == 1 && z.output == 1 && z.kernel == 1 && z.pad == 0;
}

bool is_tiled(const Volume& volume, int64_t side, const Split& tiles) {
  const auto suits = [](const Axis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return is_flat(volume) && suits(volume.y) && suits(volume.x) &&
         covers(tiles, volume.images * ceil_divide(volume.y.output, side) *
                           ceil_divide(volume.x.output, side));
}

}  // namespace trivet::kernels::validation
