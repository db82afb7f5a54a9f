#include "analysis/quantize/range.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/requantize.h"

namespace trivet {
namespace {

constexpr size_t kBins = 4096;
constexpr size_t kBinsInAStep = 16;  // of the search
constexpr double kSteps = 255;

// Of some bins' numbers.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  Moments operator-(const Moments& other) const {
    return {count - other.count, sum - other.sum, squares - other.squares};
  }

  double squared_distance_from(double point) const {
    return squares - (2 * point * sum) + (point * point * count);
  }
};

}  // namespace

void Range::widen(std::span<const float> numbers) {
  for (const float number : numbers) {
    if (std::isfinite(number)) {
      low = std::min(low, number);
      high = std::max(high, number);
    }
  }
}

Quantization Range::levels() const {
  const auto step = static_cast<float>((double{high} - low) / kSteps);
  const float scale = std::isnormal(step) ? step : 1;
  return {{scale}, {nearest_level(-low / scale, levels_of(DataType::u8))}};
}

Histogram::Histogram(Range range) : range_(range), counts_(kBins) {}

double Histogram::edge(size_t bin) const {
  return std::lerp(double{range_.low}, double{range_.high}, static_cast<double>(bin) / kBins);
}

void Histogram::add(std::span<const float> numbers) {
  const double width = double{range_.high} - range_.low;
  for (const float number : width > 0 ? numbers : numbers.first(0)) {
    if (number != 0 && std::isfinite(number)) {
      const double place = (double{number} - range_.low) / width * kBins;
      ++counts_[static_cast<size_t>(std::clamp<double>(place, 0, kBins - 1))];
    }
  }
}

Range Histogram::without_outliers(double percentile) const {
  const double outliers = std::reduce(counts_.begin(), counts_.end()) * (1 - (percentile / 100));
  size_t first = 0;
  size_t last = kBins;
  double below = counts_.front();
  while (first + 1 < last && below < outliers) {
    below += counts_[++first];
  }
  double above = counts_.back();
  while (first + 1 < last && above < outliers) {
    --last;
    above += counts_[last - 1];
  }
  return {static_cast<float>(std::min(edge(first), 0.0)),
          static_cast<float>(std::max(edge(last), 0.0))};
}

// A number within the range is off by an even share of a step, and any other by its distance.
Range Histogram::with_least_error() const {
  std::vector<Moments> below(kBins + 1);
  for (size_t bin = 0; bin < kBins; ++bin) {
    const double middle = (edge(bin) + edge(bin + 1)) / 2;
    const auto& [count, sum, squares] = below[bin];
    below[bin + 1] = {count + counts_[bin], sum + (counts_[bin] * middle),
                      squares + (counts_[bin] * middle * middle)};
  }
  Range best = range_;
  double least = std::numeric_limits<double>::infinity();
  for (size_t first = 0; first < kBins && edge(first) <= 0; first += kBinsInAStep) {
    for (size_t last = kBins; last > first && edge(last) >= 0; last -= kBinsInAStep) {
      const double step = (edge(last) - edge(first)) / kSteps;
      const double error = ((below[last] - below[first]).count * step * step / 12) +
                           below[first].squared_distance_from(edge(first)) +
                           (below[kBins] - below[last]).squared_distance_from(edge(last));
      if (error < least) {
        least = error;
        best = {static_cast<float>(edge(first)), static_cast<float>(edge(last))};
      }
    }
  }
  return best;
}

}  // namespace trivet
