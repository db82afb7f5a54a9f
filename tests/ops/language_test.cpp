// Rotations and masked attention, on examples that are small enough to work by hand.
#include <numbers>

#include "ops/check.h"

namespace trivet::test {
namespace {

Tensor halves(const Shape& shape, const std::vector<double>& values) {
  return results_of(op::Cast{DataType::f16}, {f32(shape, values)})[0];
}

TEST(Rotate, PairsHalvesOrNeighbours) {
  // A quarter of a turn, then half of one.
  const Inputs inputs = {counting({1, 1, 5}, 1), f32({1, 2}, {0, -1}), f32({1, 2}, {1, 0})};
  check(op::Rotate{}, inputs, {f32({1, 1, 5}, {-3, -2, 1, -4, 5})});
  check(op::Rotate{.neighbours = true}, inputs, {f32({1, 1, 5}, {-2, 1, -3, -4, 5})});
}

TEST(MaskedAttention, WeighsWhatItsMaskLetsItSee) {
  // With this scale, the keys weigh 1, 2 and 4.
  const op::MaskedAttention attention{.scale = std::numbers::ln2_v<float>};
  const Tensor query = f32({1, 2, 1, 1}, {1, 1});
  const Tensor key = halves({1, 3, 1, 1}, {0, 1, 2});
  const Tensor value = halves({1, 3, 1, 1}, {21, 42, 0});
  const Tensor mask = halves({1, 2, 2}, {0, 0, -kInfinity, -kInfinity});
  check(attention, {query, key, value}, {f32({1, 2, 1, 1}, {15, 15})});
  check(attention, {query, key, value, mask}, {f32({1, 2, 1, 1}, {35, 0})});
  check(attention, {query, key, value, mask, floats({std::numbers::ln2})},
        {f32({1, 2, 1, 1}, {21, 0})});
  // The cap holds the last two to a weight of 2.
  check(op::MaskedAttention{.scale = 100, .cap = std::numbers::ln2_v<float>}, {query, key, value},
        {f32({1, 2, 1, 1}, {21, 21})});
  check_refused(attention, {query, key, value, halves({1, 2, 4}, std::vector(8, 0.0))},
                "a mask of 4 keys does not suit 3");
  check_refused(attention, {query, query, query}, "must be float16");
}

}  // namespace
}  // namespace trivet::test
