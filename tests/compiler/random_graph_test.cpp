// TRIVET_SEEDS=FIRST-LAST tries other seeds than the usual ones, and shows a lone seed's graph.
#include "compiler/random_graph.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "compiler/pass_test.h"
#include "trivet/executor.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

std::pair<uint32_t, uint32_t> seeds() {
  const char* chosen = std::getenv("TRIVET_SEEDS");
  std::istringstream text(chosen != nullptr ? chosen : "1-500");
  uint32_t first = 0;
  uint32_t last = 0;
  char dash = 0;
  text >> first >> dash >> last;
  return {first, last};
}

// With a 1 beside them, results that cancel to almost nothing are compared on the operands' scale.
Tensor beside_one(const Tensor& tensor) {
  std::vector<float> values(tensor.values<float>().begin(), tensor.values<float>().end());
  values.push_back(1);
  return Tensor::from({std::ssize(values)}, values);
}

void expect_same(const NamedTensors& actual, const NamedTensors& expected) {
  for (const auto& [name, tensor] : expected) {
    ASSERT_EQ(find(actual, name).shape(), tensor.shape()) << name;
    ASSERT_TRUE(matches(beside_one(find(actual, name)), beside_one(tensor), 1e-4)) << name;
  }
}

struct Example {
  Sizes sizes;
  NamedTensors inputs;
  NamedTensors outputs;
};

// For those of three sets of sizes, one of them empty, that the graph accepts.
std::vector<Example> run_plainly(const Graph& graph, uint32_t seed) {
  Sizes with_zero = {{"n", 2}, {"h", 3}, {"w", 4}};
  with_zero[std::string(1, "nhw"[seed % 3])] = 0;
  Executor executor(compile_plainly(graph), {.threads = 1});
  std::vector<Example> examples;
  for (const Sizes& sizes :
       {Sizes{{"n", 2}, {"h", 6}, {"w", 3}}, Sizes{{"n", 1}, {"h", 1}, {"w", 7}}, with_zero}) {
    const NamedTensors inputs = random_inputs(graph, sizes, seed);
    try {
      examples.push_back({sizes, inputs, executor.run(inputs)});
    } catch (const Error&) {
      continue;
    }
  }
  return examples;
}

// Checks each graph that runs at all: the passes may refuse one that cannot.
void for_each_graph(const std::function<void(const Graph&, const std::vector<Example>&)>& check) {
  const auto [first, last] = seeds();
  size_t runs = 0;
  for (uint32_t seed = first; seed <= last; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Graph graph = random_graph(seed);
    if (first == last) {
      std::cout << to_string(graph) << "\nbecomes\n\n" << to_string(optimize(graph));
    }
    const std::vector<Example> examples = run_plainly(graph, seed);
    if (!examples.empty()) {
      EXPECT_NO_THROW(check(graph, examples));
    }
    runs += examples.size();
  }
  EXPECT_GT(runs, 2 * (last - first)) << "too few of the graphs run";
}

void compare(const std::function<Program(const Graph&)>& prepare, int threads) {
  for_each_graph([&](const Graph& graph, const std::vector<Example>& examples) {
    Executor executor(prepare(graph), {.threads = threads});
    for (const auto& [sizes, inputs, outputs] : examples) {
      SCOPED_TRACE(testing::PrintToString(sizes));
      expect_same(executor.run(inputs), outputs);
    }
  });
}

TEST(RandomGraphs, GiveTheSameResultsWithAllPasses) {
  compare([](const Graph& graph) { return compile(graph, {.backends = {"reference"}}); }, 1);
}

TEST(RandomGraphs, GiveTheSameResultsWithAllPassesOnTheCpu) {
  compare([](const Graph& graph) { return compile(graph); }, 2);
}

TEST(RandomGraphs, GiveTheSameResultsFromAFile) {
  compare([](const Graph& graph) { return load(compile(graph).to_bytes()); }, 1);
}

TEST(RandomGraphs, NeverGainTransposes) {
  const auto transposes = [](const Graph& graph) {
    return std::ranges::count_if(graph.nodes(),
                                 [](Node node) { return node.op().is<op::Transpose>(); });
  };
  for_each_graph([&](const Graph& graph, const std::vector<Example>& /*examples*/) {
    EXPECT_LE(transposes(optimize(graph)), transposes(graph));
  });
}

}  // namespace
}  // namespace trivet::test
