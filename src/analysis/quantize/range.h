// The numbers that a tensor held over the calibration, and the levels that best cover them.
#pragma once

#include <span>
#include <vector>

#include "trivet/quantize.h"

namespace trivet {

// It always holds 0.
struct Range {
  float low = 0;
  float high = 0;

  // By the numbers that are finite.
  void widen(std::span<const float> numbers);

  // As uint8.
  Quantization levels() const;
};

class Histogram {
 public:
  explicit Histogram(Range range);

  // Numbers beyond the range count as its ends. Zeros do not count, since they are always a level.
  void add(std::span<const float> numbers);

  Range without_outliers(double percentile) const;
  Range with_least_error() const;

 private:
  // The least number of a bin, or the greatest of the last.
  double edge(size_t bin) const;

  Range range_;
  std::vector<double> counts_;
};

}  // namespace trivet
