// An image as one or two planes of interleaved samples, checked against the caller's memory.
#pragma once

#include <array>

#include "trivet/image.h"

namespace trivet::image {

struct Plane {
  const std::byte* data = nullptr;
  int64_t width = 0;
  int64_t height = 0;
  int64_t channels = 0;  // 0 if there is no such plane
  int64_t sample_size = 1;
  int64_t stride = 0;   // in samples
  int64_t spacing = 1;  // so many of the image's pixels, each way, share one of the plane's
};

using Planes = std::array<Plane, 2>;

// Throws, naming what is wrong, unless every sample lies within the image's bytes.
Planes planes_of(const Image& image);

void expect_size(int64_t width, int64_t height, const char* what);

}  // namespace trivet::image
