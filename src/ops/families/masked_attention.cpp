// MaskedAttention.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/define.h"
#include "trivet/operators/language.h"

namespace trivet {
namespace {

using enum op::MaskedAttention::Operand;

constexpr double kHidden = -std::numeric_limits<double>::infinity();

void infer(const op::MaskedAttention& attention, Inference& in) {
  in.expect_operands(3, 2);
  require(in.shared_dtype({query, sinks}) == DataType::f32, "queries and sinks must be float32");
  require(in.shared_dtype({key, value, mask}) == DataType::f16,
          "keys, values and the mask must be float16");
  require(std::isfinite(attention.cap), "the cap cannot be {}", attention.cap);
  Dims queries = in.shape(query, 4);
  const Dims keys = in.shape(key, 4);
  const Dim value_depth = in.shape(value, 4)[3];
  const Dim& groups = keys[2];
  require(groups != 0 && !is_indivisible(queries[2], groups), "{} heads cannot share {} groups",
          queries[2], groups);
  require(keys[1] != 0 && queries[3] != 0, "there are no keys");
  in.expect_shape(key, {queries[0], keys[1], groups, queries[3]});
  in.expect_shape(value, {queries[0], keys[1], groups, value_depth});
  in.expect_shape(sinks, {queries[2]});
  if (in.has(mask)) {
    const Dims sizes = in.shape(mask, 3);
    in.expect_broadcasts_to(mask, {queries[0], queries[1], sizes[2]});
    in.expect_shape(mask, {sizes[0], queries[1], sizes[2]});
    require(sizes[2] != 0 && !is_below(keys[1], sizes[2]), "a mask of {} keys does not suit {}",
            sizes[2], keys[1]);
  }
  queries[3] = value_depth;
  in.output(DataType::f32, queries);
}

// Replaces the scores with their weights.
void weigh(std::vector<double>& scores, double sink) {
  const double peak = std::max(std::ranges::max(scores), sink);
  double total = std::exp(sink - peak);
  for (double& score : scores) {
    total += score = std::exp(score - peak);
  }
  for (double& score : scores) {
    score = peak == kHidden ? 0 : score / total;
  }
}

void evaluate(const op::MaskedAttention& attention, Evaluation& run) {
  const int64_t tokens = run.shape(query)[1];
  const int64_t heads = run.shape(query)[2];
  const int64_t depth = run.shape(query)[3];
  const int64_t positions = run.shape(key)[1];
  const int64_t groups = run.shape(key)[2];
  const int64_t value_depth = run.shape(value)[3];
  const int64_t seen = run.has(mask) ? run.shape(mask)[2] : positions;
  const std::vector<float> queries = run.read<float>(query);
  const std::vector<float> keys = run.read<float>(key);
  const std::vector<float> values = run.read<float>(value);
  const std::vector<float> biases = run.read<float>(mask);
  const std::vector<double> sink_scores = run.read<double>(sinks);

  std::vector<double> results(run.output().size());
  std::vector<double> scores(seen);
  for (int64_t row = 0; row < std::ssize(results) / value_depth; ++row) {
    const int64_t token = row / heads;  // counted through the whole batch
    const int64_t first = (token / tokens * positions * groups) + (row % heads / (heads / groups));
    for (int64_t at = 0; at < seen; ++at) {
      double sum = 0;
      for (int64_t i = 0; i < depth; ++i) {
        sum += double{queries[(row * depth) + i]} * keys[((first + (at * groups)) * depth) + i];
      }
      sum *= attention.scale;
      scores[at] = attention.cap != 0 ? attention.cap * std::tanh(sum / attention.cap) : sum;
      scores[at] += biases.empty() ? 0 : biases[((token * seen) + at) % biases.size()];
    }
    weigh(scores, sink_scores.empty() ? kHidden : sink_scores[row % heads]);
    for (int64_t at = 0; at < seen; ++at) {
      for (int64_t i = 0; i < value_depth; ++i) {
        results[(row * value_depth) + i] +=
            scores[at] * values[((first + (at * groups)) * value_depth) + i];
      }
    }
  }
  run.write(results);
}

void describe(const op::MaskedAttention& attention, AttributeText& text) {
  text.add("scale", attention.scale);
  text.add("cap", attention.cap);
}

}  // namespace

const OpKind op::MaskedAttention::kind =
    define<MaskedAttention, infer, evaluate, describe>("MaskedAttention", {.heavy = true});

}  // namespace trivet
