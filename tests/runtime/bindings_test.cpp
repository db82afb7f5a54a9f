#include "trivet/bindings.h"

#include <dlpack/dlpack.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdarg>

#include "runtime/allocations.h"
#include "support/expect.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/custom.h"
#include "trivet/dlpack.h"
#include "trivet/executor.h"

namespace {

// While this is set, every descriptor answers as a dma-buf does, and its calls are noted.
std::vector<uint64_t>* sync_calls = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,google-runtime-int)
extern "C" int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (sync_calls != nullptr && request == DMA_BUF_IOCTL_SYNC) {
    sync_calls->push_back(static_cast<dma_buf_sync*>(argument)->flags);
    return 0;
  }
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}

namespace trivet::test {
namespace {

using testing::ElementsAre;
constexpr ErrorCode kBad = ErrorCode::bad_argument;

// y = x + x and z = relu(x), on [n].
Program doubling() {
  Graph graph;
  const Value x = graph.input("x", DataType::f32, {Dim::symbol("n")});
  graph.output("y", x + x);
  graph.output("z", relu(x));
  return compile(graph);
}

template <class T, size_t kSize>
Buffer buffer_of(std::array<T, kSize>& elements) {
  return Buffer::writable(std::as_writable_bytes(std::span(elements)));
}

std::vector<float> floats(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

TEST(Bindings, GiveKernelsTheCallersOwnAddresses) {
  static const void* read = nullptr;
  static const void* written = nullptr;
  register_operator({"test.Witness", [](auto&, auto inputs) { return std::vector{*inputs[0]}; },
                     [](auto&, KernelInputs inputs, KernelOutputs outputs) {
                       read = inputs[0]->data();
                       written = outputs[0].data();
                     }});
  Graph graph;
  graph.output("y", apply(op::Custom{"test.Witness"}, {graph.input("x", DataType::f32, {4})}));
  Executor executor(compile(graph));
  std::array<float, 4> x{};
  std::array<float, 4> y{};
  Bindings bindings(executor.program());
  bindings.bind_input("x", buffer_of(x));
  bindings.bind_output("y", buffer_of(y));
  executor.run(bindings);
  EXPECT_EQ(read, x.data());
  EXPECT_EQ(written, y.data());
}

TEST(Bindings, NeedNoMemoryForWhatIsBound) {
  Executor executor(doubling(), {.memory_budget = 1 << 16});
  Tensor x = random_tensor({1 << 20}, 1);
  const Tensor y(DataType::f32, x.shape());
  Bindings bindings(executor.program());
  bindings.bind_input("x", x);
  bindings.bind_output("y", y);
  const RunOptions only_y{.outputs = {"y"}};
  executor.run(bindings, only_y);

  const int64_t before = allocations;
  x.values<float>()[5] = 21;
  executor.run(bindings, only_y);
  EXPECT_EQ(allocations - before, 0);
  EXPECT_EQ(y.values<float>()[5], 42);
  ASSERT_EQ(bindings.outputs().size(), 1);
  EXPECT_EQ(bindings.output("y").data(), y.data());
}

TEST(Bindings, CheckSizeTypeAlignmentAndOverlap) {
  Executor executor(doubling());
  Bindings bindings(executor.program());
  std::array<float, 4> x = {1, 2, 3, 4};
  std::array<float, 3> small{};
  const Buffer odd = Buffer::writable(std::as_writable_bytes(std::span(x)).subspan(1));
  EXPECT_TRUE(fails([&] { bindings.bind_input("x", buffer_of(x)); }, kBad, "needs a shape"));
  EXPECT_TRUE(fails([&] { bindings.bind_input("x", buffer_of(x), Shape{5}); }, kBad, "20 bytes"));
  EXPECT_TRUE(fails([&] { bindings.bind_input("x", odd, Shape{2}); }, kBad, "aligned to 4"));
  EXPECT_TRUE(fails([&] { bindings.bind_input("x", Tensor(DataType::i32, {4})); }, kBad, "int32"));
  EXPECT_TRUE(fails([&] { bindings.bind_output("y", Buffer::read_only({})); }, kBad, "read-only"));

  bindings.bind_input("x", buffer_of(x), Shape{4});
  bindings.bind_output("y", buffer_of(small));
  EXPECT_TRUE(fails([&] { executor.run(bindings); }, kBad, "16 bytes"));
  EXPECT_THAT(small, ElementsAre(0, 0, 0));
  bindings.bind_output("y", buffer_of(x));
  EXPECT_TRUE(fails([&] { executor.run(bindings); }, kBad, "overlaps that of input 'x'"));
  bindings.bind_output("y", Tensor(DataType::f32, {4}));
  EXPECT_TRUE(fails([&] { Executor(doubling()).run(bindings); }, kBad, "another program"));
}

TEST(Bindings, FillABufferWithAnOutputThatIsAnInputOrAConstant) {
  Graph graph;
  graph.output("same", graph.input("x", DataType::f32, {2}));
  graph.output("fixed", graph.constant(Tensor::from<float>({2}, {7, 8})));
  Executor executor(compile(graph));
  std::array<float, 2> same{};
  std::array<float, 2> fixed{};
  Bindings bindings(executor.program());
  bindings.bind_input("x", Tensor::from<float>({2}, {1, 2}));
  bindings.bind_output("same", buffer_of(same));
  bindings.bind_output("fixed", buffer_of(fixed));
  executor.run(bindings);
  EXPECT_THAT(same, ElementsAre(1, 2));
  EXPECT_THAT(fixed, ElementsAre(7, 8));
}

TEST(Bindings, FeedAnOutputBackWithoutACopy) {
  Executor executor(doubling());
  Bindings bindings(executor.program());
  const Tensor first = Tensor::from<float>({1}, {1});
  bindings.bind_input("x", first);
  bindings.feed_back("y", "x");
  std::vector<const std::byte*> places;
  places.reserve(6);
  int64_t before = 0;
  for (int run = 0; run < 6; ++run) {
    before = run == 3 ? allocations.load() : before;
    executor.run(bindings);
    places.push_back(bindings.output("y").data());
  }
  EXPECT_EQ(allocations - before, 0);
  EXPECT_THAT(floats(bindings.output("y")), ElementsAre(64));
  EXPECT_THAT(floats(first), ElementsAre(1));
  EXPECT_NE(places[5], places[4]);
  EXPECT_EQ(places[5], places[3]);

  bindings.bind_input("x", first);
  executor.run(bindings);
  EXPECT_THAT(floats(bindings.output("y")), ElementsAre(2));
}

class SharedFile : public testing::Test {
 public:
  void SetUp() override {
    ASSERT_EQ(ftruncate(file, 8192), 0);
    const std::array<float, 2> x = {3, 4};
    ASSERT_EQ(pwrite(file, x.data(), sizeof(x), 100), sizeof(x));
  }

  void TearDown() override {
    sync_calls = nullptr;
    close(file);
  }

  void bind() {
    bindings.bind_input("x", Buffer::map(file, Access::read, 100, 8), Shape{2});
    bindings.bind_output("y", Buffer::map(file, Access::read_write, 5000));
  }

  const int file = memfd_create("frames", 0);
  Executor executor{doubling()};
  Bindings bindings{executor.program()};
};

TEST_F(SharedFile, IsReadAndWrittenAtAnyOffset) {
  bind();
  executor.run(bindings);
  std::array<float, 2> y{};
  ASSERT_EQ(pread(file, y.data(), sizeof(y), 5000), sizeof(y));
  EXPECT_THAT(y, ElementsAre(6, 8));
  EXPECT_TRUE(fails([&] { Buffer::map(file, Access::read, 8000, 200); }, kBad, "has 8192 bytes"));
  EXPECT_TRUE(fails([] { Buffer::map(-1, Access::read); }, kBad, "descriptor -1"));
}

TEST_F(SharedFile, ThatIsADmaBufIsSynchronisedAroundEveryRun) {
  std::vector<uint64_t> calls;
  sync_calls = &calls;
  bind();
  const auto bracket =
      ElementsAre(DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ, DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW,
                  DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ, DMA_BUF_SYNC_END | DMA_BUF_SYNC_RW);
  calls.clear();
  executor.run(bindings);
  EXPECT_THAT(calls, bracket);
  calls.clear();
  EXPECT_TRUE(fails([&] { executor.run(bindings, {.outputs = {"none"}}); }, kBad, "none"));
  EXPECT_THAT(calls, bracket);
}

TEST(DlPack, SharesElementsUntilTheLastHandleGoes) {
  const auto elements = std::make_shared<std::array<int16_t, 6>>();
  DLManagedTensor* managed =
      to_dlpack(Tensor::borrow(DataType::i16, {2, 3}, elements->data(), elements));
  EXPECT_EQ(managed->dl_tensor.dtype.code, kDLInt);
  EXPECT_EQ(managed->dl_tensor.dtype.bits, 16);

  std::array<int64_t, 2> transposed = {1, 2};
  managed->dl_tensor.strides = transposed.data();
  EXPECT_TRUE(fails([&] { from_dlpack(managed); }, kBad, "its strides are [1, 2]"));
  managed->dl_tensor.strides = nullptr;

  Tensor back = from_dlpack(managed);
  EXPECT_EQ(back.values<int16_t>().data(), elements->data());
  EXPECT_THAT(back.shape(), ElementsAre(2, 3));
  EXPECT_EQ(elements.use_count(), 2);
  back = {};
  EXPECT_EQ(elements.use_count(), 1);
}

}  // namespace
}  // namespace trivet::test
