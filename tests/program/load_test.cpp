#include "trivet/load.h"

#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/file.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::test {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kWidth = 64;
constexpr size_t kWeightBytes = kWidth * kWidth * sizeof(float);

Graph layer(const Constant& weights = Constant(random_tensor({kWidth, kWidth}, 1))) {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {Dim::symbol("batch"), kWidth});
  graph.output("y", relu(matmul(x, graph.constant(weights))));
  return graph;
}

Tensor result_of(const Program& program) {
  return Executor(program).run({{"x", random_tensor({3, kWidth}, 2)}})[0].tensor;
}

class Loading : public testing::Test {
 public:
  void TearDown() override { fs::remove(path); }

  const Program compiled = compile(layer());
  const Tensor expected = result_of(compiled);
  std::vector<std::byte> bytes = compiled.to_bytes();
  const fs::path path = testing::TempDir() + "trivet-load-" + std::to_string(getpid());
};

TEST_F(Loading, AMappedFileMayBeReplacedOrDeleted) {
  compiled.save(path);
  const Program loaded = load(path);
  compile(layer(Constant(random_tensor({kWidth, kWidth}, 9)))).save(path);
  EXPECT_TRUE(matches(result_of(loaded), expected, 0));
  fs::remove(path);
  EXPECT_TRUE(matches(result_of(loaded), expected, 0));
  EXPECT_THAT(loaded.notices(), testing::IsEmpty());
}

TEST_F(Loading, ACopiedFileMayBeWrittenOver) {
  compiled.save(path);
  const Program loaded = load(path, {.copy = true});
  std::ofstream(path) << "something else";
  EXPECT_TRUE(matches(result_of(loaded), expected, 0));
}

TEST_F(Loading, AProgramMayBeSavedOverItsOwnFile) {
  compiled.save(path);
  load(path).save(path);
  EXPECT_TRUE(load(path, {.check_weights = true}).to_bytes() == bytes);
}

TEST_F(Loading, BytesAreCopiedFromAnyAddress) {
  bytes.insert(bytes.begin(), std::byte{0});
  const Program loaded = load(std::span(bytes).subspan(1));
  std::ranges::fill(bytes, std::byte{0});
  EXPECT_TRUE(matches(result_of(loaded), expected, 0));
}

TEST_F(Loading, InPlaceARunReadsTheCallersBytes) {
  const SharedBytes memory = aligned_copy(bytes);
  const Program loaded = load_in_place(memory.bytes);
  EXPECT_TRUE(matches(result_of(loaded), expected, 0));
  std::memset(const_cast<std::byte*>(memory.bytes.last(kWeightBytes).data()), 0, kWeightBytes);
  EXPECT_TRUE(matches(result_of(loaded), Tensor::zeros(DataType::f32, {3, kWidth}), 0));
}

TEST_F(Loading, InPlaceTheOwnerLivesAsLongAsAnExecutor) {
  SharedBytes memory = aligned_copy(bytes);
  const std::weak_ptr<const void> watch = memory.owner;
  std::optional<Executor> executor(load_in_place(memory.bytes, std::move(memory.owner)));
  EXPECT_FALSE(watch.expired());
  executor.reset();
  EXPECT_TRUE(watch.expired());
}

TEST_F(Loading, InPlaceTheBytesMustBeAligned) {
  const SharedBytes memory = aligned_copy(bytes);
  EXPECT_TRUE(fails([&] { load_in_place(memory.bytes.subspan(4)); }, ErrorCode::bad_argument,
                    "aligned to 64"));
}

TEST_F(Loading, AFileThatIsCutAnywhereSaysSo) {
  for (size_t size = 1; size < bytes.size(); size += size < 200 ? 1 : 97) {
    ASSERT_TRUE(
        fails([&] { load(std::span(bytes).first(size)); }, ErrorCode::malformed, "cut short"));
  }
}

TEST_F(Loading, AChangeToAnyByteBeforeTheWeightsIsRefused) {
  for (std::byte& byte : std::span(bytes).first(bytes.size() - kWeightBytes)) {
    byte ^= std::byte{1};
    ASSERT_THROW(load(bytes), Error) << &byte - bytes.data();
    byte ^= std::byte{1};
  }
}

TEST_F(Loading, WeightsAreCheckedOnRequestAndBeforeCompilingAgain) {
  bytes.back() ^= std::byte{1};
  EXPECT_NO_THROW(load(bytes));
  EXPECT_TRUE(fails([&] { load(bytes, {.check_weights = true}); }, ErrorCode::malformed,
                    "its weights do not match"));
  EXPECT_TRUE(fails([&] { compile(bytes); }, ErrorCode::malformed, "its weights do not match"));
}

TEST(Saving, EntryPointsKeepSharingTheirWeightsAndState) {
  const Constant weights(random_tensor({kWidth, kWidth}, 1));
  NamedGraphs graphs;
  for (const char* name : {"first", "second"}) {
    Graph graph = layer(weights);
    const Value count = graph.state("count", Constant(Tensor::from<float>({1}, {5})));
    graph.assign(count, count + scalar_like(count, 1));
    graph.output("count", count);
    graphs.push_back({name, std::move(graph)});
  }
  const std::vector<std::byte> bytes = compile(graphs).to_bytes();
  EXPECT_LT(bytes.size(), kWeightBytes * 3 / 2);

  Executor executor(load(bytes));
  const NamedTensors inputs = {{"x", random_tensor({1, kWidth}, 2)}};
  EXPECT_EQ(executor.run("second", inputs)[1].tensor.values<float>()[0], 5);
  EXPECT_EQ(executor.run("first", inputs)[1].tensor.values<float>()[0], 6);
}

}  // namespace
}  // namespace trivet::test
