// Resizes a plane, a band of rows at a time. The band is turned on its side once its rows are
// mixed, so that mixing its columns takes whole vectors too.
#pragma once

#include <vector>

#include "kernels/micro_kernels.h"
#include "runtime/image/planes.h"

namespace trivet::image {

inline constexpr int64_t kBand = 16;

class Resampler {
 public:
  Resampler() = default;
  // From the part of the plane that an image of `from` pixels covers.
  Resampler(const Plane& plane, kernels::Extent from, kernels::Extent to);

  // Writes `count` rows, from `first` on, as [channels, width, kBand].
  void resample(const kernels::MicroKernels& micro, const Plane& plane, int64_t first,
                int64_t count, float* band);

 private:
  // What each row or column of the result takes from the plane's.
  struct Taps {
    int64_t count = 0;
    std::vector<int64_t> starts;
    std::vector<float> weights;  // `count` for each, which sum to 1
  };

  static Taps triangle_taps(int64_t samples, double covered, int64_t size);

  Taps rows_;
  Taps columns_;
  std::vector<float> piece_;   // [kBand, some samples]
  std::vector<float> turned_;  // [the plane's width, channels, kBand]
};

}  // namespace trivet::image
