// The operators of trivet/operators/selection.h.
#include "trivet/operators/selection.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "kernels/overlap.h"
#include "ops/define.h"
#include "ops/geometry.h"
#include "ops/runs.h"
#include "ops/scalar.h"

namespace trivet {
namespace {

void set_integers(Tensor& output, const Shape& shape, const std::vector<int64_t>& values) {
  output.resize(DataType::i64, shape);
  write_elements(values, output);
}

void infer(const op::NonZero& /*non_zero*/, Inference& in) {
  in.expect_operands(1);
  in.output(DataType::i64,
            Dims{in.shape(0) ? std::ssize(*in.shape(0)) : Dim::unknown(), Dim::unknown()});
}

void evaluate(const op::NonZero& /*non_zero*/, Evaluation& run) {
  const Shape& shape = run.shape(0);
  std::vector<int64_t> found;
  for (int64_t position = 0; const double value : run.read<double>(0)) {
    if (value != 0) {
      found.push_back(position);
    }
    ++position;
  }
  const Shape strides = strides_of(shape);
  std::vector<int64_t> coordinates;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (const int64_t position : found) {
      coordinates.push_back(position / strides[axis] % shape[axis]);
    }
  }
  set_integers(run.output(), {std::ssize(shape), std::ssize(found)}, coordinates);
}

void infer(const op::NonMaxSuppression& /*suppression*/, Inference& in) {
  in.expect_operands(2, 3);
  in.shared_dtype({0, 1}, Types::floats);
  const Dims scores = in.shape(1, 3);
  in.expect_shape(0, {scores[0], scores[2], 4});
  in.expect_scalar(2, Types::indices);
  in.expect_scalar(3, Types::floats);
  in.expect_scalar(4, Types::floats);
  in.output(DataType::i64, Dims{Dim::unknown(), 3});
}

using Box = std::array<float, 4>;

std::vector<Box> boxes_of(const std::vector<float>& numbers, bool centred) {
  std::vector<Box> boxes(numbers.size() / 4);
  for (size_t i = 0; i < boxes.size(); ++i) {
    for (size_t axis = 0; axis < 2; ++axis) {
      const float a = numbers[(4 * i) + axis];
      const float b = numbers[(4 * i) + axis + 2];
      boxes[i][axis] = centred ? a - (b / 2) : std::min(a, b);
      boxes[i][axis + 2] = centred ? a + (b / 2) : std::max(a, b);
    }
  }
  return boxes;
}

struct Thresholds {
  int64_t most = 0;
  float overlap = 0;
  std::optional<float> score;
};

std::vector<int64_t> surviving(std::span<const Box> boxes, std::span<const float> scores,
                               const Thresholds& thresholds) {
  std::vector<int64_t> candidates;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (!thresholds.score || scores[i] > *thresholds.score) {
      candidates.push_back(i);
    }
  }
  std::ranges::stable_sort(
      candidates, [&](int64_t a, int64_t b) { return sorts_before(scores[b], scores[a]); });
  std::vector<int64_t> kept;
  for (const int64_t candidate : candidates) {
    const auto suppresses = [&](int64_t better) {
      return kernels::intersection_over_union(boxes[better].data(), boxes[candidate].data()) >
             thresholds.overlap;
    };
    if (std::ssize(kept) < thresholds.most && std::ranges::none_of(kept, suppresses)) {
      kept.push_back(candidate);
    }
  }
  return kept;
}

void evaluate(const op::NonMaxSuppression& suppression, Evaluation& run) {
  const Thresholds thresholds{
      .most = run.scalar<int64_t>(2),
      .overlap = run.scalar<float>(3),
      .score = run.has(4) ? std::optional(run.scalar<float>(4)) : std::nullopt};
  const std::vector<Box> boxes = boxes_of(run.read<float>(0), suppression.centred);
  const std::vector<float> scores = run.read<float>(1);
  const int64_t classes = run.shape(1)[1];
  const int64_t count = run.shape(1)[2];
  std::vector<int64_t> rows;
  for (int64_t list = 0; list * count < std::ssize(scores); ++list) {
    const int64_t image = list / classes;
    for (const int64_t box :
         surviving(std::span(boxes).subspan(image * count, count),
                   std::span(scores).subspan(list * count, count), thresholds)) {
      rows.insert(rows.end(), {image, list % classes, box});
    }
  }
  set_integers(run.output(), {std::ssize(rows) / 3, 3}, rows);
}

void describe(const op::NonMaxSuppression& suppression, AttributeText& text) {
  text.add("centred", suppression.centred);
}

void infer(const op::Unique& unique, Inference& in) {
  in.expect_operands(1);
  const std::optional<Dims>& x = in.shape(0);
  std::optional<Dims> distinct = unique.axis ? x : unknown_dims(1);
  Dim slices = x ? product(*x) : Dim::unknown();
  if (unique.axis && x) {
    slices = std::exchange((*distinct)[normalize_axis(*unique.axis, x->size())], Dim::unknown());
  }
  in.output(in.dtype(0), std::move(distinct));
  in.output(DataType::i64, unknown_dims(1));
  in.output(DataType::i64, Dims{slices});
  in.output(DataType::i64, unknown_dims(1));
}

// For each slice along the axis, the first that equals it; and those firsts, in ascending order of
// their elements.
struct Duplicates {
  std::vector<int64_t> original;
  std::vector<int64_t> firsts;
};

template <WideType T>
Duplicates find_duplicates(const Tensor& x, size_t axis) {
  const Lanes lanes(x.shape(), axis);
  const std::vector<T> values =
      read_elements<T>(permuted(x.reshaped({lanes.outer, lanes.length, lanes.inner}), {1, 0, 2}));
  const auto slice = [&](int64_t i) {
    return std::span(values).subspan(i * lanes.count(), lanes.count());
  };
  const auto precedes = [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(slice(a), slice(b), sorts_before<T>);
  };
  std::vector<int64_t> order(lanes.length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, precedes);
  Duplicates found{.original = order};
  for (const int64_t i : order) {
    if (found.firsts.empty() || precedes(found.firsts.back(), i)) {
      found.firsts.push_back(i);
    }
    found.original[i] = found.firsts.back();
  }
  return found;
}

void evaluate(const op::Unique& unique, Evaluation& run) {
  const Tensor x = unique.axis ? run.input(0) : run.input(0).reshaped({run.input(0).size()});
  const size_t axis = normalize_axis(unique.axis.value_or(0), x.rank());
  auto [inverse, firsts] =
      with_wide_type(x.dtype(), [&]<class T>(T) { return find_duplicates<T>(x, axis); });
  if (!unique.sorted) {
    std::ranges::sort(firsts);
  }
  std::vector<int64_t> places(inverse.size());
  for (int64_t place = 0; const int64_t first : firsts) {
    places[first] = place++;
  }
  std::vector<int64_t> counts(firsts.size());
  for (int64_t& entry : inverse) {
    entry = places[entry];
    ++counts[entry];
  }
  Shape shape = x.shape();
  shape[axis] = std::ssize(firsts);
  run.output().resize(x.dtype(), shape);
  take(x, axis, firsts, run.output());
  set_integers(run.output(1), {std::ssize(firsts)}, firsts);
  set_integers(run.output(2), {std::ssize(inverse)}, inverse);
  set_integers(run.output(3), {std::ssize(counts)}, counts);
}

void describe(const op::Unique& unique, AttributeText& text) {
  text.add("axis", unique.axis);
  text.add("sorted", unique.sorted);
}

constexpr OpTraits kDynamic = {.dynamic = true};

}  // namespace

const OpKind op::NonZero::kind = define<NonZero, infer, evaluate>("NonZero", kDynamic);
const OpKind op::NonMaxSuppression::kind = define<NonMaxSuppression, infer, evaluate, describe>(
    "NonMaxSuppression", {.dynamic = true, .slow = true});
const OpKind op::Unique::kind = define<Unique, infer, evaluate, describe>("Unique", kDynamic);

}  // namespace trivet
