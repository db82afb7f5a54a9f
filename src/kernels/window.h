// The geometry that the kernels over channels-last float32 images share.
#pragma once

#include "kernels/kernel.h"

namespace trivet::kernels {

// The i within `range` for which start + i * step lies in [0, size).
constexpr Span inside(Span range, int64_t start, int64_t step, int64_t size) {
  // Most calls find the range whole, and divide nothing.
  if (start + (range.first * step) < 0) {
    range.first = lesser(range.last, ceil_divide(-start, step));
  }
  if (start + ((range.last - 1) * step) >= size) {
    range.last = greater(range.first, size > start ? ceil_divide(size - start, step) : 0);
  }
  return range;
}

// The input position of an output's tap.
constexpr int64_t position(const Axis& axis, int64_t output, int64_t tap) {
  return (output * axis.stride) + (tap * axis.dilation) - axis.pad;
}

// The taps of one output that fall inside the input.
constexpr Span taps_inside(const Axis& axis, int64_t output) {
  return inside({0, axis.kernel}, position(axis, output, 0), axis.dilation, axis.input);
}

// Data with fewer spatial axes has z, and then y, of size 1.
struct Volume {
  int64_t images = 0;
  Axis z;
  Axis y;
  Axis x;

  int64_t input_pixels() const { return images * z.input * y.input * x.input; }
  int64_t output_pixels() const { return images * z.output * y.output * x.output; }
  int64_t taps() const { return z.kernel * y.kernel * x.kernel; }

  // Whether each output pixel sees just the input pixel of its own number.
  bool is_pointwise() const {
    const auto keeps = [](const Axis& axis) {
      return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output;
    };
    return keeps(z) && keeps(y) && keeps(x);
  }

  // The number of the first pixel in an input row.
  int64_t input_row(int64_t image, int64_t at_z, int64_t at_y) const {
    return ((((image * z.input) + at_z) * y.input) + at_y) * x.input;
  }
};

// Neighbouring output pixels in one row.
struct Strip {
  int64_t image;
  int64_t z;
  int64_t y;
  Span x;
  int64_t row_start;  // the number of the row's first pixel
};

// Cuts a span of output pixels at the ends of rows, calling `visit(strip)` for each part.
template <class Visit>
void for_each_strip(const Volume& volume, Span pixels, const Visit& visit) {
  const int64_t width = volume.x.output;
  for (int64_t row = pixels.first / width; row * width < pixels.last; ++row) {
    const int64_t plane = row / volume.y.output;
    const int64_t start = row * width;
    visit(
        Strip{.image = plane / volume.z.output,
              .z = plane % volume.z.output,
              .y = row % volume.y.output,
              .x = {greater<int64_t>(pixels.first - start, 0), lesser(pixels.last - start, width)},
              .row_start = start});
  }
}

// Cuts a span of whole lines of output pixels at the ends of images, and into so many lines at
// most, calling `visit(image, its lines)` for each part. z has size 1.
template <class Visit>
void for_each_band(const Volume& volume, Span pixels, int64_t most, const Visit& visit) {
  const int64_t height = volume.y.output;
  const int64_t first = pixels.first / volume.x.output;
  int64_t image = first / height;
  int64_t line = first % height;
  for (int64_t left = pixels.size() / volume.x.output; left > 0;) {
    const int64_t count = lesser(lesser(most, left), height - line);
    visit(image, Span{line, line + count});
    left -= count;
    if (line += count; line == height) {
      line = 0;
      ++image;
    }
  }
}

}  // namespace trivet::kernels
