// Runs in the background, and those that are cancelled or overdue. They are judged by what they
// wrote, not by the clock.
#include <cstring>
#include <latch>
#include <thread>

#include "runtime/models.h"
#include "support/expect.h"
#include "trivet/bindings.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/observer.h"

namespace trivet::test {
namespace {

// Acts when a list of commands has run, within the run.
struct Tripwire final : Observer {
  void on_command(const ObservedCommand& /*command*/) override {
    if (action) {
      std::exchange(action, nullptr)();
    }
  }

  std::function<void()> action;
};

TEST(ResNet50, ReturnsEarlyWhenCancelledOrOverdueAndIsThenRight) {
  Executor executor(compile(resnet50()), {.threads = 2});
  const Tensor pixels = random_tensor({8, 224, 224, 3}, 1);
  const Tensor expected = executor.run({{"pixels", pixels}})[0].tensor;
  const Tensor blank = Tensor::zeros(DataType::f32, expected.shape());

  for (const ErrorCode code : {ErrorCode::cancelled, ErrorCode::timeout}) {
    const Tensor logits = blank.clone();
    Bindings bindings(executor.program());
    bindings.bind_input("pixels", pixels);
    bindings.bind_output("logits", logits);

    const auto soon = deadline_after(0.005);
    std::stop_source stop;
    std::future<void> future = executor.run_async(
        bindings, code == ErrorCode::timeout ? RunOptions{.deadline = soon}
                                             : RunOptions{.stop = stop.get_token()});
    std::this_thread::sleep_until(soon);
    stop.request_stop();
    EXPECT_TRUE(fails([&] { future.get(); }, code, "run"));
    EXPECT_EQ(std::memcmp(logits.data(), blank.data(), blank.byte_size()), 0)
        << "it ran to its end";

    executor.run(bindings);
    EXPECT_TRUE(matches(logits, expected, 0));
  }
}

Program counter() {
  Graph graph;
  const Value count = graph.state("count", Constant(Tensor::zeros(DataType::f32, {1})));
  const Value next = count + scalar_like(count, 1);
  graph.assign(count, next);
  graph.output("y", next);
  graph.output("later", apply(op::Determinant{}, {reshape(next, {1, 1})}));  // on `reference`
  return compile(graph);
}

TEST(RunAsync, KeepsTheOrderOfTheCallsAndOutlivesNothing) {
  std::vector<std::future<NamedTensors>> futures;
  {
    Executor executor(counter());
    for (int i = 0; i < 50; ++i) {
      futures.push_back(executor.run_async({}));
    }
  }
  for (float count = 0; std::future<NamedTensors> & future : futures) {
    EXPECT_EQ(future.get()[0].tensor.values<float>()[0], ++count);
  }
}

TEST(RunAsync, WorksAfterAFork) {
  Executor executor(counter());
  executor.run_async({}).get();
  EXPECT_EXIT(_Exit(static_cast<int>(executor.run_async({}).get()[0].tensor.values<float>()[0])),
              testing::ExitedWithCode(2), "");
}

TEST(CancelledRun, LeavesTheStateAsItWas) {
  Tripwire tripwire;
  Executor executor(counter(), {.observer = &tripwire});
  executor.set_state("count", Tensor::from<float>({1}, {10}));
  std::stop_source stop;
  tripwire.action = [&] { stop.request_stop(); };
  EXPECT_TRUE(
      fails([&] { executor.run({}, {.stop = stop.get_token()}); }, ErrorCode::cancelled, ""));
  EXPECT_EQ(executor.run({})[0].tensor.values<float>()[0], 11);
}

TEST(Deadline, EndsTheWaitForAnotherRun) {
  Tripwire tripwire;
  std::latch begun(1);
  std::latch released(1);
  tripwire.action = [&] {
    begun.count_down();
    released.wait();
  };
  Executor executor(counter(), {.observer = &tripwire});
  std::future<NamedTensors> first = executor.run_async({});
  begun.wait();
  EXPECT_TRUE(
      fails([&] { executor.run({}, {.deadline = deadline_after(0.01)}); }, ErrorCode::timeout, ""));
  released.count_down();
  EXPECT_EQ(first.get()[0].tensor.values<float>()[0], 1);
}

TEST(Deadline, EndsALoopThatWouldNot) {
  auto body = std::make_shared<Graph>();
  body->input("step", DataType::i64, {});
  body->output("more", body->input("more", DataType::boolean, {}));
  body->output("x", body->input("x", DataType::f32, {1}));
  Graph graph;
  graph.output("y", apply(op::Loop{body, 1}, {{},
                                              graph.input("go", DataType::boolean, {}),
                                              graph.constant(random_tensor({1}, 1))}));
  Executor executor(compile(graph));
  const NamedTensors inputs = {{"go", Tensor::from<bool>({}, {true})}};
  EXPECT_TRUE(fails([&] { executor.run(inputs, {.deadline = deadline_after(0.02)}); },
                    ErrorCode::timeout, ""));
}

}  // namespace
}  // namespace trivet::test
