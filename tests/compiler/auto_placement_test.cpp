// Placement by measurement, on backends whose delays are known, and the search on its own.
#include <thread>

#include "compiler/measure/finish_time.h"
#include "runtime/slow_backends.h"
#include "simd/target.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

using enum UnaryFunction;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// In milliseconds, by function. Any other node takes none.
void add_delays(const std::string& name, const std::map<UnaryFunction, int>& delays) {
  add_backend(name, [delays](const Op& op) {
    const auto* unary = op.as<op::Unary>();
    if (const auto found =
            unary != nullptr ? delays.find(unary->activation.function) : delays.end();
        found != delays.end()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(found->second));
    }
  });
}

// Those of the nodes that have a function, in the order of that.
std::vector<std::string> backends_of(const Program& program, size_t count) {
  std::vector<std::string> backends(count);
  for (const NodePlacement& node : program.placement()) {
    if (node.op == "Unary") {
      backends.at(std::stoul(node.node)) = node.backend;
    }
  }
  return backends;
}

Value numbered(int number, UnaryFunction function, Value x) {
  x.graph().set_sources(
      std::make_shared<const std::vector<std::string>>(1, std::to_string(number)));
  return unary(function, x);
}

Graph chain() {
  Graph graph;
  graph.output(
      "y",
      numbered(2, sin, numbered(1, cos, numbered(0, sin, graph.input("x", DataType::f32, {8})))));
  return graph;
}

TEST(AutoPlacement, GivesEachNodeOfAChainToTheBackendThatIsGoodAtIt) {
  add_delays("sines", {{sin, 5}, {cos, 60}});
  add_delays("cosines", {{sin, 60}, {cos, 5}});
  const Program program = compile(chain(), {.backends = {"auto", "sines", "cosines"}});
  EXPECT_THAT(backends_of(program, 3), ElementsAre("sines", "cosines", "sines"));
  EXPECT_THAT(program.placement()[1].reason,
              ContainsRegex("^measured: sines [0-9]{2,}\\..* ms, cosines .* ms$"));
  EXPECT_THAT(program.measurement(), HasSubstr("chose the best mix"));

  const Program loaded = load(program.to_bytes());
  EXPECT_EQ(backends_of(loaded, 3), backends_of(program, 3));
  EXPECT_EQ(loaded.measurement(), program.measurement());
  EXPECT_EQ(loaded.placement()[1].reason, program.placement()[1].reason);
  EXPECT_TRUE(loaded.placement()[1].measured);

  const Program pinned =
      compile(chain(), {.backends = {"auto", "sines", "cosines"}, .pins = {{"0", "cosines"}}});
  EXPECT_THAT(backends_of(pinned, 3), ElementsAre("cosines", "cosines", "sines"));
}

// Alone, the quick one takes 10 + 80 + 40. Beside it, the other can do the short branch in 70.
TEST(AutoPlacement, GivesABranchToASlowerBackendIfThatEndsSooner) {
  add_delays("quick", {{tanh, 10}, {sin, 80}, {cos, 40}});
  add_delays("tardy", {{tanh, 50}, {sin, 140}, {cos, 70}});
  Graph graph;
  const Value stem = numbered(0, tanh, graph.input("x", DataType::f32, {8}));
  const Value longer = numbered(1, sin, stem);
  graph.output("y", longer + numbered(2, cos, stem));
  const Program program =
      compile(graph, {.backends = {"auto", "tardy", "quick"}, .optimize = false});
  EXPECT_THAT(backends_of(program, 3), ElementsAre("quick", "quick", "tardy"));
}

// The nodes' own times cannot show that these two share one processor.
TEST(AutoPlacement, KeepsToOneBackendIfTheMixProvesNoFaster) {
  static std::mutex processor;
  for (const auto& [name, milliseconds] : {std::pair("first", 40), {"second", 60}}) {
    add_backend(name, [milliseconds](const Op&) {
      const std::scoped_lock lock(processor);
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    });
  }
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {8});
  graph.output("a", numbered(0, sin, x));
  graph.output("b", numbered(1, cos, x));
  const Program program = compile(graph, {.backends = {"auto", "second", "first"}});
  EXPECT_THAT(backends_of(program, 2), Each("first"));
  EXPECT_THAT(program.measurement(), ContainsRegex("the best mix .*; chose first$"));
}

TEST(AutoPlacement, LeavesOutABackendThatFails) {
  add_backend("broken", [](const Op&) { throw std::runtime_error("it is on fire"); });
  const Program program = compile(chain(), {.backends = {"auto", "broken", "cpu"}});
  EXPECT_THAT(backends_of(program, 3), Each("cpu"));
  EXPECT_THAT(program.measurement(), ContainsRegex("broken failed .*it is on fire"));
  EXPECT_THAT([] { compile(chain(), {.backends = {"auto", "broken"}}); },
              testing::ThrowsMessage<Error>(HasSubstr("it is on fire")));
}

TEST(AutoPlacement, StartsEachRoundOfEveryEntryPointFromTheInitialState) {
  NamedGraphs graphs;
  for (const char* name : {"first", "second"}) {
    Graph& graph = graphs.emplace_back(NamedGraph{name}).graph;
    const Value place = graph.state("place", Constant(Tensor::zeros(DataType::i64, {})));
    graph.assign(place, place + integer(graph, 1));
    graph.output("y", gather(graph.input(name, DataType::f32, {2}), place));
  }
  EXPECT_THAT(compile(graphs, {.backends = {"auto", "cpu", "device"}}).measurement(),
              HasSubstr("chose"));
}

TEST(AutoPlacement, RefusesAWrongListOrSample) {
  const auto refuses = [](const CompileOptions& options, const char* text) {
    return fails([&] { compile(chain(), options); }, ErrorCode::bad_argument, text);
  };
  EXPECT_TRUE(refuses({.backends = {"cpu", "auto"}}, "must come first"));
  const char* foreign = is_usable(InstructionSet::neon) ? "avx2" : "neon";
  EXPECT_TRUE(refuses({.backends = {"auto"}, .target = foreign}, "cannot run the target"));
  EXPECT_TRUE(refuses({.backends = {"auto", "gpu"}}, "no backend called 'gpu'"));
  EXPECT_TRUE(refuses({.backends = {"auto", "cpu"}, .measuring = {{{"x", random_tensor({9}, 1)}}}},
                      "no input 'x' that takes the sample's float32[9]"));
}

Workload line_of(size_t count, const std::function<std::vector<double>(size_t)>& seconds) {
  Workload workload{.lanes = {{}, {.round_trip = 1, .per_byte = 0.01}}, .data = {{.bytes = 100}}};
  for (size_t task = 0; task < count; ++task) {
    workload.tasks.push_back({seconds(task), {task}});
    workload.data.push_back({task, 100, task + 1 == count});
  }
  return workload;
}

TEST(EarliestFinish, CountsTransfers) {
  const Workload workload = line_of(2, [](size_t) { return std::vector<double>{2, 1}; });
  EXPECT_EQ(finish_time(workload, {0, 0}), 4);
  EXPECT_EQ(finish_time(workload, {1, 1}), 5);
  EXPECT_THAT(find_earliest_finish(workload), ElementsAre(0, 0));
}

TEST(EarliestFinish, MovesALongRunOfWhichNoTaskAloneWouldPay) {
  const auto gains = [](size_t task) { return task >= 37 && task < 150; };
  const Assignment found = find_earliest_finish(line_of(300, [&](size_t task) {
    return std::vector<double>{1, gains(task) ? 0.9 : task == 200 ? Workload::kNever : 1.1};
  }));
  for (size_t task = 0; task < found.size(); ++task) {
    EXPECT_EQ(found[task], gains(task) ? 1 : 0) << task;
  }
}

TEST(EarliestFinish, SharesOutLongBranches) {
  Workload workload{.lanes = {{}, {}, {}}, .data = {{}}};
  for (size_t task = 0; task < 90; ++task) {
    workload.tasks.push_back({{1, 1.2, 1.3}, {task % 30 == 0 ? 0 : task}});
    workload.data.push_back({task, 0, task % 30 == 29});
  }
  EXPECT_LT(finish_time(workload, find_earliest_finish(workload)), 39.1);
}

}  // namespace
}  // namespace trivet::test
