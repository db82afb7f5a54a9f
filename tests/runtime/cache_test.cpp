// States with free sizes, and caches that are updated in place.
#include "runtime/allocations.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/load.h"

namespace trivet::test {
namespace {

constexpr int64_t kDepth = 16;
constexpr int64_t kHalfPage = op::CachedAttention::kPage * kDepth;
const Shape kTenPages = {10, 2, 2, kHalfPage};
constexpr size_t kTenPagesBytes = 10 * 2 * 2 * kHalfPage * 2;

// Each token is its own query, key and value.
Graph attender(int64_t window = 0, bool shows_earlier = false) {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {Dim::symbol("n"), 2, kDepth});
  const Value position = graph.input("position", DataType::i32, {});
  const Value cache = graph.state("cache", Constant(Tensor(DataType::f16, {0, 2, 2, kHalfPage})),
                                  {Dim::symbol("pages"), 2, 2, kHalfPage});
  const Node node = graph.add(op::CachedAttention{.window = window}, {x, x, x, cache, position});
  graph.assign(cache, node.output(1));
  graph.output("y", node.output(0));
  if (shows_earlier) {
    graph.output("earlier", cache);
  }
  return graph;
}

NamedTensors tokens_of(const Tensor& all, int32_t first, int64_t count) {
  const std::byte* data = all.data() + (first * 2 * kDepth * sizeof(float));
  return {{"x", Tensor::borrow(DataType::f32, {count, 2, kDepth}, data)},
          {"position", Tensor::from<int32_t>({}, {first})}};
}

Executor with_ten_pages(const Program& program, const ExecutorOptions& options = {}) {
  Executor executor(program, options);
  executor.resize_state("cache", kTenPages);
  return executor;
}

const Tensor& sample() {
  static const Tensor all = random_tensor({640, 2, kDepth}, 1);
  return all;
}

TEST(Cache, GivesTheSameBitsHoweverTheTokensArrive) {
  for (const int64_t window : {0, 5, 100, 300}) {
    const Program program = load(compile(attender(window)).to_bytes());
    const Tensor whole = with_ten_pages(program).run(tokens_of(sample(), 0, 640))[0].tensor;
    for (const auto& [chunk, threads] : {std::pair(1, 1), {1, 3}, {7, 2}, {257, 2}}) {
      Executor executor = with_ten_pages(program, {.threads = threads});
      for (int32_t first = 0; first < 640; first += chunk) {
        const int64_t count = std::min(chunk, 640 - first);
        ASSERT_TRUE(matches(executor.run(tokens_of(sample(), first, count))[0].tensor,
                            tokens_of(whole, first, count)[0].tensor, 0))
            << "window " << window << ", chunks of " << chunk << ", at " << first;
      }
    }
  }
}

TEST(Cache, TakesOneCopyAndNeitherBindsNorAllocatesForAToken) {
  Executor executor =
      with_ten_pages(compile(attender()), {.memory_budget = kTenPagesBytes * 3 / 2});
  NamedTensors inputs = tokens_of(sample(), 0, 1);
  NamedTensors outputs;
  executor.run(inputs, outputs);
  const int64_t before = allocations;
  for (int32_t position = 1; position < 640; ++position) {
    inputs[1].tensor.values<int32_t>()[0] = position;
    executor.run(inputs, outputs);
  }
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(executor.statistics().binds, 1);
  EXPECT_TRUE(fails([&] { executor.resize_state("cache", {20, 2, 2, kHalfPage}); },
                    ErrorCode::limit, "budget"));
  EXPECT_EQ(executor.state("cache").shape(), kTenPages);
}

TEST(Cache, IsCopiedWhereSomethingElseReadsIt) {
  Executor executor = with_ten_pages(compile(attender(0, true)));
  const Tensor earlier = executor.run(tokens_of(sample(), 0, 3))[1].tensor;
  EXPECT_TRUE(matches(earlier, Tensor::zeros(DataType::f16, kTenPages), 0));
  const Tensor later = executor.state("cache");
  EXPECT_FALSE(matches(later, earlier, 0));
  EXPECT_TRUE(matches(executor.run(tokens_of(sample(), 3, 1))[1].tensor, later, 0));
}

class CacheOn : public testing::TestWithParam<const char*> {};

TEST_P(CacheOn, RefusesWhatDoesNotFitAndGoesOn) {
  Executor executor(compile(attender(), {.backends = {GetParam()}}));
  const auto run = [&](int32_t first, int64_t count) {
    NamedTensors inputs = tokens_of(sample(), 0, count);
    inputs[1].tensor.values<int32_t>()[0] = first;
    return executor.run(inputs)[0].tensor;
  };
  EXPECT_TRUE(fails([&] { run(0, 1); }, ErrorCode::bad_argument, "0 pages has no room"));
  EXPECT_TRUE(fails([&] { executor.resize_state("cache", {1, 3, 2, kHalfPage}); },
                    ErrorCode::bad_argument, "state 'cache' must be"));
  executor.resize_state("cache", {1, 2, 2, kHalfPage});
  const Tensor expected = run(60, 4);
  EXPECT_TRUE(fails([&] { run(61, 4); }, ErrorCode::bad_argument, "from 0 to 60"));
  EXPECT_TRUE(fails([&] { run(-1, 1); }, ErrorCode::bad_argument, "from 0 to 63"));
  EXPECT_TRUE(matches(run(60, 4), expected, 0));
}

TEST_P(CacheOn, IsSavedRestoredResizedAndReset) {
  Executor executor = with_ten_pages(compile(attender(), {.backends = {GetParam()}}));
  executor.run(tokens_of(sample(), 0, 70));
  const Tensor saved = executor.state("cache");
  const Tensor expected = executor.run(tokens_of(sample(), 70, 1))[0].tensor;
  for (const int64_t pages : {10, 2}) {
    executor.resize_state("cache", {pages, 2, 2, kHalfPage});
    EXPECT_FALSE(matches(executor.run(tokens_of(sample(), 70, 1))[0].tensor, expected));
    executor.set_state("cache", saved);
    EXPECT_TRUE(matches(executor.run(tokens_of(sample(), 70, 1))[0].tensor, expected, 0));
  }
  executor.reset();
  EXPECT_EQ(executor.state("cache").size(), 0);
}

INSTANTIATE_TEST_SUITE_P(Backends, CacheOn, testing::Values("reference", "cpu", "device"));

TEST(Cache, NeverCrossesToItsDevice) {
  Executor executor = with_ten_pages(compile(attender(), {.backends = {"device"}}));
  for (int32_t position = 0; position < 3; ++position) {
    executor.run(tokens_of(sample(), position, 1));
  }
  const DeviceStatistics crossed = executor.statistics().devices;
  EXPECT_EQ(crossed.bytes_in, 3 * ((2 * kDepth * 4) + 4));
  EXPECT_EQ(crossed.bytes_out, 3 * 2 * kDepth * 4);
}

}  // namespace
}  // namespace trivet::test
