// trivet-device-hexagon: the server, on a Hexagon's threads and with its micro-kernels.
#include "device/hexagon/connection.h"
#include "device/hexagon/system.h"
#include "device/hexagon/workers.h"
#include "device/platform.h"
#include "simd/hexagon/micro_kernels.h"

namespace trivet::device::hexagon {
namespace {

constexpr Name kInstructionSet = {"hvx"};

// A thread's share of the second-level cache, which is the one that vectors load from.
constexpr int64_t kL2Bytes = 256 << 10;

bool same(const Name& a, const Name& b) {
  return __builtin_memcmp(a.data(), b.data(), a.size()) == 0;
}

class HexagonPlatform final : public Platform {
 public:
  bool receive(std::span<std::byte> bytes) override { return connection_.receive(bytes); }
  bool send(std::span<const std::byte> bytes) override { return connection_.send(bytes); }
  bool has_input() override { return connection_.has_input(); }

  Status start(const Name& instruction_set, int threads, Processor& processor) override {
    if (!same(instruction_set, {}) && !same(instruction_set, kInstructionSet)) {
      return Status::unsupported;
    }
    processor = {.instruction_set = kInstructionSet,
                 .micro = &micro_,
                 .l2_bytes = kL2Bytes,
                 .scratch_bytes = kHexagonScratchBytes,
                 .scratch = allocate_pages(threads * kHexagonScratchBytes)};
    return processor.scratch != nullptr && workers_.start(threads) ? Status::ok : Status::exhausted;
  }

  std::byte* allocate(size_t bytes) override { return allocate_pages(bytes); }
  std::byte* map(uint64_t offset, size_t bytes, bool writable) override {
    return connection_.map(offset, bytes, writable);
  }
  void release(std::span<std::byte> memory) override { release_pages(memory); }

  void run(std::span<const Job> jobs, Work& work) override { workers_.run(jobs, work); }
  int64_t nanoseconds() override { return steady_nanoseconds(); }

 private:
  kernels::MicroKernels micro_ = hvx::micro_kernels();
  Connection connection_;
  Workers workers_;
};

}  // namespace

void run_program() {
  exit_with_host();
  HexagonPlatform platform;
  exit_program(serve(platform) ? 0 : 1);
}

}  // namespace trivet::device::hexagon
