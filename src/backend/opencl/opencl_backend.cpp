// The `opencl` backend: GPUs, and whatever else has a driver for OpenCL 1.2.
#include <algorithm>

#include "backend/movement.h"
#include "backend/opencl/opencl_launch.h"
#include "backend/opencl/rule.h"
#include "backend/packer.h"
#include "base/error.h"
#include "ops/op_kind.h"
#include "trivet/operators/movement.h"

namespace trivet {
namespace opencl {

std::string float32_only(Node node) {
  const DataType dtype = node.input(0).dtype();
  return dtype == DataType::f32
             ? ""
             : fmt::format("it has no {} kernel for {}", name_of(dtype), node.op().name());
}

namespace {

constexpr Rule kMovement{nullptr, [](Emitter& emitter) { lower_movement(emitter); },
                         decline_movement};

const Rule* find_rule(const Op& op) {
  for (const std::span<const Rule> rules :
       {elementwise_rules(), indexing_rules(), linear_rules(), spatial_rules(), reduction_rules(),
        quantized_rules()}) {
    if (const auto found = std::ranges::find(rules, &op.kind(), &Rule::kind);
        found != rules.end()) {
      return &*found;
    }
  }
  return is_movement(op) ? &kMovement : nullptr;
}

// It is the same for every device.
Form pack(const Constant& weights, const Arrangement& arrangement, const Packer& packer) {
  const auto& [view, axes] = arrangement;
  const auto fits = [&](const Tensor& form) {
    return form.dtype() == weights.dtype() && form.size() == weights.size();
  };
  const auto make = [&] {
    const Tensor source = weights.read().reshaped(arrangement.view);
    return compute(op::Transpose{arrangement.axes}, std::array{&source})[0];
  };
  Form form = packer.form(
      weights, fmt::format("transposed {} by {}", to_string(view), to_string(axes)), fits, make);
  form.reordering = {
      .view = view, .axes = axes, .run = 1, .columns = weights.size(), .width = int64_t{1} << 30};
  return form;
}

// The node's bytes count for the command that does most of its arithmetic, or else for its last.
void lower_node(const Rule& rule, Emitter& emitter) {
  double bytes = 0;
  bool is_empty = true;
  for (size_t i = 0; i < emitter.operand_count(); ++i) {
    if (emitter.has(i)) {
      narrow(emitter.operand(i).size);
      bytes += static_cast<double>(emitter.operand(i).bytes());
    }
  }
  for (size_t i = 0; i < emitter.result_count(); ++i) {
    is_empty = narrow(emitter.result(i).size) == 0 && is_empty;
    bytes += static_cast<double>(emitter.result(i).bytes());
  }
  if (is_empty) {
    for (size_t i = 0; i < emitter.result_count(); ++i) {
      emitter.output(i);
    }
    return;
  }
  std::vector<Command>& list = emitter.commands().list;
  const auto first = static_cast<ptrdiff_t>(list.size());
  rule.lower(emitter);
  const auto work = [](const Command& command) { return command.cost.multiply_adds; };
  if (first < std::ssize(list)) {
    std::ranges::max_element(list.rbegin(), list.rend() - first, {}, work)->cost.bytes = bytes;
  }
}

class OpenClPartition final : public Partition {
 public:
  OpenClPartition(std::span<const Node> nodes, const Target& target, std::span<const Form> saved)
      : relaxed_(target.relaxed) {
    for (const Node node : nodes) {
      const Packer packer{target, saved[nodes_.size()]};
      auto& [rule, packed] = nodes_.emplace_back(PackedNode{find_rule(node.op())});
      if (const Constant* weights = rule->arrange != nullptr ? node.input(1).constant() : nullptr) {
        packed = {1, pack(*weights, rule->arrange(node.op(), weights->shape()), packer)};
      }
    }
  }

  PackedOperand packed(size_t node) const override { return nodes_[node].packed; }

  std::unique_ptr<Launch> bind(std::span<const Instruction* const> instructions,
                               Binding& binding) const override {
    auto& device = static_cast<OpenClDevice&>(binding.device_of(opencl_backend()));
    std::unique_ptr<Launch> launch;
    const auto bind_in_turn = [&](const OpenClDevice::Turn& turn) {
      Commands commands;
      Offload offload = lower(instructions, binding, {turn, relaxed_, commands});
      launch = std::make_unique<OpenClLaunch>(device, turn, std::move(offload), std::move(commands),
                                              binding.partition);
    };
    with_context([&] { return fmt::format("device '{}', partition {}", kName, binding.partition); },
                 [&] { device.use({}, bind_in_turn); });
    return launch;
  }

 private:
  struct PackedNode {
    const Rule* rule;
    PackedOperand packed = {};
  };

  Offload lower(std::span<const Instruction* const> instructions, Binding& binding,
                const Emitter::Target& target) const {
    const auto lower_nodes = [&](Binding& there) {
      for (size_t i = 0; i < nodes_.size(); ++i) {
        if (instructions[i] != nullptr) {
          Emitter emitter(there, *instructions[i], target, nodes_[i].packed.form.tensor.get());
          with_context([&] { return instructions[i]->describe(); },
                       [&] { lower_node(*nodes_[i].rule, emitter); });
        }
      }
    };
    const auto copy_out = [&](Binding& there, const Instruction& producer, const BoundValue& value,
                              Location port) {
      Emitter(there, producer, target, nullptr)
          .copy({value.size}, value.dtype, {value.location, {1}}, {port, {1}});
    };
    Offload offload =
        lower_for_device(instructions, binding, {.lower = lower_nodes, .copy_out = copy_out});
    // So no result takes an operand's memory, which would keep the device from borrowing either.
    for (const Offload::Port& port : offload.ports) {
      binding.memory.keep_until(port.host, offload.last->step);
    }
    return offload;
  }

  bool relaxed_;
  std::vector<PackedNode> nodes_;
};

// Why no device can be used, or nothing.
const std::string& find_absence() {
  static const std::string absence = []() -> std::string {
    try {
      list_hardware();
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }();
  return absence;
}

// Binaries are code, which one may not wish to take from a file.
std::shared_ptr<const Findings> findings_for(const Hardware& hardware, const DeviceChoice& choice) {
  const char* setting = std::getenv("TRIVET_OPENCL_TUNING");
  if (choice.tunings != nullptr && (setting == nullptr || std::string_view(setting) != "0")) {
    if (const auto found = choice.tunings->find(hardware.identity());
        found != choice.tunings->end()) {
      return {choice.tunings, &found->second};
    }
  }
  return std::make_shared<const Findings>();
}

class OpenClBackend final : public Backend {
 public:
  const char* name() const override { return kName; }

  std::string describe(const std::vector<std::string>& /*command*/) const override {
    const std::vector<Hardware> list = list_hardware();
    const ptrdiff_t chosen = &choose_hardware(list, "") - list.data();
    return describe_hardware(list) +
           (list.size() > 1 ? fmt::format("; by default {}", chosen) : "");
  }

  std::string decline(Node node) const override {
    if (!find_absence().empty()) {
      return find_absence();
    }
    if (is_forked()) {
      return kForked;
    }
    const Rule* rule = find_rule(node.op());
    if (rule == nullptr) {
      return fmt::format("it has no kernel for {}", node.op().name());
    }
    if (node.output().has_rank() && node.output().rank() > kWalkAxes) {
      return fmt::format("the result has more than {} axes", int{kWalkAxes});
    }
    return rule->decline != nullptr ? rule->decline(node) : "";
  }

  std::unique_ptr<Partition> compile(std::span<const Node> nodes, const Target& target,
                                     std::span<const Form> saved) const override {
    return std::make_unique<OpenClPartition>(nodes, target, saved);
  }

  bool has_device() const override { return true; }

  std::string identify(const DeviceChoice& choice) const override {
    return choose_hardware(list_hardware(), choice.name).identity();
  }

  std::shared_ptr<Device> open(const DeviceChoice& choice, int /*threads*/) const override {
    return with_context([] { return fmt::format("device '{}' cannot start", kName); },
                        [&] {
                          const Hardware hardware = choose_hardware(list_hardware(), choice.name);
                          return std::make_shared<OpenClDevice>(hardware,
                                                                findings_for(hardware, choice));
                        });
  }
};

}  // namespace
}  // namespace opencl

const Backend& opencl_backend() {
  static const opencl::OpenClBackend backend;
  return backend;
}

}  // namespace trivet
