#include "analysis/quantize/range.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace trivet {
namespace {

std::vector<float> long_tailed() {
  std::seed_seq seed{1};
  std::mt19937 engine(seed);
  std::exponential_distribution<float> distribution;
  std::vector<float> numbers(200'000);
  std::ranges::generate(numbers, [&] { return distribution(engine); });
  return numbers;
}

Range range_of(const std::vector<float>& numbers) {
  Range range;
  range.widen(numbers);
  return range;
}

double squared_error(const std::vector<float>& numbers, float high) {
  const double step = high / 255.0;
  double sum = 0;
  for (const float number : numbers) {
    sum += std::pow((std::round(std::min(number, high) / step) * step) - number, 2);
  }
  return sum;
}

TEST(Range, HoldsZeroAndWhatIsFinite) {
  const Range range = range_of({2, NAN, 5.1F, INFINITY, -INFINITY});
  EXPECT_EQ(range.low, 0);
  EXPECT_FLOAT_EQ(range.levels().scales.at(0), 0.02F);
  EXPECT_EQ(range_of({-1, 4}).levels().zero_points.at(0), 51);
  EXPECT_EQ(range_of({0, 0}).levels().scales.at(0), 1);
}

TEST(Histogram, APercentileIsThatOfTheDistribution) {
  const std::vector<float> numbers = long_tailed();
  Histogram histogram(range_of(numbers));
  histogram.add(numbers);
  EXPECT_NEAR(histogram.without_outliers(99).high, -std::log(0.01), 0.05);
  EXPECT_EQ(histogram.without_outliers(100).high, std::ranges::max(numbers));
}

TEST(Histogram, NoOtherRangeRoundsWithMuchLessError) {
  const std::vector<float> numbers = long_tailed();
  const Range whole = range_of(numbers);
  Histogram histogram(whole);
  histogram.add(numbers);
  const float best = histogram.with_least_error().high;
  EXPECT_LT(best, whole.high);
  for (int step = 10; step <= 30; ++step) {
    const float other = whole.high * static_cast<float>(step) / 30;
    EXPECT_LT(squared_error(numbers, best), 1.01 * squared_error(numbers, other));
  }
}

}  // namespace
}  // namespace trivet
