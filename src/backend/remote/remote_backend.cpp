#include "backend/remote/remote_backend.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "backend/cpu/emitter.h"
#include "backend/cpu/packed_nodes.h"
#include "backend/remote/remote_launch.h"
#include "base/error.h"

namespace trivet::remote {
namespace {

class RemotePartition final : public Partition {
 public:
  RemotePartition(const Backend& backend, std::span<const Node> nodes, const Target& target,
                  std::span<const Form> saved)
      : backend_(backend), relaxed_(target.relaxed), nodes_(nodes, target, saved) {}

  PackedOperand packed(size_t node) const override { return nodes_.packed(node); }

  std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                               Binding& binding) const override {
    auto& device = static_cast<RemoteDevice&>(binding.device_of(backend_));
    Target target = device.target();
    target.relaxed = relaxed_;
    cpu::Commands commands;
    const DeviceLowering lowering{
        .threads = device.threads(),
        .lower = [&](Binding& there) { commands = nodes_.lower(instructions, there, target); },
        .copy_out =
            [&](Binding& there, const Instruction& producer, const BoundValue& value,
                Location port) {
              cpu::Emitter(there, producer, target, nullptr, commands)
                  .copy({value.size}, value.dtype, {value.location, {1}}, {port, {1}});
            }};
    Offload offload = with_context(
        [&] { return fmt::format("device '{}', partition {}", device.name(), binding.partition); },
        [&] { return lower_for_device(instructions, binding, lowering); });
    commands.resolve(offload.memory);
    return std::make_unique<RemoteLaunch>(device, std::move(offload), std::move(commands),
                                          binding.partition);
  }

 private:
  const Backend& backend_;
  bool relaxed_;
  cpu::PackedNodes nodes_;
};

template <class Start>
auto starting(const Backend& backend, const Start& start) {
  return with_context([&] { return fmt::format("device '{}' cannot start", backend.name()); },
                      start);
}

}  // namespace

Route RemoteBackend::route(const std::vector<std::string>& command) const {
  Route way = command.empty() ? Route{local_command(), true} : Route{command, false};
  // It may be started again from another folder.
  if (std::string& program = way.command.front(); program.find('/') != std::string::npos) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::absolute(program, error);
    program = error ? program : path.string();
  }
  return way;
}

std::string RemoteBackend::describe(const std::vector<std::string>& command) const {
  const Route way = route(command);
  const Client client(way.command, std::nullopt, 1, {});
  return fmt::format("{}, {}: {}", name_of(client.target().instruction_set),
                     way.shares_memory ? "over shared memory" : "over standard input and output",
                     fmt::join(way.command, " "));
}

InstructionSet RemoteBackend::ask_instruction_set(const std::vector<std::string>& command) const {
  return starting(*this, [&] {
    return Client(route(command).command, std::nullopt, 1, {}).target().instruction_set;
  });
}

std::shared_ptr<Device> RemoteBackend::open(const DeviceChoice& choice, int threads) const {
  return starting(*this, [&] {
    return std::make_shared<RemoteDevice>(name(), route(choice.command), choice.instruction_set,
                                          threads);
  });
}

std::unique_ptr<Partition> RemoteBackend::compile(std::span<const Node> nodes, const Target& target,
                                                  std::span<const Form> saved) const {
  return std::make_unique<RemotePartition>(*this, nodes, target, saved);
}

std::string find_program(const char* program, const char* variable) {
  if (const char* setting = std::getenv(variable); setting != nullptr && *setting != '\0') {
    return setting;
  }
  static const std::filesystem::path folder = own_folder();
  // As in a build or beside the command, in the wheel, and under a prefix.
  for (const char* place : {".", "bin", "../bin", "../../bin"}) {
    const std::filesystem::path path = (folder / place / program).lexically_normal();
    if (std::error_code ignored; !folder.empty() && is_regular_file(path, ignored)) {
      return path;
    }
  }
  fail(ErrorCode::device_lost, "there is no {} beside the library in '{}', and {} names none",
       program, folder.string(), variable);
}

}  // namespace trivet::remote
