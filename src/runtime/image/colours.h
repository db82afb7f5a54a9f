// From an image's channels to a model's: colour conversion and normalisation as one affine map.
#pragma once

#include <array>
#include <vector>

#include "kernels/micro_kernels.h"
#include "trivet/image.h"

namespace trivet::image {

// value = gain * pixel + offset
struct Normalization {
  double gain = 1;
  double offset = 0;

  float operator()(double pixel) const { return static_cast<float>((gain * pixel) + offset); }
};

// One for each of the input's channels. Throws on options that do not suit it.
std::vector<Normalization> normalizations(const TensorInfo& input, int64_t channels,
                                          const ImageOptions& options);

// Whether the pixels are a quantised input's own levels, so that nothing is left to quantise.
bool takes_levels(const TensorInfo& input, const ImageOptions& options);

// One of the input's channels, from the image's `count` channels that start at `first`.
struct Recipe {
  int64_t first = 0;
  int64_t count = 0;
  std::array<float, 4> weights = {};
  float bias = 0;
  kernels::Clamp clamp;
};

std::vector<Recipe> recipes(const Image& image, const std::vector<Normalization>& channels,
                            bool bgr);

}  // namespace trivet::image
