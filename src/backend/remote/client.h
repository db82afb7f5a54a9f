// One life of a device's process, and the protocol's requests as calls. One thread calls at a time.
#pragma once

#include <atomic>
#include <memory>

#include "backend/remote/connection.h"
#include "base/fork_safe_mutex.h"
#include "base/processor.h"
#include "simd/target.h"
#include "trivet/buffer.h"

namespace trivet::remote {

class Client;

// DeviceStatistics, which any thread may read at any time.
struct Counters {
  std::atomic<size_t> starts;
  std::atomic<size_t> losses;
  std::atomic<size_t> requests;
  std::atomic<size_t> weight_bytes;
  std::atomic<size_t> bytes_in;
  std::atomic<size_t> bytes_out;
};

// A buffer or a command list on a device. Any thread may drop it, and the device is told later.
class Object {
 public:
  Object() = default;
  Object(std::shared_ptr<Client> client, device::Handle handle, uint64_t bytes);
  Object(Object&& other) noexcept = default;
  Object& operator=(Object other) noexcept;
  Object(const Object&) = delete;
  ~Object();

  // Whether there is one, and its process lives.
  bool is_live() const;
  // Whether that process belongs to the parent of this fork.
  bool is_inherited() const;

  device::Handle handle() const { return handle_; }
  uint64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<Client> client_;
  device::Handle handle_ = 0;
  uint64_t bytes_ = 0;
};

// A Buffer, as a device has mapped it.
struct Mapping {
  Object object;
  uint64_t start = 0;  // of the Buffer within it
};

class Client : public std::enable_shared_from_this<Client> {
 public:
  // Starts the process, and greets it. Without an instruction set, it takes its best.
  Client(const std::vector<std::string>& command, std::optional<InstructionSet> instruction_set,
         int threads, const Interruption& interruption,
         std::shared_ptr<Counters> counters = std::make_shared<Counters>());

  // These two are for any thread.
  bool is_open() const { return is_open_; }
  void retire(device::Handle handle) noexcept;

  bool is_inherited() const { return owner_ != process_id(); }
  void close();
  // Closes, and throws `device_lost`.
  [[noreturn]] void abandon(std::string_view cause);

  // All but its precision.
  const Target& target() const { return target_; }

  Object allocate(uint64_t bytes, const Interruption& interruption);
  // Nothing if the device cannot map it.
  std::optional<Mapping> map(const Buffer& buffer, const Interruption& interruption);
  void write(const Object& buffer, uint64_t offset, std::span<const std::byte> bytes,
             const Interruption& interruption);
  void read(const Object& buffer, std::span<std::byte> bytes, const Interruption& interruption);
  void release_retired(const Interruption& interruption);

  // For the requests whose refusals mean something to the caller.
  device::Verdict exchange(const Request& request, const Interruption& interruption);

  // Throws for any verdict but `ok`. `what` was asked for.
  void expect_ok(const device::Verdict& verdict, std::string_view what);

  Object adopt(device::Handle handle, uint64_t bytes);

 private:
  void greet(std::optional<InstructionSet> instruction_set, int threads,
             const Interruption& interruption);

  int owner_ = process_id();
  Connection connection_;
  std::atomic<bool> is_open_ = true;
  std::shared_ptr<Counters> counters_;
  Target target_;
  ForkSafeMutex mutex_;  // for the next two
  std::vector<device::Handle> retired_;
  size_t object_count_ = 0;  // the live ones, and those
};

}  // namespace trivet::remote
