// A device in another process: starts that, starts it again when it has been lost, and keeps the
// memory that its runs share.
#pragma once

#include "backend/device.h"
#include "backend/remote/weight_store.h"

namespace trivet::remote {

struct Route {
  std::vector<std::string> command;
  bool shares_memory = false;  // otherwise tensors are copied through the stream
};

class RemoteDevice final : public Device {
 public:
  // Throws if the process cannot be started.
  RemoteDevice(const char* name, Route route, InstructionSet instruction_set, int threads);
  ~RemoteDevice() override;

  std::unique_ptr<Resident> make_resident() override;
  void release_memory() override;
  DeviceStatistics statistics() const override;

  const char* name() const { return name_; }
  int threads() const { return threads_; }
  const Target& target() const { return target_; }
  WeightStore& weights() { return weights_; }

  // While one lives, the device is its holder's alone.
  class Turn {
   public:
    // Starts the process if it is not running.
    Turn(RemoteDevice& device, const Interruption& interruption);

    Client& client() const { return *device_.client_; }
    const Interruption& interruption() const { return interruption_; }
    Counters& counters() const { return *device_.counters_; }

    // These two hold nothing from one turn to the next. The window is for the tensors that cross.
    const Object& arena(uint64_t bytes) const;
    const Object& window(uint64_t bytes) const;
    // Null unless the window is shared.
    std::byte* shared_window() const;

    // Null if the device cannot map it.
    const Mapping* import(const Buffer& buffer) const;

   private:
    RemoteDevice& device_;
    const Interruption& interruption_;
    std::unique_lock<std::timed_mutex> lock_;
  };

 private:
  friend class RemoteResident;

  struct Import {
    std::weak_ptr<const void> owner;
    std::optional<Mapping> mapping;
  };

  void start(const Interruption& interruption);
  // Closes what a fork has left of the parent's process.
  bool is_running();

  const char* name_;
  Route route_;
  Target target_;
  int threads_;
  WeightStore weights_;
  std::shared_ptr<Counters> counters_ = std::make_shared<Counters>();

  ForkSafeMutex mutex_;  // for the rest
  std::shared_ptr<Client> client_;
  Object arena_;
  Object window_;
  std::optional<Buffer> shared_window_;
  std::vector<Import> imports_;
};

}  // namespace trivet::remote
