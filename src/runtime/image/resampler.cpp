#include "runtime/image/resampler.h"

#include <algorithm>
#include <cmath>

namespace trivet::image {
namespace {

// A band of so many samples stays in the first cache until it is turned.
constexpr int64_t kPiece = 256;

}  // namespace

Resampler::Taps Resampler::triangle_taps(int64_t samples, double covered, int64_t size) {
  const double step = covered / static_cast<double>(size);
  const double radius = std::max(step, 1.0);
  const int64_t reach = step == 1 ? 1 : static_cast<int64_t>(std::ceil(2 * radius));
  Taps taps{.count = std::min(reach, samples)};
  std::vector<double> weights(taps.count);
  for (int64_t i = 0; i < size; ++i) {
    const double centre = ((static_cast<double>(i) + 0.5) * step) - 0.5;
    const int64_t start = std::clamp<int64_t>(static_cast<int64_t>(std::floor(centre - radius)) + 1,
                                              0, samples - taps.count);
    double total = 0;
    for (int64_t t = 0; t < taps.count; ++t) {
      weights[t] = std::max(1 - (std::abs(static_cast<double>(start + t) - centre) / radius), 0.0);
      total += weights[t];
    }
    taps.starts.push_back(start);
    for (const double weight : weights) {
      taps.weights.push_back(static_cast<float>(weight / total));
    }
  }
  return taps;
}

Resampler::Resampler(const Plane& plane, kernels::Extent from, kernels::Extent to)
    : rows_(triangle_taps(plane.height, static_cast<double>(from.rows) / plane.spacing, to.rows)),
      columns_(triangle_taps(plane.width, static_cast<double>(from.columns) / plane.spacing,
                             to.columns)),
      piece_(kBand * kPiece),
      turned_(plane.width * plane.channels * kBand) {
  for (int64_t& start : columns_.starts) {
    start *= plane.channels * kBand;
  }
}

void Resampler::resample(const kernels::MicroKernels& micro, const Plane& plane, int64_t first,
                         int64_t count, float* band) {
  std::array<int64_t, kBand> starts = {};
  for (int64_t row = 0; row < count; ++row) {
    starts[row] = rows_.starts[first + row] * plane.stride;
  }
  const int64_t samples = plane.width * plane.channels;
  for (int64_t done = 0; done < samples; done += kPiece) {
    const int64_t length = std::min(kPiece, samples - done);
    micro.mix_rows({.x = plane.data + (done * plane.sample_size),
                    .element_size = plane.sample_size,
                    .starts = starts.data(),
                    .stride = plane.stride,
                    .taps = rows_.count,
                    .weights = {&rows_.weights[first * rows_.count], rows_.count},
                    .y = {piece_.data(), kPiece},
                    .extent = {count, length}});
    micro.transpose({piece_.data(), kPiece}, {&turned_[done * kBand], kBand}, {length, kBand});
  }

  const int64_t width = std::ssize(columns_.starts);
  for (int64_t channel = 0; channel < plane.channels; ++channel) {
    micro.mix_rows({.x = &turned_[channel * kBand],
                    .starts = columns_.starts.data(),
                    .stride = plane.channels * kBand,
                    .taps = columns_.count,
                    .weights = {columns_.weights.data(), columns_.count},
                    .y = {band + (channel * width * kBand), kBand},
                    .extent = {width, kBand}});
  }
}

}  // namespace trivet::image
