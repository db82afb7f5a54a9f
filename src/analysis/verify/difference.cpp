#include "analysis/verify/difference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/elements.h"

namespace trivet {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Kernels take denormals for zeros, so results below about this say nothing.
constexpr double kLeastSize = 1e-30;

}  // namespace

double error_of(const Tensor& found, const Tensor& expected) {
  if (found.shape() != expected.shape()) {
    return kInfinity;
  }
  const std::vector<double> a = read_elements<double>(found);
  const std::vector<double> b = read_elements<double>(expected);
  double worst = 0;
  double largest = is_float(expected.dtype()) ? kLeastSize : 1;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      worst = std::max(worst, std::abs(a[i] - b[i]));
      largest = std::max(largest, std::abs(b[i]));
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      return kInfinity;
    }
  }
  // Doubles cannot tell large integers apart.
  const bool hides_a_step =
      worst == 0 && is_integer(found.dtype()) && found.dtype() == expected.dtype() &&
      !std::equal(found.data(), found.data() + found.byte_size(), expected.data());
  return (hides_a_step ? 1 : worst) / largest;
}

double error_of(const Datum& found, const Datum& expected) {
  if (found.sequence.size() != expected.sequence.size()) {
    return kInfinity;
  }
  double worst = error_of(found.tensor, expected.tensor);
  for (size_t i = 0; i < found.sequence.size(); ++i) {
    worst = std::max(worst, error_of(found.sequence[i], expected.sequence[i]));
  }
  return worst;
}

double worst_error(std::span<const Datum> found, std::span<const Datum> expected) {
  double worst = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    worst = std::max(worst, error_of(found[i], expected[i]));
  }
  return worst;
}

bool Summary::resembles(const Summary& other, double tolerance) const {
  const auto is_near = [&](double a, double b) { return std::abs(a - b) <= tolerance * b; };
  return count == other.count && is_near(mean_size, other.mean_size) &&
         is_near(largest_size, other.largest_size);
}

Summary summarize(const Tensor& tensor) {
  Summary summary{.count = tensor.size()};
  for (const double value : read_elements<double>(tensor)) {
    summary.has_nan = summary.has_nan || std::isnan(value);
    summary.has_infinity = summary.has_infinity || std::isinf(value);
    if (std::isfinite(value)) {
      summary.mean_size += std::abs(value) / static_cast<double>(summary.count);
      summary.largest_size = std::max(summary.largest_size, std::abs(value));
    }
  }
  return summary;
}

}  // namespace trivet
