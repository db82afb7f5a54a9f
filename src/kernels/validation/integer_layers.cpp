// The checks of the integer products and convolutions.
#include "kernels/validation/checks.h"

namespace trivet::kernels::validation {
namespace {

// A result of 32 bits is not requantised, but micro-kernels still subtract its zero point from its
// bounds. Those may be the levels that a later Requantize gives it.
bool has_sound_result(const IntegerLayer& layer) {
  using enum DataType;
  const Levels& levels = layer.levels;
  if (is_byte(layer.result)) {
    return is_sound(levels, layer.result);
  }
  return is_one_of(layer.result, i32, f32) && are_flags(levels.wide) &&
         (levels.zero_point == 0 || is_sound(levels, i16) || is_sound(levels, u16));
}

// Of a convolution whose input has so many channels.
bool is_layer(const IntegerLayer& layer, const Volume& volume, int64_t channels,
              const Context& context) {
  return context.has(IntegerLayer::input, IntegerLayer::weights, IntegerLayer::output) &&
         (layer.result == DataType::i32 || context.has(IntegerLayer::column_scales)) &&
         is_byte(layer.data) && has_sound_result(layer) && is_sound(layer.activation) &&
         is_convolution(volume, channels, layer.columns) && layer.rows == volume.output_pixels() &&
         fits_nonzero(layer.rows_per_zero_point) && fits_nonzero(layer.rows_per_scale);
}

// What the spills themselves say is data, which each task checks.
bool are_sound(const IntegerPanels& panels, const Abilities& abilities) {
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();  // of a spill's numbers
  const bool may_spill = panels.factors == Factors::quad && is_within(panels.runs, 1, kLargest) &&
                         is_within(panels.run, 1, kLargest);
  return is_sound(panels.layout, abilities) && abilities.products.contains(panels.factors) &&
         fits_nonzero(panels.runs, panels.columns) && fits(panels.run) &&
         fits(panels.runs, panels.run + count_of(panels.factors),
              panels.columns + IntegerProduct::kMostColumns) &&
         is_within(panels.spill_count, 0, may_spill ? kLargest : 0);
}

bool keeps_to_its_matrix(const PackIntegers& kernel) {
  const int64_t depth = kernel.panels.runs * kernel.panels.run;
  const int64_t columns = kernel.panels.columns;
  if (depth == 0) {
    return true;
  }
  if (!divides(kernel.inputs, depth)) {
    return false;
  }
  const int64_t taps = depth / kernel.inputs;
  return fits(taps, kernel.tap_stride) && fits(kernel.inputs, kernel.input_stride) &&
         fits(columns, kernel.column_stride) &&
         ((taps - 1) * kernel.tap_stride) + ((kernel.inputs - 1) * kernel.input_stride) +
                 ((columns - 1) * kernel.column_stride) <
             depth * columns;
}

bool has_sound_weights(const IntegerConvolution& kernel, const Abilities& abilities) {
  const Volume& volume = kernel.volume;
  const IntegerPanels& panels = kernel.panels;
  return are_sound(panels, abilities) && panels.runs == volume.z.kernel * volume.y.kernel &&
         panels.run == volume.x.kernel * kernel.channels && fits(kernel.groups, panels.columns) &&
         kernel.groups * panels.columns == kernel.layer.columns &&
         are_flags(kernel.weights_per_image) &&
         fits(kernel.groups, kernel.weights_per_image ? volume.images : 1, panels.bytes());
}

// A block's pixels must follow one another.
bool has_sound_blocks(const IntegerConvolution& kernel) {
  const Split& lines = kernel.lines;
  const Split& pixels = kernel.pixels;
  return covers(lines, kernel.volume.y.output) && covers(pixels, kernel.volume.x.output) &&
         (lines.piece == 1 || pixels.pieces() == 1) &&
         fits(lines.piece, pixels.piece, kernel.volume.taps(), kernel.channels) &&
         covers(kernel.columns, kernel.panels.columns, kernel.panels.layout.width);
}

}  // namespace

bool check(const PackIntegers& kernel, const Context& context) {
  return context.has(PackIntegers::input, PackIntegers::output) &&
         are_sound(kernel.panels, context.abilities) &&
         fits_nonzero(kernel.matrices, kernel.panels.bytes()) && keeps_to_its_matrix(kernel) &&
         are_flags(kernel.is_unsigned);
}

bool check(const IntegerConvolution& kernel, const Context& context) {
  // The result must not overwrite spills that have been checked.
  return kernel.groups > 0 && fits(kernel.groups, kernel.channels) &&
         is_layer(kernel.layer, kernel.volume, kernel.groups * kernel.channels, context) &&
         has_sound_weights(kernel, context.abilities) && has_sound_blocks(kernel) &&
         context.keeps_apart(IntegerLayer::weights, IntegerLayer::output);
}

bool check(const IntegerWinograd& kernel, const Context& context) {
  const IntegerPanels& panels = kernel.panels;
  const Split& tiles = kernel.tiling.rows;
  return is_layer(kernel.layer, kernel.volume, panels.run, context) &&
         are_sound(panels, context.abilities) && panels.factors == Factors::words &&
         panels.runs == IntegerWinograd::kPlaces && panels.run > 0 &&
         panels.columns == kernel.layer.columns &&
         is_tiled(kernel.volume, IntegerWinograd::kTile, tiles) &&
         covers(kernel.tiling.columns, panels.columns, panels.layout.width) &&
         fits(IntegerWinograd::kPlaces, tiles.piece, spread(panels.run) + panels.layout.width);
}

bool check(const IntegerDepthwise& kernel, const Context& context) {
  const Volume& volume = kernel.volume;
  const auto& [factors, taps, channels] = kernel.weights;
  return is_layer(kernel.layer, volume, channels, context) && is_flat(volume) &&
         context.abilities.depthwise.contains(factors) && taps.rows == volume.y.kernel &&
         taps.columns == volume.x.kernel && channels == kernel.layer.columns &&
         fits(volume.taps(), kernel.weights.stride() + kPadding) &&
         covers(kernel.pixels, kernel.layer.rows) &&
         is_within(kernel.stretch, 1, volume.x.output) &&
         is_within(kernel.lines, 1, volume.y.output) &&
         fits(taps.rows, kernel.lines, span_of(volume.x), channels);
}

bool check(const ByteDepthwise& kernel, const Context& context) {
  const Volume& volume = kernel.volume;
  const int64_t channels = kernel.layer.columns;
  return is_layer(kernel.layer, volume, channels, context) && is_flat(volume) &&
         can_slide(volume.y, volume.x, channels) &&
         covers(kernel.pixels, kernel.layer.rows, volume.x.output);
}

}  // namespace trivet::kernels::validation
