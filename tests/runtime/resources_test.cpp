// Budgets, and the arenas and threads that executors share.
#include <filesystem>
#include <thread>

#include "runtime/models.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

// Each has another need, and other weights.
struct Model {
  explicit Model(int64_t rows) : inputs{{"x", random_tensor({rows, 64}, 1)}} {
    Graph graph;
    Value x = graph.input("x", DataType::f32, {rows, 64});
    for (uint32_t layer = 0; layer < 3; ++layer) {
      x = layer_norm(matmul(x, graph.constant(random_tensor({64, 64}, rows + layer))));
    }
    graph.output("y", x);
    program = compile(graph);
    Executor alone(program, {.threads = 2});
    expected = alone.run(inputs)[0].tensor;
    arena_bytes = alone.arena().bytes();
  }

  testing::AssertionResult is_right_on(Executor& executor) const {
    return matches(executor.run(inputs)[0].tensor, expected, 0);
  }

  NamedTensors inputs;
  Program program{nullptr};
  Tensor expected;
  size_t arena_bytes = 0;
};

TEST(SharedArena, IsTheLargestOfThreeAndNotTheirSum) {
  const std::vector<Model> models = {Model(1000), Model(3000), Model(2000)};
  const Arena arena;
  std::vector<Executor> executors;
  executors.reserve(models.size());
  for (const Model& model : models) {
    executors.emplace_back(model.program, ExecutorOptions{.threads = 2, .shared_arena = arena});
  }
  for (size_t turn = 0; turn < 6; ++turn) {
    EXPECT_TRUE(models[turn % 3].is_right_on(executors[turn % 3]));
  }
  EXPECT_GE(models[0].arena_bytes, 1000 * 64 * sizeof(float));
  EXPECT_EQ(arena.bytes(), models[1].arena_bytes);

  executors[1].release_memory();
  EXPECT_EQ(arena.bytes(), 0);
  EXPECT_TRUE(models[0].is_right_on(executors[0]));
  EXPECT_EQ(arena.bytes(), models[0].arena_bytes);
  EXPECT_EQ(executors[0].statistics().binds, 1);
}

ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

TEST(SharedThreads, ServeExecutorsThatRunAtOnce) {
  const std::vector<Model> models = {Model(300), Model(500), Model(400)};
  for (const bool shares_arena : {false, true}) {
    const ExecutorOptions options{
        .shared_threads = Threads(3),
        .shared_arena = shares_arena ? std::optional(Arena()) : std::nullopt};
    std::vector<std::jthread> callers;
    callers.reserve(models.size());
    for (const Model& model : models) {
      callers.emplace_back([&] {
        Executor executor(model.program, options);
        for (int i = 0; i < 50; ++i) {
          EXPECT_TRUE(model.is_right_on(executor));
        }
      });
    }
  }
}

TEST(SharedThreads, AreStartedOnce) {
  const Model model(500);
  const ExecutorOptions options{.shared_threads = Threads(3)};
  Executor first(model.program, options);
  EXPECT_TRUE(model.is_right_on(first));
  const ptrdiff_t before = thread_count();
  Executor second(model.program, options);
  EXPECT_TRUE(model.is_right_on(second));
  EXPECT_LE(thread_count(), before);
  EXPECT_EQ(second.threads(), 3);
}

TEST(MemoryBudget, StatesTheNeedBeforeAnythingIsAllocated) {
  const Model model(1000);
  Executor poor(model.program, {.threads = 2, .memory_budget = 1000});
  std::string message;
  try {
    poor.run(model.inputs);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::limit);
    message = error.what();
  }
  EXPECT_EQ(poor.arena().bytes(), 0);
  EXPECT_THAT(message, testing::HasSubstr("the memory budget is 1000 bytes, but "));
  const size_t need = std::stoul(message.substr(message.find("but ") + 4));
  EXPECT_EQ(need, model.arena_bytes + model.expected.byte_size());

  Executor short_by_one(model.program, {.threads = 2, .memory_budget = need - 1});
  EXPECT_TRUE(fails([&] { short_by_one.run(model.inputs); }, ErrorCode::limit, "budget"));
  Executor enough(model.program, {.threads = 2, .memory_budget = need});
  EXPECT_TRUE(model.is_right_on(enough));
}

TEST(MemoryBudget, CountsResultsThatNoPlanMakes) {
  for (const Op& op : {Op(op::Identity{}), Op(op::NonZero{})}) {
    Graph graph;
    graph.output("y", apply(op, {graph.input("x", DataType::f32, {1000})}));
    Executor executor(compile(graph), {.memory_budget = 1000});
    const NamedTensors inputs = {{"x", random_tensor({1000}, 1)}};
    EXPECT_TRUE(fails([&] { executor.run(inputs); }, ErrorCode::limit, "are needed"));
  }
}

TEST(MemoryBudget, CountsAllThatASequenceHolds) {
  const auto run_with = [](int tensors) {
    Graph graph;
    const Value x = graph.input("x", DataType::f32, {1000});
    Value sequence = apply(op::MakeSequence{}, {x});
    for (int i = 1; i < tensors; ++i) {
      sequence = apply(op::SequenceInsert{}, {sequence, x});
    }
    graph.output("y", apply(op::SequenceAt{}, {sequence, graph.input("at", DataType::i64, {})}));
    Tensor at(DataType::i64, {});
    at.values<int64_t>()[0] = 0;
    Executor(compile(graph), {.memory_budget = 20'000})
        .run({{"x", random_tensor({1000}, 1)}, {"at", at}});
  };
  run_with(5);
  EXPECT_TRUE(fails([&] { run_with(6); }, ErrorCode::limit, "24000 are needed"));
}

TEST(MemoryBudget, LeavesTheExecutorFitForSmallerInputs) {
  Executor executor(compile(encoder()), {.threads = 1, .memory_budget = 1 << 19});
  EXPECT_TRUE(fails([&] { executor.run(tokens(64, 120)); }, ErrorCode::limit, "are needed"));
  EXPECT_THAT(executor.run(tokens(1, 8))[0].tensor.shape(), testing::ElementsAre(1, 8, 32));
}

}  // namespace
}  // namespace trivet::test
