#include "compiler/pass_test.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Simplify = PassTest;

std::shared_ptr<const Graph> branch(const std::function<Value(Value)>& body) {
  Graph graph;
  graph.output("y", body(graph.input("x", DataType::f32, {Dim::unknown(), 3})));
  return std::make_shared<const Graph>(std::move(graph));
}

TEST_F(Simplify, FoldsConstantsAndDropsDeadNodes) {
  const Value x = input({n, 3});
  sigmoid(x);
  EXPECT_EQ(optimized(x - relu(weights({3}) * weights({3}))), "Binary");
  EXPECT_EQ(result.constants().size(), 1);
}

TEST_F(Simplify, MergesCommonNodesButNotDifferentOnes) {
  const Value x = input({n, 3});
  EXPECT_EQ(optimized({clamp(x, 0, 1), clamp(x, 0, 1), clamp(x, 0, 2)}), "Unary Unary");
}

TEST_F(Simplify, MergesEqualConstantsButNotThoseThatOnlyBeginAlike) {
  const Tensor table = random_tensor({1000}, 1);
  Tensor other = table.clone();
  other.values<float>().back() += 1;
  const Value x = input({1000});
  Values sums;
  for (const Tensor& tensor : {table, other, table.clone(), other.clone()}) {
    sums.push_back(x + graph.constant(tensor));
  }
  EXPECT_EQ(optimized(sums), "Binary Binary");
}

TEST_F(Simplify, DropsNodesThatDoNothing) {
  Value x = input({n, 3});
  x = apply(op::Identity{}, {x * 1 + 0});
  x = apply(op::Cast{DataType::f32}, {transpose(x, {0, 1})});
  x = expand(slice(x, 1, 0, 100), integers(graph, {1, 3}));
  x = apply(op::Pad{}, {concat({x, weights({0, 3})}, 0), integers(graph, {0, 0, 0, 0})});
  x = squeeze(unsqueeze(transpose(transpose(x, {1, 0}), {1, 0}), {1}), {1});
  EXPECT_EQ(optimized(sigmoid(cast(cast(x, DataType::f64), DataType::f32))), "Unary");
}

TEST_F(Simplify, KeepsNodesThatOnlySeemToDoNothing) {
  const Value x = input({3});
  const Value raised = x * graph.constant(Tensor::from<float>({1, 1}, {1}));
  const Value shifted = apply(op::Pad{}, {x, integers(graph, {1, -1})});
  EXPECT_EQ(optimized({raised, shifted, slice(x, 0, -1, -100, -1), scalar_like(x, 0) - x}),
            "Binary Pad Slice Binary");
}

TEST_F(Simplify, MergesSlicesOfDifferentAxes) {
  const Value rows = slice(input({n, 9, w}), 1, 1, 100, 2);
  EXPECT_EQ(optimized(slice(rows, -1, -1, -100, -2)), "Slice");
  reset();
  EXPECT_EQ(optimized(slice(slice(input({n, 9, w}), 1, 1, 100, 2), -2, 1, 3)), "Slice Slice");
}

TEST_F(Simplify, KeepsALossyMiddleCast) {
  EXPECT_EQ(optimized(cast(cast(input({n, 8}), DataType::i32), DataType::boolean)), "Cast Cast");
}

TEST_F(Simplify, MultipliesOutSmallPowers) {
  const Value x = input({n, 3});
  optimized({power(x, 2), power(x, 3), power(x, 0.5), power(x, -0.5)});
  EXPECT_THAT(to_string(result), Not(HasSubstr("power")));
  optimized(power(x, 4));
  EXPECT_THAT(to_string(result), HasSubstr("power"));
}

TEST_F(Simplify, MakesOneClampOfAMinimumAndAMaximum) {
  const Value x = input({n, 8});
  const Value low = binary(BinaryFunction::maximum, scalar_like(x, -0.5), x);
  EXPECT_EQ(optimized(binary(BinaryFunction::minimum, low, scalar_like(x, 1))), "Unary");
  EXPECT_EQ(optimized(clamp(clamp(x, 0, 1), 2, 3)), "Unary Unary Unary");
}

TEST_F(Simplify, InlinesAnIfOnlyWhereItsConditionIsKnown) {
  const op::If choice = {branch([](Value x) { return sigmoid(x * 1); }),
                         branch([](Value x) { return x + x; })};
  const Value x = input({n, 3});
  const auto is_three = [&](int64_t axis) {
    return binary(BinaryFunction::equal, axis_size(x, axis), integer(graph, 3));
  };
  EXPECT_EQ(optimized(apply(choice, {is_three(1), x})), "Unary");
  EXPECT_THAT(optimized(apply(choice, {is_three(0), x})), HasSubstr("If"));
  EXPECT_EQ(operators_of(*first<op::If>().then_branch), "Unary");
}

TEST_F(Simplify, GivesReshapesConstantSizes) {
  const Value x = input({n, h, 6});
  const Value split = concat({axis_size(x, 0), axis_size(x, 1), integers(graph, {2, 3})}, 0);
  const Value rows = concat({axis_size(x, 0) * axis_size(x, 1), integers(graph, {6})}, 0);
  EXPECT_EQ(optimized({reshape(x, split), reshape(x, rows)}), "Reshape Reshape");
}

TEST_F(Simplify, ReshapesEmptyTensorsAsBefore) {
  const Value x = input({n, h, w});
  optimized(reshape(x, concat({axis_size(x, 0), axis_size(x, 1) * axis_size(x, 2)}, 0)));
  Executor executor(compile_plainly(result));
  const NamedTensors outputs = executor.run(random_inputs(graph, {{"n", 0}, {"h", 2}, {"w", 3}}));
  EXPECT_EQ(outputs[0].tensor.shape(), (Shape{0, 6}));
}

TEST_F(Simplify, ReadsSizesFromTheInputThatCarriesThem) {
  const Value product = matmul(input({n, 4}), weights({4, 3}));
  const Value size = gather(shape_of(product), integers(graph, {0}));
  EXPECT_EQ(optimized({relu(product), size, axis_size(product, 0)}), "ShapeOf MatMul");
}

TEST_F(Simplify, ReadsANewSizeFromAValueThatSurvivesFusion) {
  const Value y = conv(input({1, h, 2}), weights({2, 2, 3}), {}, {.window = {.strides = {2}}});
  const Value activated = relu(y);
  EXPECT_EQ(optimized({activated, axis_size(y, 1)}), "Conv ShapeOf");
}

TEST_F(Simplify, NeverReadsSizesFromAnUnusedInput) {
  input({n});
  optimized(shape_of(relu(input({n}))));
  EXPECT_TRUE(result.inputs()[0].value.consumers().empty());
}

TEST_F(Simplify, SeesThroughAFlattenedTranspose) {
  const Value x = input({n, 2, 3, 4});
  const Value swapped = transpose(reshape(x, {-1, 3, 4}), {0, 2, 1});
  EXPECT_EQ(optimized(reshape(swapped, {-1, 2, 4, 3})), "Transpose");
  EXPECT_THAT(optimized(reshape(swapped, {-1, 2, 3, 4})), HasSubstr("Reshape"));
}

}  // namespace
}  // namespace trivet::test
