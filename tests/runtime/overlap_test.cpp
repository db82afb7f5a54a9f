// Partitions on different backends that do not depend on each other run at the same time.
#include <condition_variable>
#include <random>
#include <thread>

#include "runtime/allocations.h"
#include "runtime/slow_backends.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/load.h"
#include "trivet/observer.h"

namespace trivet::test {
namespace {

using namespace std::chrono_literals;
using enum UnaryFunction;
using testing::ElementsAre;

bool is(const Op& op, UnaryFunction function) {
  return op.is<op::Unary>() && op.as<op::Unary>()->activation.function == function;
}

Value named(const std::string& name, UnaryFunction function, Value x) {
  x.graph().set_sources(std::make_shared<const std::vector<std::string>>(1, name));
  return unary(function, x);
}

// A stem, branches that are sines, and their sum.
Graph fork_and_join(int branches) {
  Graph graph;
  const Value stem = named("stem", negate, graph.input("x", DataType::f32, {8}));
  Values ends;
  for (int i = 0; i < branches; ++i) {
    ends.push_back(named("branch" + std::to_string(i), sin, stem));
  }
  graph.set_sources(std::make_shared<const std::vector<std::string>>(1, "join"));
  graph.output("y", concat(ends, 0));
  return graph;
}

const NamedTensors kInputs = {{"x", random_tensor({8}, 1)}};

// Each of so many waits for all to be under way.
class Meeting {
 public:
  explicit Meeting(int count) : count_(count) {}

  void attend() {
    std::unique_lock lock(mutex_);
    const int goal = ((arrived_++ / count_) + 1) * count_;
    changed_.notify_all();
    EXPECT_TRUE(changed_.wait_for(lock, 20s, [&] { return arrived_ >= goal; }));
  }

 private:
  int count_;
  int arrived_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

struct Timeline final : Observer {
  void on_command(const ObservedCommand& command) override {
    EXPECT_EQ(std::this_thread::get_id(), thread);
    names.push_back(command.node->name);
    times[command.node->name] = command.tasks[0].time;
  }

  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::string> names;
  std::map<std::string, Interval> times;
};

TEST(Overlap, BranchesRunTogetherWhereverTheStemAndTheJoinAre) {
  const std::vector<std::string> names = {"meets0", "meets1", "meets2"};
  for (const std::string& name : names) {
    add_backend(name, [](const Op& op) {
      static Meeting meeting(3);
      if (is(op, sin)) {
        meeting.attend();
      }
    });
  }
  const Graph graph = fork_and_join(3);
  const Tensor expected = Executor(compile(graph)).run(kInputs)[0].tensor;
  for (const char* stem : {"cpu", "meets0", "meets2"}) {
    for (const char* join : {"cpu", "meets0", "meets1", "meets2"}) {
      CompileOptions options{.optimize = false, .pins = {{"stem", stem}, {"join", join}}};
      for (size_t i = 0; i < names.size(); ++i) {
        options.pins.push_back({"branch" + std::to_string(i), names[i]});
      }
      Timeline timeline;
      Executor executor(load(compile(graph, options).to_bytes()), {.observer = &timeline});
      EXPECT_TRUE(matches(executor.run(kInputs)[0].tensor, expected)) << stem << " " << join;
    }
  }
}

TEST(Overlap, AnObserverHearsOfItInOrderAndOnTheCallersThread) {
  static Meeting meeting(2);
  for (const char* name : {"left", "right"}) {
    add_backend(name, [](const Op&) { meeting.attend(); });
  }
  Timeline timeline;
  const Program program = compile(
      fork_and_join(2), {.optimize = false, .pins = {{"branch0", "left"}, {"branch1", "right"}}});
  Executor(program, {.observer = &timeline}).run(kInputs);
  EXPECT_THAT(timeline.names, ElementsAre("stem", "branch0", "branch1", "join", "join"));
  EXPECT_LT(timeline.times["branch0"].start, timeline.times["branch1"].end);
  EXPECT_LT(timeline.times["branch1"].start, timeline.times["branch0"].end);
}

TEST(Overlap, TheErrorIsTheEarliestPartitionsAndTheExecutorGoesOn) {
  static std::atomic<bool> is_failing = true;
  for (const auto& [name, delay] : {std::pair("fails_late", 30ms), {"fails_soon", 0ms}}) {
    add_backend(name, [delay](const Op&) {
      std::this_thread::sleep_for(delay);
      if (is_failing) {
        throw std::runtime_error("no");
      }
    });
  }
  Executor executor(
      compile(fork_and_join(2),
              {.optimize = false, .pins = {{"branch0", "fails_late"}, {"branch1", "fails_soon"}}}));
  EXPECT_THAT([&] { executor.run(kInputs); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("fails_late")));
  is_failing = false;
  EXPECT_EQ(executor.run(kInputs)[0].tensor.size(), 16);
}

TEST(Overlap, AWarmRunAllocatesNothing) {
  Graph graph;
  const Value x = named("stem", negate, graph.input("x", DataType::f32, {1 << 20}));
  graph.output("a", named("here", tanh, x));
  graph.output("b", named("there", sin, x));
  Executor executor(compile(graph, {.pins = {{"there", "device"}}}), {.threads = 1});
  EXPECT_EQ(executor.program().placement().back().partition, 2);
  const NamedTensors inputs = {{"x", random_tensor({1 << 20}, 1)}};
  NamedTensors outputs;
  executor.run(inputs, outputs);
  const int64_t before = allocations;
  for (int i = 0; i < 40; ++i) {
    executor.run(inputs, outputs);
  }
  EXPECT_EQ(allocations, before);
}

TEST(Overlap, ALaterCutKeepsAnEarlierOne) {
  Graph graph;
  const Value a1 = named("a1", sin, graph.input("x", DataType::f32, {1 << 20}));
  const Value a2 = named("a2", cos, a1);
  const Value b1 = named("b1", tanh, a1);
  graph.set_source("b2");
  graph.output("y", b1 + a2);
  graph.set_source("b3");
  graph.output("z", named("c", sin, b1 * a2));
  const Program program = compile(
      graph, {.optimize = false, .pins = {{"b1", "device"}, {"b2", "device"}, {"b3", "device"}}});
  std::string order;
  for (const NodePlacement& node : program.placement()) {
    order += node.node + ":" + std::to_string(node.partition) + " ";
  }
  EXPECT_EQ(order, "a1:0 a2:1 b1:2 b3:3 b2:4 c:5 ");
}

TEST(Overlap, AStopWaitsForWhatIsUnderWayAndStartsNoMore) {
  static std::stop_source stop;
  static std::atomic<int> calls = 0;
  for (const char* name : {"stops", "also_stops"}) {
    add_backend(name, [](const Op&) {
      ++calls;
      stop.request_stop();
    });
  }
  Executor executor(
      compile(fork_and_join(2),
              {.optimize = false,
               .pins = {{"branch0", "stops"}, {"branch1", "also_stops"}, {"join", "stops"}}}));
  EXPECT_TRUE(
      fails([&] { executor.run(kInputs, {.stop = stop.get_token()}); }, ErrorCode::cancelled, ""));
  EXPECT_LE(calls, 2);
  EXPECT_EQ(executor.run(kInputs)[0].tensor.size(), 16);
}

TEST(Overlap, SmallBranchesCutNothing) {
  const Program program =
      compile(fork_and_join(2), {.optimize = false, .pins = {{"branch1", "device"}}});
  EXPECT_EQ(program.placement().back().partition, 2);
}

// Nodes that work in place and views abound, and the slow backends read their operands late.
TEST(Overlap, NoPartitionDisturbsAnothersMemory) {
  add_backend("slow", [](const Op&) { std::this_thread::sleep_for(300us); });
  add_backend("slower", [](const Op&) { std::this_thread::sleep_for(1ms); });
  const std::array backends = {"cpu",  "cpu",    "cpu",    "reference",
                               "slow", "slower", "device", "opencl"};
  const NamedTensors inputs = {{"x", random_tensor({1 << 14}, 1)}};
  const Threads threads(2);
  std::optional<Executor> executor;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    std::mt19937 dice(seed);
    Graph graph;
    Values values = {graph.input("x", DataType::f32, {1 << 14})};
    const auto any = [&] {
      return values.end()[-1 - static_cast<int>(dice() % std::min<size_t>(values.size(), 6))];
    };
    CompileOptions options{.optimize = false};
    const char* backend = "cpu";
    for (int i = 0; i < 24; ++i) {
      const std::string name = std::to_string(i);
      graph.set_sources(std::make_shared<const std::vector<std::string>>(1, name));
      const Value a = any();
      const Value b = any();
      const auto kind = dice() % 5;
      values.push_back(kind == 0 ? apply(op::Identity{}, {a}) : kind < 3 ? unary(sin, a) : a + b);
      backend = dice() % 2 == 0 ? backend : backends[dice() % backends.size()];
      options.pins.push_back({name, backend});
    }
    for (const Value value : values) {
      if (value.consumers().empty()) {
        graph.output(std::to_string(value.index()), reduce(Reduction::maximum, value, {0}) + value);
      }
    }
    executor = Executor(compile(graph, options), {.shared_threads = threads});
    const NamedTensors expected = Executor(compile(graph, {.backends = {"reference"}})).run(inputs);
    const NamedTensors found = executor->run(inputs);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_TRUE(matches(found[i].tensor, expected[i].tensor, 1e-3)) << seed;
    }
    const NamedTensors one = executor->run(inputs, {.outputs = {expected.back().name}});
    ASSERT_TRUE(matches(one[0].tensor, expected.back().tensor, 1e-3)) << seed;
  }
}

}  // namespace
}  // namespace trivet::test
