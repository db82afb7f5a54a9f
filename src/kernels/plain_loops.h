// The loops that the plain micro-kernels for floats and for integers share.
#pragma once

#include "kernels/axis.h"
#include "kernels/rows.h"

namespace trivet::kernels {

template <class Visit>
void for_each_element(Extent extent, const Visit& visit) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t column = 0; column < extent.columns; ++column) {
      visit(row, column);
    }
  }
}

// Calls `visit(pixel, channel, sum)` for each result, where `input(offset)` gives an element.
template <class Input, class Visit>
void for_each_sum(const SlidingWindow& window, const Input& input, const Visit& visit) {
  const auto& [down, across, first, last, channels, weights] = window;
  for (int64_t pixel = first * across.output; pixel < last * across.output; ++pixel) {
    const int64_t top = (pixel / across.output * down.stride) - down.pad;
    const int64_t left = (pixel % across.output * across.stride) - across.pad;
    for (int64_t channel = 0; channel < channels; ++channel) {
      float sum = 0;
      for_each_element({down.kernel, across.kernel}, [&](int64_t row, int64_t column) {
        const int64_t y = top + row;
        const int64_t x = left + column;
        if (y >= 0 && y < down.input && x >= 0 && x < across.input) {
          sum += input((((y * across.input) + x) * channels) + channel) *
                 weights[(((row * across.kernel) + column) * channels) + channel];
        }
      });
      visit(pixel, channel, sum);
    }
  }
}

}  // namespace trivet::kernels
