// Rotate and CachedAttention.
#include <algorithm>
#include <cmath>

#include "base/half.h"
#include "ops/define.h"
#include "trivet/operators/language.h"

namespace trivet {
namespace {

using enum op::CachedAttention::Operand;

constexpr int64_t kPage = op::CachedAttention::kPage;

void infer(const op::Rotate& /*rotate*/, Inference& in) {
  in.expect_operands(3);
  require(in.shared_dtype({0, 1, 2}) == DataType::f32, "it takes float32");
  const Dims x = in.shape(0, 3);
  const Dim pairs = in.shape(1, 2)[1];
  in.expect_shape(1, {x[0], pairs});
  in.expect_shape(2, {x[0], pairs});
  require(!is_below(x[2], pairs * 2), "a head of {} has no {} pairs", x[2], pairs);
  in.output(DataType::f32, x);
}

void evaluate(const op::Rotate& rotate, Evaluation& run) {
  const int64_t heads = run.shape(0)[1];
  const int64_t depth = run.shape(0)[2];
  const int64_t pairs = run.shape(1)[1];
  std::vector<double> x = run.read<double>(0);
  const std::vector<double> cosines = run.read<double>(1);
  const std::vector<double> sines = run.read<double>(2);
  for (int64_t head = 0; head < std::ssize(x) / depth; ++head) {
    for (int64_t i = 0; i < pairs; ++i) {
      const int64_t angle = (head / heads * pairs) + i;
      double& first = x[(head * depth) + (rotate.neighbours ? 2 * i : i)];
      double& second = x[(head * depth) + (rotate.neighbours ? (2 * i) + 1 : pairs + i)];
      std::tie(first, second) = std::pair((first * cosines[angle]) - (second * sines[angle]),
                                          (first * sines[angle]) + (second * cosines[angle]));
    }
  }
  run.write(x);
}

void describe(const op::Rotate& rotate, AttributeText& text) {
  text.add("neighbours", rotate.neighbours);
}

void infer(const op::CachedAttention& attention, Inference& in) {
  in.expect_operands(5);
  require(in.shared_dtype({query, key, value}) == DataType::f32, "it takes float32");
  require(in.dtype(cache) == DataType::f16, "the cache must be float16");
  require(in.dtype(position) == DataType::i32, "the position must be int32");
  require(attention.window >= 0 && attention.window <= std::numeric_limits<int32_t>::max(),
          "the window cannot be {}", attention.window);
  in.expect_scalar(position);
  const Dims queries = in.shape(query, 3);
  const Dims pages = in.shape(cache, 4);
  const Dim& groups = pages[1];
  require(groups != 0 && queries[1] != 0 && !is_indivisible(queries[1], groups),
          "{} heads cannot share {} groups", queries[1], groups);
  in.expect_shape(key, {queries[0], groups, queries[2]});
  in.expect_shape(value, {queries[0], groups, queries[2]});
  in.expect_shape(cache, {pages[0], groups, 2, queries[2] * kPage});
  require(!is_below(pages[0] * kPage, queries[0]), "a cache of {} pages has no room for {} tokens",
          pages[0], queries[0]);
  in.output(DataType::f32, queries);
  in.output(DataType::f16, pages);
}

// One group's keys and values.
class CachedGroup {
 public:
  CachedGroup(Tensor& cache, int64_t group)
      : depth_(cache.shape()[3] / kPage),
        page_size_(cache.shape()[1] * 2 * kPage * depth_),
        first_(reinterpret_cast<uint16_t*>(cache.data()) + (group * 2 * kPage * depth_)) {}

  uint16_t& key(int64_t at, int64_t i) const { return page_of(at)[(i * kPage) + (at % kPage)]; }
  uint16_t& value(int64_t at, int64_t i) const {
    return page_of(at)[((kPage + (at % kPage)) * depth_) + i];
  }

  // Replaces a query with its result, over the keys from `first` to `last`.
  void attend(double* head, double scale, int64_t first, int64_t last) const {
    std::vector<double> scores(last + 1 - first);
    for (int64_t at = first; at <= last; ++at) {
      for (int64_t i = 0; i < depth_; ++i) {
        scores[at - first] += scale * head[i] * f16_to_float(key(at, i));
      }
    }
    const double peak = std::ranges::max(scores);
    double total = 0;
    for (double& score : scores) {
      total += score = std::exp(score - peak);
    }
    std::fill_n(head, depth_, 0);
    for (int64_t at = first; at <= last; ++at) {
      for (int64_t i = 0; i < depth_; ++i) {
        head[i] += scores[at - first] / total * f16_to_float(value(at, i));
      }
    }
  }

 private:
  uint16_t* page_of(int64_t at) const { return first_ + (at / kPage * page_size_); }

  int64_t depth_;
  int64_t page_size_;
  uint16_t* first_;
};

void evaluate(const op::CachedAttention& attention, Evaluation& run) {
  const int64_t tokens = run.shape(query)[0];
  const int64_t heads = run.shape(query)[1];
  const int64_t depth = run.shape(query)[2];
  const int64_t groups = run.shape(cache)[1];
  const auto start = run.scalar<int64_t>(position);
  const int64_t latest = (run.shape(cache)[0] * kPage) - tokens;
  require(start >= 0 && start <= latest, "the index {} is out of range: it must be from 0 to {}",
          start, latest);

  Tensor& extended = run.output(1);
  if (const Tensor& earlier = run.input(cache); earlier.data() != extended.data()) {
    std::copy_n(earlier.data(), earlier.byte_size(), extended.data());
  }
  const std::vector<float> keys = run.read<float>(key);
  const std::vector<float> values = run.read<float>(value);
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const CachedGroup group(extended, i / depth % groups);
    const int64_t at = start + (i / depth / groups);
    group.key(at, i % depth) = float_to_f16(keys[i]);
    group.value(at, i % depth) = float_to_f16(values[i]);
  }

  std::vector<double> results = run.read<double>(query);
  for (int64_t head = 0; head < tokens * heads; ++head) {
    const int64_t at = start + (head / heads);
    const int64_t first = attention.window > 0 ? at + 1 - attention.window : 0;
    CachedGroup(extended, head % heads / (heads / groups))
        .attend(&results[head * depth], attention.scale, std::max<int64_t>(first, 0), at);
  }
  run.write(results);
}

void describe(const op::CachedAttention& attention, AttributeText& text) {
  text.add("scale", attention.scale);
  text.add("window", attention.window);
}

}  // namespace

const OpKind op::Rotate::kind = define<Rotate, infer, evaluate, describe>("Rotate");
const OpKind op::CachedAttention::kind = define<CachedAttention, infer, evaluate, describe>(
    "CachedAttention", {.heavy = true, .checks_elements = true, .updated_operand = cache});

}  // namespace trivet
