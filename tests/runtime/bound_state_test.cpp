// States that are kept in the caller's memory.
#include "support/expect.h"
#include "trivet/bindings.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

using testing::ElementsAre;
constexpr ErrorCode kBad = ErrorCode::bad_argument;
constexpr size_t kRowBytes = 2 * sizeof(float);

// Writes x to one row of a table, and gives the sums of the columns.
Graph tabulator(const op::ScatterNd& scatter = {}) {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {1, 2});
  const Value row = graph.input("row", DataType::i64, {1, 1});
  const Value table = graph.state("table", Constant(Tensor::zeros(DataType::f32, {1, 2})),
                                  {Dim::symbol("rows"), 2});
  const Value next = apply(scatter, {table, row, x});
  graph.assign(table, next);
  graph.output("sums", reduce(Reduction::sum, next, {0}));
  return graph;
}

std::vector<float> floats_in(const std::byte* data, size_t count) {
  const auto* first = reinterpret_cast<const float*>(data);
  return {first, first + count};
}

std::vector<float> write(Executor& executor, Bindings& bindings, int64_t row, float x) {
  bindings.bind_input("x", Tensor::from<float>({1, 2}, {x, -x}));
  bindings.bind_input("row", Tensor::from<int64_t>({1, 1}, {row}));
  executor.run(bindings);
  return floats_in(bindings.output("sums").data(), 2);
}

class BoundStateOn : public testing::TestWithParam<const char*> {};

TEST_P(BoundStateOn, IsReadAndWrittenWhereItLies) {
  std::array<float, 10> own = {};
  for (const Buffer& memory :
       {Buffer::shared(5 * kRowBytes), Buffer::writable(std::as_writable_bytes(std::span(own)))}) {
    Executor executor(compile(tabulator(), {.backends = {GetParam()}}));
    Bindings bindings(executor.program());
    bindings.bind_state("table", memory.part(kRowBytes, 4 * kRowBytes), Shape{3, 2});
    EXPECT_THAT(write(executor, bindings, 2, 5), ElementsAre(5, -5));
    reinterpret_cast<float*>(memory.data())[2] = 30;
    EXPECT_THAT(write(executor, bindings, 1, 7), ElementsAre(42, -12));
    EXPECT_TRUE(fails([&] { write(executor, bindings, 3, 9); }, kBad, "out of range"));
    EXPECT_THAT(floats_in(memory.data(), 10), ElementsAre(0, 0, 30, 0, 7, -7, 5, -5, 0, 0));
    EXPECT_TRUE(matches(executor.state("table"), Tensor::zeros(DataType::f32, {1, 2}), 0));
  }
}

TEST_P(BoundStateOn, BelongsToItsBindingsAlone) {
  Executor executor(compile(tabulator(), {.backends = {GetParam()}}));
  Bindings first(executor.program());
  Bindings second(executor.program());
  Bindings unbound(executor.program());
  first.bind_state("table", Buffer::shared(2 * kRowBytes), Shape{2, 2});
  second.bind_state("table", Buffer::shared(2 * kRowBytes), Shape{2, 2});
  write(executor, first, 0, 1);
  write(executor, second, 0, 2);
  write(executor, unbound, 0, 4);
  EXPECT_THAT(write(executor, first, 1, 10), ElementsAre(11, -11));
  EXPECT_THAT(write(executor, second, 1, 10), ElementsAre(12, -12));
  EXPECT_TRUE(matches(executor.state("table"), Tensor::from<float>({1, 2}, {4, -4}), 0));
}

INSTANTIATE_TEST_SUITE_P(Backends, BoundStateOn, testing::Values("reference", "cpu", "device"));

TEST(BoundState, InSharedMemoryNeverCrossesToADevice) {
  Executor executor(compile(tabulator(), {.backends = {"device"}}));
  Bindings bindings(executor.program());
  bindings.bind_state("table", Buffer::shared(1000 * kRowBytes), Shape{1000, 2});
  write(executor, bindings, 999, 1);
  const DeviceStatistics crossed = executor.statistics().devices;
  EXPECT_EQ(crossed.bytes_in, kRowBytes + sizeof(int64_t));
  EXPECT_EQ(crossed.bytes_out, kRowBytes);
}

TEST(BoundState, NeedsRoomOfItsOwnAndAnUpdateInPlace) {
  Executor executor(compile(tabulator()));
  Bindings bindings(executor.program());
  const Buffer memory = Buffer::shared(4 * kRowBytes);
  const auto refuses = [&](const Buffer& buffer, std::optional<Shape> shape, const char* text) {
    return fails([&] { bindings.bind_state("table", buffer, shape); }, kBad, text);
  };
  EXPECT_TRUE(refuses(memory, {}, "needs a shape"));
  EXPECT_TRUE(refuses(memory, Shape{5, 2}, "40 bytes"));
  EXPECT_TRUE(refuses(memory, Shape{2, 3}, "state 'table' must be"));
  EXPECT_TRUE(refuses(memory.part(1, 16), Shape{2, 2}, "aligned to 4"));
  EXPECT_TRUE(refuses(Buffer::read_only({memory.data(), 16}), Shape{2, 2}, "read-only"));

  bindings.bind_state("table", memory, Shape{3, 2});
  bindings.bind_output("sums", memory.part(3 * kRowBytes, kRowBytes));
  EXPECT_THAT(write(executor, bindings, 0, 1), ElementsAre(1, -1));
  bindings.bind_output("sums", memory.part(2 * kRowBytes, kRowBytes));
  EXPECT_TRUE(fails([&] { executor.run(bindings); }, kBad, "overlaps that of output 'sums'"));

  bindings = Bindings(compile(tabulator({BinaryFunction::add})));
  EXPECT_TRUE(refuses(memory, Shape{2, 2}, "is not updated in place"));
}

}  // namespace
}  // namespace trivet::test
