// Operators and backends that an application registers.
#include "trivet/custom.h"

#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
constexpr ErrorCode kBad = ErrorCode::bad_argument;

std::vector<ValueType> like_the_first(const op::Custom& /*node*/,
                                      std::span<const ValueType* const> inputs) {
  return {*inputs[0]};
}

std::vector<float> run_on(const Program& program, const std::vector<float>& x) {
  const Tensor y = Executor(program).run({{"x", Tensor::from({std::ssize(x)}, x)}})[0].tensor;
  return {y.values<float>().begin(), y.values<float>().end()};
}

Graph around(const op::Custom& node) {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {Dim::symbol("n")});
  graph.set_source("middle");
  const Value y = apply(node, {x + x});
  graph.set_source("last");
  graph.output("y", relu(y));
  return graph;
}

TEST(CustomOperator, HasItsOwnShapesAndAttributesInASavedProgramToo) {
  register_operator({"test.Repeat",
                     [](const op::Custom& node, auto inputs) {
                       const Dim size = inputs[0]->shape->at(0) * node.find("times")->integers[0];
                       return std::vector<ValueType>{{DataType::f32, Dims{size}}};
                     },
                     [](auto&, KernelInputs inputs, KernelOutputs outputs) {
                       for (size_t i = 0; float& y : outputs[0].values<float>()) {
                         y = inputs[0]->values<float>()[i++ % inputs[0]->size()];
                       }
                     }});
  const Program program =
      compile(around({"test.Repeat", {{"times", {2}}, {"note", {}, {1}, {"a"}}}}));
  EXPECT_EQ(program.outputs()[0].shape, Dims{Dim::symbol("n") * 2});
  EXPECT_THAT(run_on(program, {1, -2}), ElementsAre(2, 0, 2, 0));
  EXPECT_THAT(run_on(load(program.to_bytes()), {3}), ElementsAre(6, 6));
}

TEST(CustomOperator, FailsTheRunUnderItsNodesName) {
  register_operator({"test.Picky", like_the_first, [](auto&, KernelInputs in, KernelOutputs out) {
                       if (in[0]->size() == 1) {
                         throw std::runtime_error("too few");
                       }
                       out[0] = in[0]->size() == 2 ? Tensor() : *in[0];
                     }});
  const Program program = compile(around({"test.Picky"}));
  EXPECT_TRUE(fails([&] { run_on(program, {1}); }, kBad, "too few"));
  EXPECT_TRUE(fails([&] { run_on(program, {1}); }, kBad, "middle"));
  EXPECT_TRUE(fails([&] { run_on(program, {1, 2}); }, kBad, "output 0 must be float32[2]"));
  EXPECT_THAT(run_on(program, {1, 2, 3}), ElementsAre(2, 4, 6));
}

TEST(CustomOperator, MustBeRegisteredOnce) {
  EXPECT_TRUE(fails([] { around({"test.None"}); }, ErrorCode::unsupported, "'test.None'"));
  const CustomOperator twice = {"test.Twice", like_the_first, [](auto&&...) {}};
  register_operator(twice);
  EXPECT_TRUE(fails([&] { register_operator(twice); }, kBad, "test.Twice"));
  EXPECT_TRUE(fails([] { register_operator({"test.Half", like_the_first}); }, kBad, "both"));
}

TEST(UnwantedOutput, IsNotComputed) {
  static int calls = 0;
  register_operator({"test.Costly", like_the_first, [](auto&, KernelInputs in, KernelOutputs out) {
                       ++calls;
                       out[0] = *in[0];
                     }});
  Graph graph = around({"test.Costly"});
  graph.output("cheap", relu(graph.inputs()[0].value));
  Executor executor(compile(graph));
  const NamedTensors inputs = {{"x", random_tensor({3}, 1)}};
  EXPECT_EQ(executor.run(inputs, {.outputs = {"cheap"}}).size(), 1);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(executor.run(inputs).size(), 2);
  EXPECT_EQ(calls, 1);
}

// Runs its partitions on `reference`.
PartitionKernel delegate(const Graph& partition) {
  const auto executor = std::make_shared<Executor>(compile(partition, {.backends = {"reference"}}));
  return [executor](KernelInputs inputs, KernelOutputs outputs) {
    NamedTensors named;
    for (const TensorInfo& info : executor->program().inputs()) {
      named.push_back({info.name, *inputs[named.size()]});
    }
    std::ranges::transform(executor->run(named), outputs.begin(), &NamedTensor::tensor);
  };
}

TEST(CustomBackend, RunsWholePartitionsBetweenThoseOfTheCpu) {
  static std::vector<size_t> sizes;
  register_backend({"test.dense",
                    [](Node node) { return node.op().is<op::LayerNorm>() ? "no roots" : ""; },
                    [](const Graph& partition) {
                      sizes.push_back(partition.nodes().size());
                      return delegate(partition);
                    }});
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {Dim::symbol("n"), 8});
  const auto dense = [&](Value from, uint32_t seed) {
    return matmul(from, graph.constant(random_tensor({8, 8}, seed)));
  };
  const Value early = dense(x, 1);
  graph.output("y", dense(layer_norm(dense(early, 2)), 3) * early);

  const Program program = compile(graph, {.backends = {"test.dense", "cpu"}});
  EXPECT_THAT(sizes, ElementsAre(2, 2));
  EXPECT_EQ(program.placement()[0].backend, "test.dense");
  EXPECT_EQ(program.placement()[2].backend, "cpu");
  EXPECT_THAT(program.placement()[2].reason, testing::HasSubstr("no roots"));
  for (const Program& each : {program, load(program.to_bytes())}) {
    const NamedTensors inputs = {{"x", random_tensor({5, 8}, 4)}};
    EXPECT_TRUE(matches(Executor(each).run(inputs)[0].tensor,
                        Executor(compile(graph)).run(inputs)[0].tensor));
  }
  EXPECT_EQ(sizes.size(), 4);
  EXPECT_TRUE(
      fails([] { register_backend({"cpu", [](Node) { return ""; }, delegate}); }, kBad, "cpu"));
}

}  // namespace
}  // namespace trivet::test
