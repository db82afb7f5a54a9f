// The `device` backend: trivet-device, on this machine or on one that a command reaches.
#include "backend/cpu/packed_nodes.h"
#include "backend/remote/remote_backend.h"

namespace trivet {
namespace {

class DeviceBackend final : public remote::RemoteBackend {
 public:
  const char* name() const override { return "device"; }

  std::string decline(Node node) const override { return cpu::find_obstacle(node); }

  InstructionSet instruction_set(InstructionSet host,
                                 const std::vector<std::string>& command) const override {
    return command.empty() ? host : ask_instruction_set(command);
  }

 private:
  std::vector<std::string> local_command() const override {
    return {remote::find_program("trivet-device", "TRIVET_DEVICE")};
  }
};

}  // namespace

const Backend& device_backend() {
  static const DeviceBackend backend;
  return backend;
}

}  // namespace trivet
