// What `device` and `hexagon` share: they run the kernels of `cpu`, in a process of their own.
#pragma once

#include "backend/backend.h"
#include "backend/remote/remote_device.h"

namespace trivet::remote {

class RemoteBackend : public Backend {
 public:
  std::string describe(const std::vector<std::string>& command) const final;
  bool has_device() const final { return true; }
  bool is_remote() const final { return true; }
  std::shared_ptr<Device> open(const DeviceChoice& choice, int threads) const final;
  std::unique_ptr<Partition> compile(std::span<const Node> nodes, const Target& target,
                                     std::span<const Form> saved) const final;

 protected:
  // What starts the process on this machine. Throws `device_lost` if something is missing.
  virtual std::vector<std::string> local_command() const = 0;

  // Starts the process, and ends it again.
  InstructionSet ask_instruction_set(const std::vector<std::string>& command) const;

 private:
  Route route(const std::vector<std::string>& command) const;
};

// The path that `variable` gives, or else that of `program` beside the library.
std::string find_program(const char* program, const char* variable);

}  // namespace trivet::remote
