#include "analysis/verify/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "analysis/verify/difference.h"
#include "base/elements.h"
#include "base/error.h"
#include "trivet/operators.h"

namespace trivet {
namespace {

// So a piece that magnifies errors by less than its inverse keeps its tolerance.
constexpr double kShareOfTolerance = 0.2;

// The polynomials for GELU and its like are this close, for operands of about 1 or more.
constexpr double kErrorOfApproximations = 1e-6;

Datum shaken(const Datum& datum, double amount, std::minstd_rand& dice) {
  if (!is_float(datum.tensor.dtype()) || datum.sequence.size() > 0) {
    return datum;
  }
  std::vector<double> numbers = read_elements<double>(datum.tensor);
  std::uniform_real_distribution factor(1 - amount, 1 + amount);
  std::ranges::for_each(numbers, [&](double& number) { number *= factor(dice); });
  return {make_tensor(datum.tensor.dtype(), datum.tensor.shape(), numbers)};
}

double largest_in(const Datum& datum) {
  return summarize(datum.tensor).largest_size;
}

}  // namespace

double sensitivity_of(const Piece& piece, double tolerance, LiveValues& reference,
                      PieceRunner& runner) {
  std::minstd_rand dice;  // NOLINT(bugprone-random-generator-seed): the same verdict each time
  std::map<uint32_t, Datum> operands;
  const auto read = [&](Value value) -> const Datum& {
    if (!operands.contains(value.index())) {
      operands[value.index()] = shaken(reference(value), kShareOfTolerance * tolerance, dice);
    }
    return operands[value.index()];
  };
  const std::vector<Datum> expected = reference.read(piece.results());
  double error = 0;
  try {
    error = worst_error(runner.run_on_reference(piece, read), expected);
  } catch (const Error&) {
    return 0;
  }
  if (const Node last = piece.nodes.back(); last.op().is<op::Unary>()) {
    const double slip =
        kErrorOfApproximations * std::min(largest_in(reference(last.input(0))), 1.0);
    error += slip / std::max(largest_in(expected.back()), slip);
  }
  return std::isfinite(error) ? error : 0;
}

}  // namespace trivet
