// The targets at the two ends of the device protocol.
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <map>

#include "base/allocate.h"
#include "base/child_process.h"
#include "device/checksum.h"
#include "device/platform.h"
#include "fuzz/targets.h"
#include "simd/target.h"
#include "threads/thread_pool.h"
#include "trivet/builder.h"
#include "trivet/compile.h"
#include "trivet/error.h"
#include "trivet/executor.h"
#include "trivet/observer.h"

namespace trivet::fuzz {
namespace {

// Gives each whole message its right checksum, without which a mutation would get nowhere.
std::vector<std::byte> with_checksums(Bytes input) {
  std::vector<std::byte> stream(input.begin(), input.end());
  device::Header header;
  constexpr size_t kFrame = sizeof(header) + sizeof(uint32_t);
  for (std::span left(stream); left.size() >= kFrame; left = left.subspan(kFrame + header.bytes)) {
    std::memcpy(&header, left.data(), sizeof(header));
    if (header.bytes > left.size() - kFrame) {
      break;
    }
    const uint32_t checksum = device::extend_checksum(0, left.first(sizeof(header) + header.bytes));
    std::memcpy(&left[sizeof(header) + header.bytes], &checksum, sizeof(checksum));
  }
  return stream;
}

// Its buffers are on the heap, where a sanitiser guards them.
class Bench final : public device::Platform {
 public:
  explicit Bench(Bytes requests) : left_(requests) {}

  bool receive(std::span<std::byte> bytes) override {
    if (bytes.size() > left_.size()) {
      return false;
    }
    std::ranges::copy(left_.first(bytes.size()), bytes.begin());
    left_ = left_.subspan(bytes.size());
    return true;
  }

  bool send(Bytes bytes) override {
    sent_ = device::extend_checksum(sent_, bytes);  // which reads them all
    return true;
  }

  // As a host that loses patience with a long run.
  bool has_input() override { return nanoseconds() > 100'000'000; }

  device::Status start(const device::Name& /*instruction_set*/, int /*threads*/,
                       device::Processor& processor) override {
    const trivet::Target target = host_target();
    processor = {.micro = &micro_kernels(target.instruction_set),
                 .l2_bytes = target.l2_bytes,
                 .scratch_bytes = device::kHexagonScratchBytes,
                 .scratch = allocate(device::kHexagonScratchBytes)};
    return processor.scratch != nullptr ? device::Status::ok : device::Status::exhausted;
  }

  std::byte* allocate(size_t bytes) override {
    if (bytes > room_) {
      return nullptr;
    }
    room_ -= bytes;
    std::byte* memory = new (kAligned) std::byte[bytes]();
    return blocks_.emplace(memory, Block(memory)).first->first;
  }

  std::byte* map(uint64_t /*offset*/, size_t bytes, bool /*writable*/) override {
    return allocate(bytes);
  }

  void release(std::span<std::byte> memory) override { blocks_.erase(memory.data()); }
  void run(std::span<const Job> jobs, Work& work) override { pool_.run(jobs, work); }

  int64_t nanoseconds() override {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  static constexpr std::align_val_t kAligned{128};
  using Block =
      std::unique_ptr<std::byte,
                      decltype([](std::byte* memory) { operator delete[](memory, kAligned); })>;

  Bytes left_;
  uint32_t sent_ = 0;
  size_t room_ = size_t{16} << 20;
  std::map<std::byte*, Block> blocks_;
  ThreadPool pool_{1};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Watcher final : public Observer {
 public:
  void on_command(const ObservedCommand& /*command*/) override {}
};

// Every kind of request but `map` and `cancel`, and lastly a run that ends in a fault.
void converse(const std::vector<std::string>& command) {
  Graph graph;
  const Value sum = graph.state("sum", Constant(Tensor::zeros(DataType::f32, {1, 8})));
  const Value row = gather(graph.constant(Tensor::zeros(DataType::f32, {4, 8})),
                           graph.input("row", DataType::i64, {1}));
  const Value y = matmul(sum + row, graph.constant(Tensor::zeros(DataType::f32, {8, 8})));
  graph.assign(sum, y);
  graph.output("y", softmax(y));
  const Program program = compile(graph, {.pins = {{"Gather", "device"},
                                                   {"Binary", "device"},
                                                   {"MatMul", "device"},
                                                   {"Softmax", "device"}},
                                          .device_command = command});
  Watcher watcher;
  Executor executor(program, {.threads = 1, .observer = &watcher});
  for (const int64_t index : {0, 3, 9}) {
    executor.run({{"row", Tensor::from<int64_t>({1}, {index})}});
    executor.set_state("sum", executor.state("sum"));
  }
}

}  // namespace

void feed_device(Bytes requests) {
  const std::vector<std::byte> stream = with_checksums(requests);
  Bench bench(stream);
  device::serve(bench);
}

// The zeros end any reply that was cut short, so that the host does not wait for the rest.
void feed_host(Bytes replies) {
  std::vector<std::byte> stream = with_checksums(replies);
  stream.resize(stream.size() + 4096);
  const Descriptor file(memfd_create("replies", MFD_CLOEXEC));
  if (write(file.number(), stream.data(), stream.size()) == std::ssize(stream)) {
    converse(
        {"cat", "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file.number()), "-"});
  }
}

// The host kills them all once it has the last reply, so the file must get that before the host
// does. `tee` writes to its standard output first.
void record_replies(const std::filesystem::path& file) {
  constexpr const char* kRecorder = R"("$0" | tee /dev/fd/3 3>&1 >"$1" | cat)";
  try {
    converse({"sh", "-c", kRecorder, own_folder() / "trivet-device", file});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_argument) {  // the fault that ends it
      throw;
    }
  }
}

}  // namespace trivet::fuzz
