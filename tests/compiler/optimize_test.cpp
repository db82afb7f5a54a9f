#include <chrono>

#include "compiler/pass_test.h"

namespace trivet::test {
namespace {

constexpr int kNodes = 100'000;

class Optimize : public PassTest {
 protected:
  // The nodes that are left of a large graph. Anything quadratic would take many minutes.
  size_t nodes_left_in_time(Value output) {
    graph.output("y", output);
    const auto start = std::chrono::steady_clock::now();
    result = optimize(graph);
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(100));
    return result.nodes().size();
  }
};

TEST_F(Optimize, KeepsInputsOutputsStatesAndMetadata) {
  graph.metadata()["author"] = "someone";
  graph.input("unused", {DataType::f32, Dims{2}}, Constant(random_tensor({2}, 1)));
  const Value x = input({2});
  const Value total = graph.state("total", Constant(Tensor::zeros(DataType::f32, {2})));
  const Value sum = total + x;
  graph.assign(total, sum);
  EXPECT_EQ(optimized({relu(sum), x * 1}), "Binary Unary");

  ASSERT_EQ(result.inputs().size(), 2);
  EXPECT_TRUE(result.inputs()[0].default_value.has_value());
  EXPECT_EQ(result.outputs().at(1).value, result.inputs()[1].value);
  EXPECT_EQ(result.states().at(0).next, result.nodes().at(0).output());
  EXPECT_EQ(result.metadata(), graph.metadata());
}

TEST_F(Optimize, ReachesIntoALoop) {
  Graph body;
  body.input("iteration", DataType::i64, {});
  body.output("again", body.input("condition", DataType::boolean, {}));
  const Value carried = body.input("carried", DataType::f32, {2});
  body.output("next", carried * sigmoid(carried));
  const op::Loop loop = {std::make_shared<const Graph>(std::move(body)), 1};
  EXPECT_EQ(optimized(apply(loop, {integer(graph, 3), {}, input({2})})), "Loop");
  EXPECT_EQ(operators_of(*first<op::Loop>().body), "Unary");
}

TEST_F(Optimize, IsLinearInAChain) {
  Value x = input({n, 3});
  for (int i = 0; i < kNodes / 2; ++i) {
    x = transpose(sigmoid(x), {1, 0});
  }
  EXPECT_EQ(nodes_left_in_time(x), kNodes / 2);
}

TEST_F(Optimize, DoesNotRecurseAlongAChainOfReshapes) {
  const Value sizes = input({2}, DataType::i64);
  Value x = input({6});
  for (int i = 0; i < kNodes / 2; ++i) {
    x = reshape(x, sizes);
  }
  EXPECT_LE(nodes_left_in_time(reshape(x, {-1})), (kNodes / 2) + 1);
}

TEST_F(Optimize, IsLinearInAFan) {
  const Value x = transpose(input({n, 3}), {1, 0});
  Values parts;
  for (int i = 0; i < kNodes; ++i) {
    parts.push_back(x + (i + 1));
  }
  EXPECT_EQ(nodes_left_in_time(concat(parts, 0)), kNodes + 2);
}

TEST_F(Optimize, IsLinearInAChainOfFoldableProducts) {
  Value x = matmul(input({n, 3}), weights({3, 4}));
  for (int i = 0; i < kNodes; ++i) {
    graph.set_source(std::to_string(i));
    x = x * (i % 2 == 0 ? 1.5 : 0.6667);
  }
  EXPECT_EQ(nodes_left_in_time(x), 1);
  EXPECT_EQ(result.nodes()[0].sources()->size(), kNodes);
}

}  // namespace
}  // namespace trivet::test
