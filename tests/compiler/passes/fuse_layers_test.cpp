#include "compiler/pass_test.h"
#include "support/blocks.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;

class FuseLayers : public PassTest {
 protected:
  Value convolved() { return conv(input({n, h, w, 3}), weights({4, 3, 1, 1}), weights({4})); }
  Value batch_norm(Value x) {
    const Shape channels = {x.shape().back().value()};
    return (x - weights(channels)) / (weights(channels) + 2) * weights(channels) +
           weights(channels);
  }
};

TEST_F(FuseLayers, FoldsBatchNormResidualAndActivationIntoAConvolution) {
  EXPECT_EQ(optimized(relu(input({n, h, w, 4}) + batch_norm(convolved()))), "Conv");
}

TEST_F(FuseLayers, FoldsIntoAGroupedTransposedConvolution) {
  const Value y = apply(op::ConvTranspose{.groups = 2}, {input({n, h, 4}), weights({4, 3, 2})});
  EXPECT_EQ(optimized(gelu(batch_norm(y))), "ConvTranspose");
}

TEST_F(FuseLayers, FoldsIntoProductsWhicheverWayTheirWeightsLie) {
  const Value x = input({2, n, 3});
  const Value flipped = matmul(x, weights({2, 5, 3}), {}, {.transpose_b = true});
  EXPECT_EQ(optimized({weights({5}) - batch_norm(matmul(x, weights({3, 5}))), batch_norm(flipped)}),
            "MatMul MatMul");
}

TEST_F(FuseLayers, AddsABiasButNoScaleWhereTheWeightsVary) {
  const Value y = matmul(input({n, 3}), input({3, 5})) + weights({5});
  EXPECT_EQ(optimized(y * 2), "MatMul Binary");
}

TEST_F(FuseLayers, GivesBlocksABiasAndAResidualButNoScaleOrActivation) {
  const op::BlockMatMul blocks{{{Codes::bits8}, 32, 4}, true};
  const auto product = [&] {
    return apply(blocks, {input({n, 32}), graph.constant(random_blocks(blocks.matrix, 1))});
  };
  EXPECT_EQ(optimized(product() + weights({4}) + input({n, 4})), "BlockMatMul");
  reset();
  EXPECT_EQ(optimized({product() * weights({4}), relu(product())}),
            "BlockMatMul Binary BlockMatMul Unary");
}

TEST_F(FuseLayers, FoldsNothingThatIsNotAffinePerChannel) {
  const auto square = [&] { return matmul(input({4, 3}), weights({3, 4})); };
  EXPECT_EQ(optimized({square() * weights({4, 1}), weights({4}) / square(),
                       square() + weights({1, 1, 4}), square() * 1e38}),
            "MatMul Binary MatMul Binary MatMul Binary MatMul Binary");
}

TEST_F(FuseLayers, FoldsNothingAlongTheRowsOfAProductWithAVector) {
  EXPECT_EQ(optimized(matmul(input({3, 3}), weights({3})) * weights({3})), "MatMul Binary");
}

TEST_F(FuseLayers, ScalesNeitherAnActivationNorAResidual) {
  const Value summed = convolved() + input({n, h, w, 4});
  const Value scaled = summed * weights({4});
  EXPECT_EQ(optimized({scaled, relu(convolved()) * weights({4})}), "Conv Binary Conv Binary");
}

TEST_F(FuseLayers, TakesNoResidualThatBroadcasts) {
  EXPECT_EQ(optimized(relu(convolved() + input({n, 1, 1, 4}))), "Conv Binary");
}

TEST_F(FuseLayers, GivesTheSumOfTwoLayersToOne) {
  EXPECT_EQ(optimized(relu(convolved() + convolved())), "Conv Conv");
}

TEST_F(FuseLayers, KeepsAValueThatIsReadTwice) {
  const Value y = convolved();
  EXPECT_EQ(optimized({relu(y), y}), "Conv Unary");
}

TEST_F(FuseLayers, FoldsOnlyZeroPaddingOfSpaceIntoAConvolution) {
  const auto padded = [&](const Shape& pads, double fill) {
    reset();
    const Value x = input({1, h, 3});
    const Value y = apply(op::Pad{}, {x, integers(graph, pads), scalar_like(x, fill)});
    return optimized(conv(y, weights({2, 3, 3}), {}, {.window = {.pads = {1, 0}}}));
  };
  EXPECT_EQ(padded({0, 1, 0, 0, 2, 0}, 0), "Conv");
  EXPECT_EQ(padded({0, 1, 0, 0, 2, 0}, 1), "Pad Conv");
  EXPECT_EQ(padded({0, -1, 0, 0, 2, 0}, 0), "Pad Conv");
  EXPECT_EQ(padded({1, 1, 0, 0, 2, 0}, 0), "Pad Conv");
}

TEST_F(FuseLayers, FoldsOnlySwapsOfTheLastAxesIntoAProduct) {
  const Value a = input({2, 2, 2});
  EXPECT_EQ(optimized(matmul(transpose(a, {0, 2, 1}), transpose(a, {1, 0, 2}))),
            "Transpose MatMul");
}

TEST_F(FuseLayers, KeepsTheSourcesOfWhatItAbsorbs) {
  graph.set_source("conv");
  const Value y = convolved();
  graph.set_source("norm");
  const Value normalized = batch_norm(y);
  graph.set_source("relu");
  optimized(relu(normalized));
  EXPECT_THAT(*result.nodes().at(0).sources(), ElementsAre("conv", "norm", "relu"));
}

TEST_F(FuseLayers, ReadsNoWeights) {
  const Constant lazy(DataType::f32, {100, 100}, [](Tensor&) { FAIL() << "weights were read"; });
  graph.output("y", batch_norm(matmul(input({n, 100}), graph.constant(lazy))));
  EXPECT_EQ(operators_of(optimize(graph)), "MatMul");
}

TEST_F(FuseLayers, SharesFoldedWeightsOnlyBetweenEqualFolds) {
  const Value shared = weights({3, 4});
  graph.output("doubled", matmul(input({n, 3}), shared) * 2);
  graph.output("tripled", matmul(input({n, 3}), shared) * 3);
  const auto form = [&](size_t node) {
    return optimize(graph).nodes().at(node).input(1).constant()->detached();
  };
  const std::shared_ptr<const Tensor> doubled = form(0);
  EXPECT_EQ(form(0), doubled);
  EXPECT_NE(form(1), doubled);
}

}  // namespace
}  // namespace trivet::test
