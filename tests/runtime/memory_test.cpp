// What a run allocates, and how large the arena is.
#include "runtime/allocations.h"
#include "runtime/models.h"
#include "runtime/tflite_detector.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

// The allocations in a second round of runs on these inputs.
int64_t warm_allocations(const Graph& graph, const std::vector<NamedTensors>& round, int threads) {
  Executor executor(compile(graph), {.threads = threads});
  NamedTensors outputs;
  int64_t count = 0;
  for (int pass = 0; pass < 3; ++pass) {  // a state's two buffers take two runs to exist
    const int64_t before = allocations;
    for (const NamedTensors& inputs : round) {
      executor.run(inputs, outputs);
    }
    count = allocations - before;
    EXPECT_TRUE(pass > 0 || count > 0) << "the counter sees nothing";
  }
  return count;
}

TEST(WarmRun, OfResNet50AllocatesNothing) {
  EXPECT_EQ(warm_allocations(resnet50(), {{{"pixels", random_tensor({1, 224, 224, 3}, 1)}}}, 2), 0);
}

TEST(WarmRun, AllocatesNothingWhileShapesAlternate) {
  for (const int threads : {1, 2}) {
    EXPECT_EQ(warm_allocations(encoder(), {tokens(1, 7), tokens(3, 120), tokens(2, 33)}, threads),
              0);
  }
}

TEST(WarmRun, AllocatesNothingForStateOrBranches) {
  const auto branch = [](UnaryFunction function) {
    auto graph = std::make_shared<Graph>();
    graph->output("y", unary(function, graph->input("x", DataType::f32, {4})));
    return graph;
  };
  Graph graph;
  const Value flag = graph.input("flag", DataType::boolean, {});
  const Value state = graph.state("s", Constant(random_tensor({4}, 1)));
  const Value next =
      apply(op::If{branch(UnaryFunction::tanh), branch(UnaryFunction::abs)}, {flag, state});
  graph.assign(state, next + state);
  graph.output("y", next);
  const auto choose = [](bool value) {
    return NamedTensors{{"flag", Tensor::from<bool>({}, {value})}};
  };
  EXPECT_EQ(warm_allocations(graph, {choose(true), choose(false)}, 1), 0);
}

TEST(WarmRun, AllocatesNothingInALoop) {
  auto body = std::make_shared<Graph>();
  const Value step = body->input("step", DataType::i64, {});
  body->output("more", body->input("more", DataType::boolean, {}));
  const Value sum = body->input("sum", DataType::f32, {4});
  const Value next = sum + gather(body->input("x", DataType::f32, {9, 4}), step);
  body->output("sum", next);
  body->output("slice", next);

  Graph graph;
  const Node loop = graph.add(op::Loop{body, 1}, {graph.input("count", DataType::i64, {}),
                                                  {},
                                                  graph.constant(random_tensor({4}, 1)),
                                                  graph.constant(random_tensor({9, 4}, 2))});
  graph.output("last", loop.output(0));
  graph.output("all", loop.output(1));
  const auto count = [](int64_t n) {
    return NamedTensors{{"count", Tensor::from<int64_t>({}, {n})}};
  };
  EXPECT_EQ(warm_allocations(graph, {count(9), count(0), count(4)}, 1), 0);
}

TEST(WarmRun, OfADetectorAllocatesNothingWhateverItFinds) {
  for (const bool regular : {false, true}) {
    const TfliteDetector detector{.regular = regular};
    Executor executor(compile(detector.file(), {.strict = true}));
    NamedTensors inputs = {
        {"scores", Tensor::zeros(DataType::u8, {1, detector.anchors, detector.classes})},
        {"encodings", Tensor::zeros(DataType::u8, {1, detector.anchors, 4})}};
    NamedTensors outputs;
    executor.run(inputs, outputs);

    const int64_t before = allocations;
    int64_t miscounted = 0;
    for (int64_t frame = 0; frame < 1000; ++frame) {
      const int64_t objects = frame * 7 % 13;
      for (int64_t i = 0; i < 13; ++i) {
        inputs[0].tensor.values<uint8_t>()[i * 1000] = i < objects ? 200 : 0;
      }
      executor.run(inputs, outputs);
      const auto count = static_cast<int64_t>(outputs[3].tensor.values<float>()[0]);
      miscounted += count == std::min<int64_t>(objects, detector.most) ? 0 : 1;
    }
    EXPECT_EQ(allocations - before, 0);
    EXPECT_EQ(miscounted, 0);
  }
}

TEST(WarmRun, AllocatesNothingWhileEntryPointsAlternate) {
  NamedGraphs graphs(2);
  for (int i = 0; auto& [name, graph] : graphs) {
    name = "an entry point with a long name " + std::to_string(i++);
    const Value state = graph.state("s", Constant(random_tensor({4}, 1)));
    graph.assign(state, sigmoid(state));
    graph.output("y", relu(state));
  }
  Executor executor(compile(graphs));
  NamedTensors outputs;
  int64_t before = 0;
  for (int i = 0; i < 12; ++i) {
    before = i == 4 ? allocations.load() : before;
    executor.run(graphs[i % 2].name, {}, outputs);
  }
  EXPECT_EQ(allocations - before, 0);
}

TEST(PlanCache, KeepsMemoryFlatOverAThousandLengths) {
  Executor executor(compile(encoder()), {.threads = 1, .cached_plans = 4});
  int64_t held_early = 0;
  for (int64_t i = 0; i < 1000; ++i) {
    executor.run(tokens(1 + (i / 100), 2 + (i % 100)));
    held_early = i == 110 ? allocations - releases : held_early;
  }
  EXPECT_EQ(executor.statistics().binds, 1000);
  EXPECT_EQ(executor.statistics().cached_plans, 4);
  EXPECT_LE(allocations - releases, held_early);
}

// The most bytes of intermediate tensors alive at one node, worked out from the graph alone.
size_t largest_live_set(const Graph& graph) {
  size_t largest = 0;
  for (const Node now : graph.nodes()) {
    size_t live = 0;
    for (const Node node : std::span(graph.nodes()).first(now.index() + 1)) {
      const Value value = node.output();
      if (!value.consumers().empty() && value.consumers().back().index() >= now.index()) {
        const Dims image(value.shape().begin() + 1, value.shape().end());
        live += element_count(*to_shape(image)) * sizeof(float);
      }
    }
    largest = std::max(largest, live);
  }
  return largest;
}

TEST(Arena, OfResNet50IsWithinATenthOfTheLargestLiveSet) {
  const Graph graph = resnet50();
  Executor executor(compile(graph));
  executor.run({{"pixels", random_tensor({1, 224, 224, 3}, 1)}});
  const ExecutorStatistics statistics = executor.statistics();
  EXPECT_LE(statistics.arena_bytes, statistics.peak_live_bytes * 11 / 10);
  EXPECT_LE(statistics.peak_live_bytes, largest_live_set(optimize(graph)));
  EXPECT_GE(statistics.peak_live_bytes, 112 * 112 * 64 * sizeof(float));
}

TEST(Arena, IsReusedFromOneStageToTheNext) {
  auto branch = std::make_shared<Graph>();
  branch->output("y", relu(branch->input("x", DataType::f32, {1024})));
  Graph graph;
  const Value flag = graph.input("flag", DataType::boolean, {});
  Value x = graph.input("x", DataType::f32, {1024});
  for (int i = 0; i < 40; ++i) {
    x = apply(op::If{branch, branch}, {flag, sigmoid(x)});
  }
  graph.output("y", x);
  Executor executor(compile(graph));
  executor.run({{"flag", Tensor::from<bool>({}, {true})}, {"x", random_tensor({1024}, 1)}});
  EXPECT_EQ(executor.statistics().arena_bytes, 2 * 1024 * sizeof(float));
}

TEST(Arena, HoldsNoViewsAndNothingThatCanBeDoneInPlace) {
  Graph graph;
  Value x = sigmoid(graph.input("x", DataType::f32, {64, 64}));
  x = softmax(relu(reshape(x, {16, 256})));
  graph.output("y", reduce(Reduction::sum, slice(x, 0, 4, 8), {1}));
  Executor executor(compile(graph, {.optimize = false}));
  executor.run({{"x", random_tensor({64, 64}, 1)}});
  EXPECT_EQ(executor.statistics().arena_bytes, 64 * 64 * sizeof(float));
}

}  // namespace
}  // namespace trivet::test
