// The server's platform in a Linux process, with the same micro-kernels and threads as `cpu`.
#pragma once

#include <optional>

#include "base/descriptor.h"
#include "device/platform.h"
#include "threads/thread_pool.h"

namespace trivet::device {

class LinuxPlatform final : public Platform {
 public:
  LinuxPlatform();

  bool receive(std::span<std::byte> bytes) override;
  bool send(std::span<const std::byte> bytes) override;
  bool has_input() override;
  Status start(const Name& instruction_set, int threads, Processor& processor) override;
  std::byte* allocate(size_t bytes) override;
  std::byte* map(uint64_t offset, size_t bytes, bool writable) override;
  void release(std::span<std::byte> memory) override;
  void run(std::span<const Job> jobs, Work& work) override { pool_->run(jobs, work); }
  int64_t nanoseconds() override;

 private:
  int64_t receive_some(std::span<std::byte> bytes);

  bool is_socket_;
  bool has_replied_ = false;  // since it last received
  Descriptor received_;
  std::optional<ThreadPool> pool_;
};

// Has a thread end this process when the one at the other end of its socket ends. The end of the
// stream does not tell that while a kernel is busy, or while a fork of the host holds the socket.
void exit_with_host();

}  // namespace trivet::device
