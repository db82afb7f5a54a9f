#include "compiler/pass_test.h"

namespace trivet::test {
namespace {

using Widen = PassTest;

TEST_F(Widen, CastsOnlyAtTheEdges) {
  for (const DataType half : {DataType::f16, DataType::bf16}) {
    reset();
    const Value hidden = relu(matmul(input({n, 4}, half), weights({4, 8}, half)));
    const Value y = matmul(hidden, weights({8, 3}, half)) + weights({3}, half);
    EXPECT_EQ(optimized({y}, 2e-2), "Cast MatMul MatMul Cast");
    EXPECT_EQ(first_node(op::MatMul::kind).output().dtype(), DataType::f32);
  }
}

TEST_F(Widen, KeepsTheRoundingOfAnExplicitCast) {
  const Value rounded = cast(input({n, 8}), DataType::f16);
  EXPECT_EQ(optimized({cast(rounded, DataType::f32)}, 0), "Cast Cast");
}

TEST_F(Widen, ConvertsWeightsOnlyWhenTheyAreRead) {
  optimized({matmul(input({n, 100}, DataType::f16), weights({100, 100}, DataType::f16))}, 2e-3);
  EXPECT_EQ(first_node(op::MatMul::kind).input(1).constant()->stored(), nullptr);
}

TEST_F(Widen, ReadsTheBitsOfAHalf) {
  const Value x = unary(UnaryFunction::abs, input({n, 8}, DataType::f16));
  EXPECT_EQ(optimized(apply(op::BitCast{DataType::u16}, {x})), "Cast Unary Cast BitCast");
}

TEST_F(Widen, MovesSlicesAsTheyAre) {
  const auto scattered = [&](const op::ScatterNd& scatter) {
    reset();
    const Value row = graph.constant(Tensor::from<int64_t>({1, 1}, {2}));
    const Values operands = {input({4, 8}, DataType::f16), row, input({1, 8}, DataType::f16)};
    return optimized({trivet::apply(scatter, operands)}, 1e-3);
  };
  EXPECT_EQ(scattered({}), "ScatterNd");
  EXPECT_EQ(scattered({BinaryFunction::add}), "Cast Cast ScatterNd Cast");
}

TEST_F(Widen, LeavesATableNarrow) {
  const Value rows = gather(weights({2, 8}, DataType::f16), input({n}, DataType::i64));
  EXPECT_EQ(optimized({sigmoid(rows)}, 1e-3), "Gather Cast Unary Cast");
}

}  // namespace
}  // namespace trivet::test
