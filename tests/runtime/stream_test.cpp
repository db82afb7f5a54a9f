#include "trivet/stream.h"

#include <latch>

#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;

// Frame n holds n, and gives 2 n.
class Stream : public testing::Test {
 public:
  static Program doubling() {
    Graph graph;
    const Value x = graph.input("x", DataType::i64, {1});
    graph.output("y", x + x);
    return compile(graph);
  }

  bool fill(NamedTensors& inputs) {
    inputs = {{"x", Tensor::from<int64_t>({1}, {fetched++})}};
    return true;
  }

  bool note(uint64_t frame, const NamedTensors& outputs) {
    EXPECT_EQ(outputs[0].tensor.values<int64_t>()[0], 2 * frame);
    frames.push_back(frame);
    return true;
  }

  StreamSource source_of(int64_t count) {
    return [this, count](NamedTensors& inputs) { return fetched < count && fill(inputs); };
  }

  Executor executor{doubling()};
  int64_t fetched = 0;
  std::vector<uint64_t> frames;
  const StreamSink sink = std::bind_front(&Stream::note, this);
};

TEST_F(Stream, DeliversEveryFrameInOrder) {
  EXPECT_EQ(stream(executor, source_of(0), sink).delivered, 0);
  const StreamStatistics found = stream(executor, source_of(500), sink);
  EXPECT_EQ(found.delivered, 500);
  EXPECT_EQ(found.dropped, 0);
  EXPECT_TRUE(std::ranges::is_sorted(frames));
  EXPECT_EQ(frames.back(), 499);
}

TEST_F(Stream, KeepsAnInputThatTheSourceSetsOnce) {
  const auto once = [](NamedTensors& inputs) {
    if (inputs.empty()) {
      inputs = {{"x", Tensor::from<int64_t>({1}, {21})}};
    }
    return true;
  };
  stream(executor, once, [](uint64_t frame, const NamedTensors& outputs) {
    EXPECT_EQ(outputs[0].tensor.values<int64_t>()[0], 42);
    return frame < 9;
  });
}

TEST_F(Stream, EndsWhenTheSinkSaysSo) {
  stream(executor, source_of(INT64_MAX), [&](uint64_t frame, const NamedTensors& outputs) {
    return note(frame, outputs) && frame < 2;
  });
  EXPECT_THAT(frames, ElementsAre(0, 1, 2));
}

// The sink holds the first frame until the source has ended, which it could not do in one thread.
TEST_F(Stream, OverlapsItsStagesAndCanKeepOnlyTheLatestFrame) {
  for (const bool latest_only : {false, true}) {
    const int64_t count = latest_only ? 100 : 4;
    fetched = 0;
    frames.clear();
    std::latch ended(1);
    const StreamStatistics found = stream(
        executor,
        [&](NamedTensors& inputs) {
          return fetched < count ? fill(inputs) : (ended.count_down(), false);
        },
        [&](uint64_t frame, const NamedTensors& outputs) {
          ended.wait();
          return note(frame, outputs);
        },
        {.latest_only = latest_only});
    EXPECT_LE(found.delivered, 4);
    EXPECT_EQ(found.delivered + found.dropped, count);
    EXPECT_EQ(frames.back(), count - 1);
  }
}

TEST_F(Stream, PassesOnWhatAnyStageThrows) {
  const auto refuse = [](const auto&...) -> bool { throw Error(ErrorCode::limit, "full"); };
  EXPECT_TRUE(fails([&] { stream(executor, refuse, sink); }, ErrorCode::limit, "full"));
  EXPECT_TRUE(
      fails([&] { stream(executor, source_of(INT64_MAX), refuse); }, ErrorCode::limit, "full"));
  EXPECT_TRUE(fails([&] { stream(executor, [](NamedTensors&) { return true; }, sink); },
                    ErrorCode::bad_argument, "input 'x' is missing"));
}

}  // namespace
}  // namespace trivet::test
