#include "backend/reporter.h"

namespace trivet {
namespace {

std::vector<ValueType> types_of(const std::vector<ValueId>& ids,
                                std::span<const BoundValue> values) {
  std::vector<ValueType> types;
  for (const ValueId id : ids) {
    if (id != kAbsentValue) {
      types.push_back({.dtype = values[id].dtype, .shape = to_dims(values[id].shape)});
    }
  }
  return types;
}

double bytes_of(const std::vector<ValueType>& types) {
  double bytes = 0;
  for (const ValueType& type : types) {
    if (const auto shape = type.shape && !type.sequence ? to_shape(*type.shape) : std::nullopt) {
      bytes += static_cast<double>(element_count(*shape) * size_of(type.dtype));
    }
  }
  return bytes;
}

}  // namespace

Reporter::Reporter(Observer& observer, std::span<const Instruction> instructions,
                   std::span<const BoundValue> values, std::span<const int64_t> live_bytes)
    : observer_(observer) {
  for (const Instruction& instruction : instructions) {
    ObservedNode& node = nodes_.emplace_back(observed_node(instruction));
    node.operands = types_of(instruction.inputs, values);
    node.results = types_of(instruction.outputs, values);
    node.live_bytes = live_bytes[instruction.step];
  }
}

void Reporter::report(const CommandSource& source, ObservedCommand command) const {
  command.node = &nodes_[source.instruction->step];
  ObservedNode whole;
  if (!source.joined.empty()) {
    whole = *command.node;
    whole.operands = nodes_[source.joined.front()->step].operands;
    for (size_t i = source.joined.size(); i-- > 0;) {
      const std::vector<std::string>& names = nodes_[source.joined[i]->step].sources;
      whole.sources.insert(whole.sources.begin(), names.begin(), names.end());
      whole.joined.insert(whole.joined.begin(), *source.joined[i]->place);
    }
    command.node = &whole;
  }
  observer_.on_command(command);
}

void Reporter::report_plain_loop(const Instruction& source, const Interval& time) const {
  trivet::report_plain_loop(observer_, nodes_[source.step], time);
}

void Reporter::report_transfer(const Instruction& source, const char* backend, const char* kernel,
                               size_t bytes, const Interval& time) const {
  const ObservedTask task{.time = time};
  report({&source}, {.backend = backend,
                     .kernel = kernel,
                     .cost = {.bytes = static_cast<double>(bytes)},
                     .tasks = {&task, 1}});
}

void Reporter::report_call(const CommandSource& source, const char* backend,
                           const Interval& time) const {
  const ObservedTask task{.time = time};
  report(source, {.backend = backend, .kernel = kOpaqueCall, .tasks = {&task, 1}});
}

ObservedNode observed_node(const Instruction& instruction) {
  return {.identity = &instruction,
          .name = instruction.name,
          .op = instruction.op.name(),
          .sources = instruction.sources ? *instruction.sources : std::vector<std::string>{},
          .place = instruction.place};
}

void report_plain_loop(Observer& observer, const ObservedNode& node, const Interval& time) {
  const ObservedTask task{.time = time};
  observer.on_command({.node = &node,
                       .backend = "reference",
                       .kernel = node.op,
                       .cost = {.bytes = bytes_of(node.operands) + bytes_of(node.results)},
                       .tasks = {&task, 1}});
}

}  // namespace trivet
