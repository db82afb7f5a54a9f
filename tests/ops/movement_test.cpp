// Operators that reshape, move, index and select elements.
#include "ops/check.h"

namespace trivet::test {
namespace {

TEST(Shapes, AreReadAndChanged) {
  const Tensor x = counting({2, 1, 3});
  check(op::ShapeOf{.start = -2}, {x}, {list({1, 3})});
  check(op::ShapeOf{.start = 2, .end = 1}, {x}, {list({})});
  check(op::Identity{}, {x}, {x});
  check(op::Reshape{}, {x, list({3, -1})}, {counting({3, 2})});
  check(op::Reshape{.zero_copies_size = true}, {x, list({0, -1}, DataType::i32)},
        {counting({2, 3})});
  check(op::Reshape{.zero_copies_size = true}, {counting({0, 4, 2}), list({0, -1})},
        {counting({0, 8})});
  check(op::Squeeze{}, {x}, {counting({2, 3})});
  check(op::Squeeze{}, {x, list({-2})}, {counting({2, 3})});
  check(op::Unsqueeze{}, {x, list({-1, 0})}, {counting({1, 2, 1, 3, 1})});
  check(op::Flatten{.axis = 3}, {x}, {counting({6, 1})});
  check_refused(op::Reshape{}, {x, list({4, -1})}, "no size for the -1");
  check_refused(op::Reshape{}, {x, list({-1, -1})}, "one -1");
  check_refused(op::Reshape{}, {x, list({5})}, "another number of elements");
  check_refused(op::Squeeze{}, {x, list({0})}, "axis 0 must have size 1");
  check_refused(op::Identity{}, {x, x}, "at most 1 operands");
}

TEST(Range, StopsBeforeItsLimit) {
  check(op::Range{}, {i64({}, {10}), i64({}, {4}), i64({}, {-4})}, {list({10, 6})});
  check(op::Range{}, {f32({}, {1}), f32({}, {2}), f32({}, {0.5})}, {floats({1, 1.5})});
  check(op::Range{}, {f32({}, {2}), f32({}, {1}), f32({}, {1})}, {floats({})});
  check_refused(op::Range{}, {list({0}), list({1}), list({0})}, "the step is 0");
  check_refused(op::Range{}, {floats({0}), floats({kInfinity}), floats({1})}, "has no end");
}

TEST(Transpose, PermutesAxes) {
  check(op::Transpose{}, {counting({2, 3})}, {f32({3, 2}, {0, 3, 1, 4, 2, 5})});
  check(op::Transpose{{1, 2, 0}}, {counting({2, 2, 2})},
        {f32({2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7})});
  check_refused(op::Transpose{{0, 0}}, {counting({2, 2})}, "listed twice");
  check_refused(op::Transpose{{1, 0}}, {counting({2, 2, 2})}, "must have 2 axes");
}

TEST(Transpose, CoversSeveralStrips) {
  std::vector<double> expected;
  for (int column = 0; column < 5; ++column) {
    for (int row = 0; row < 70; ++row) {
      expected.push_back((row * 5) + column);
    }
  }
  check(op::Transpose{}, {counting({70, 5})}, {f32({5, 70}, expected)});
}

TEST(Concat, JoinsPartsOfAnyLength) {
  check(op::Concat{-1}, {counting({2, 1}), counting({2, 0}), counting({2, 2}, 5)},
        {f32({2, 3}, {0, 5, 6, 1, 7, 8})});
  check(op::Concat{}, {list({1}), list({2, 3})}, {list({1, 2, 3})});
  check_refused(op::Concat{}, {counting({2, 1}), counting({2, 2})}, "sizes differ: 1 and 2");
  check_refused(op::Concat{}, {}, "operand 0 is missing");
}

TEST(Slice, ClampsItsBounds) {
  const Tensor x = list({0, 1, 2, 3});
  const auto bounds = [&](int64_t start, int64_t end, int64_t step) {
    return Inputs{x, list({start}), list({end}), kAbsent, list({step})};
  };
  check(op::Slice{}, bounds(-1, kLowest, -1), {list({3, 2, 1, 0})});
  check(op::Slice{}, bounds(1, kLargest, 2), {list({1, 3})});
  check(op::Slice{}, bounds(-9, -1, 1), {list({0, 1, 2})});
  check(op::Slice{}, bounds(9, 0, -2), {list({3, 1})});
  check(op::Slice{}, bounds(2, -1, -1), {list({})});
  check(op::Slice{}, bounds(3, 1, 1), {list({})});
  check(op::Slice{}, bounds(kLargest, kLowest, kLowest), {list({3})});
  check(op::Slice{}, {counting({2, 3}), list({1}), list({3}), list({-1})},
        {f32({2, 2}, {1, 2, 4, 5})});
  check_refused(op::Slice{}, bounds(0, 1, 0), "a step is 0");
}

TEST(Repetition, ExpandsAndTiles) {
  check(op::Expand{}, {i64({2, 1}, {1, 2}), list({1, 1, 2})}, {i64({1, 2, 2}, {1, 1, 2, 2})});
  check(op::Tile{}, {i64({1, 2}, {1, 2}), list({2, 2})}, {i64({2, 4}, {1, 2, 1, 2, 1, 2, 1, 2})});
  check_refused(op::Expand{}, {counting({2}), list({3})}, "do not broadcast");
  check_refused(op::Tile{}, {counting({0}), list({-1})}, "negative");
}

TEST(Pad, ExtendsInEachModeAndCrops) {
  using enum op::PadMode;
  const Tensor x = floats({1, 2, 3});
  check(op::Pad{}, {x, list({-1, 2}), f32({}, {9})}, {floats({2, 3, 9, 9})});
  check(op::Pad{}, {x, list({-4, 2})}, {floats({0})});
  check(op::Pad{edge}, {x, list({2, 1})}, {floats({1, 1, 1, 2, 3, 3})});
  check(op::Pad{reflect}, {x, list({4, 1})}, {floats({1, 2, 3, 2, 1, 2, 3, 2})});
  check(op::Pad{wrap}, {x, list({4, 1})}, {floats({3, 1, 2, 3, 1, 2, 3, 1})});
  check(op::Pad{wrap}, {x, list({-1, 1})}, {floats({2, 3, 2})});
  check(op::Pad{}, {counting({1, 2}, 1), list({1, 0}), kAbsent, list({0})},
        {f32({2, 2}, {0, 0, 1, 2})});
  check_refused(op::Pad{edge}, {floats({}), list({1, 0})}, "no elements");
  check_refused(op::Pad{}, {x, list({-2, -2})}, "negative size");
}

TEST(Gather, ReadsAtCheckedIndices) {
  const Tensor x = counting({2, 3});
  check(op::Gather{1}, {x, i64({1, 2}, {-1, 0})}, {f32({2, 1, 2}, {2, 0, 5, 3})});
  check(op::Gather{}, {list({7, 8}), i64({}, {1})}, {i64({}, {8})});
  check(op::GatherElements{0}, {x, i64({1, 2}, {1, -2})}, {f32({1, 2}, {3, 1})});
  check(op::GatherNd{}, {x, i64({2, 2}, {1, 0, 0, -1})}, {floats({3, 2})});
  check(op::GatherNd{1}, {counting({2, 2, 2}), i64({2, 1}, {1, 0})}, {f32({2, 2}, {2, 3, 4, 5})});
  check_refused(op::Gather{}, {x, list({2})}, "index 2 is out of range for an axis of size 2");
  check_refused(op::GatherElements{}, {x, i64({1, 1}, {-3})}, "index -3");
  check_refused(op::GatherElements{}, {x, i64({1, 4}, {0, 0, 0, 0})}, "longer than the data");
  check_refused(op::GatherNd{}, {x, list({0, 0, 0})}, "too few axes");
}

TEST(Strided, ReadsTheListOfElements) {
  const Tensor x = counting({3, 4});
  check(op::Strided{{2, 3}, {1, 4}, 2}, {x}, {f32({2, 3}, {2, 6, 10, 3, 7, 11})});
  check(op::Strided{{2, 2}, {0, 5}, 1}, {x}, {f32({2, 2}, {1, 6, 1, 6})});
  check_refused(op::Strided{{2, 3}, {1, 4}, 3}, {x}, "the first 13 elements");
  check_refused(op::Strided{{2, 3}, {1}}, {x}, "2 axes cannot have 1 strides");
  check_refused(op::Strided{{2}, {1}, -1}, {x}, "the offset cannot be -1");
}

TEST(Scatter, LandsUpdatesInOrder) {
  const Inputs twice = {floats({1, 2, 3}), list({1, -2}), floats({10, 20})};
  check(op::ScatterElements{}, twice, {floats({1, 20, 3})});
  check(op::ScatterElements{.combine = BinaryFunction::add}, twice, {floats({1, 32, 3})});
  check(op::ScatterNd{BinaryFunction::maximum},
        {counting({2, 2}), i64({1, 1}, {1}), f32({1, 2}, {9, 0})}, {f32({2, 2}, {0, 1, 9, 3})});
  check_refused(op::ScatterNd{}, {counting({2, 2}), i64({1, 1}, {1}), floats({9, 0})},
                "must have the shape [1, 2]");
  check_refused(op::ScatterElements{}, {floats({1}), list({1}), floats({1})}, "out of range");
}

TEST(NonZero, ListsCoordinatesByAxis) {
  check(op::NonZero{}, {f32({2, 2}, {0, 3, kNan, 1})}, {i64({2, 3}, {0, 1, 1, 1, 0, 1})});
  check(op::NonZero{}, {booleans({0})}, {i64({1, 0}, {})});
}

TEST(Unique, GivesValuesFirstsInverseAndCounts) {
  const Tensor x = floats({2, kNan, 1, 2, kNan});
  check(op::Unique{}, {x},
        {floats({1, 2, kNan}), list({2, 0, 1}), list({1, 2, 0, 1, 2}), list({1, 2, 2})});
  check(op::Unique{.sorted = false}, {x},
        {floats({2, kNan, 1}), list({0, 1, 2}), list({0, 1, 2, 0, 1}), list({2, 2, 1})});
  check(op::Unique{.axis = 1}, {i64({2, 3}, {1, 1, 1, 5, 4, 5})},
        {i64({2, 2}, {1, 1, 4, 5}), list({1, 0}), list({1, 0, 1}), list({1, 2})});
}

TEST(NonMaxSuppression, KeepsAnOverlapAtItsThreshold) {
  const Tensor boxes =
      f32({1, 3, 4}, {0, 0, 1, 2, 1, 1, 0, 0, 5, 5, 6, 6});  // the first two share half
  const Tensor scores = f32({1, 1, 3}, {0.5, 0.75, 0.25});
  const op::NonMaxSuppression suppress;
  check(suppress, {boxes, scores, list({9}), floats({0.4})}, {i64({2, 3}, {0, 0, 1, 0, 0, 2})});
  check(suppress, {boxes, scores, list({9}), floats({0.5}), floats({0.25})},
        {i64({2, 3}, {0, 0, 1, 0, 0, 0})});
  check(suppress, {boxes, scores, list({1})}, {i64({1, 3}, {0, 0, 1})});
  check(suppress, {boxes, scores}, {i64({0, 3}, {})});
}

TEST(Require, PassesDataOrFailsWithItsMessage) {
  check(op::Require{"no"}, {booleans({1}), counting({2})}, {counting({2})});
  check_refused(op::Require{"the rate must be {}"}, {booleans({0}), counting({0})},
                "the rate must be {}");
}

}  // namespace
}  // namespace trivet::test
