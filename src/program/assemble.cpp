#include "program/assemble.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "program/crossings.h"
#include "program/routine_builder.h"

namespace trivet {
namespace {

std::vector<TensorInfo> describe_inputs(const Graph& graph) {
  const std::vector<bool> is_used = find_used_values(graph);
  std::vector<TensorInfo> inputs;
  for (const GraphInput& input : graph.inputs()) {
    inputs.push_back(describe(input.name, input.value.type()));
    inputs.back().optional = !is_used[input.value.index()] || input.default_value;
  }
  return inputs;
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::equal(a.data(), a.data() + a.byte_size(), b.data());
}

Target target_for(const CompileOptions& options) {
  Target target = host_target();
  if (!options.target.empty()) {
    target.instruction_set = parse_instruction_set(options.target, "the target");
  }
  target.relaxed = options.precision == Precision::relaxed;
  return target;
}

// The command is the first remote one's.
std::vector<DeviceChoice> choose_devices(std::span<const Backend* const> backends,
                                         const Target& target, const Blueprint& blueprint) {
  std::vector<std::string> command = blueprint.options.device_command;
  const auto is_unfit = [](const std::string& word) {
    return word.find('\0') != std::string::npos;
  };
  if (std::ranges::any_of(command, is_unfit)) {
    fail(ErrorCode::bad_argument, "an argument of the device's command holds a null character");
  }
  std::vector<DeviceChoice> devices;
  for (const Backend* backend : backends) {
    if (!backend->has_device() ||
        std::ranges::count(devices, backend, &DeviceChoice::backend) > 0) {
      continue;
    }
    if (backend->is_remote()) {
      const InstructionSet instruction_set =
          backend->instruction_set(target.instruction_set, command);
      devices.push_back({backend, instruction_set, std::exchange(command, {})});
    } else {
      devices.push_back({.backend = backend,
                         .name = blueprint.options.opencl_device,
                         .tunings = blueprint.tunings});
    }
  }
  if (!command.empty()) {
    fail(ErrorCode::bad_argument,
         "there is a device's command, but neither 'device' nor 'hexagon' is among the backends");
  }
  return devices;
}

class Assembler {
 public:
  Assembler(Blueprint& blueprint, Weights& weights)
      : compilation_{.target = target_for(blueprint.options),
                     .placer = Placer(blueprint.options),
                     .records = blueprint.records,
                     .weights = weights,
                     .isolates_nodes = blueprint.isolates_nodes} {
    data_->device_command = blueprint.options.device_command;
    data_->devices = compilation_.devices =
        choose_devices(compilation_.placer.named_backends(), compilation_.target, blueprint);
    data_->opencl_device = blueprint.options.opencl_device;
    data_->measurement = blueprint.measurement;
    if (blueprint.tunings != nullptr) {
      for (const auto& [device, findings] : *blueprint.tunings) {
        data_->tuned_devices.push_back(device);
      }
    }
  }

  void add(const Blueprint::Entry& source) {
    const Graph& graph = *source.graph;
    if (std::ranges::count(data_->entry_points, source.name, &EntryPoint::name) > 0) {
      fail(ErrorCode::bad_argument, "another entry point has that name");
    }
    if (graph.outputs().empty() && graph.states().empty()) {
      fail(ErrorCode::bad_argument, "the graph has no outputs");
    }
    data_->entry_points.push_back({source.name, describe_inputs(graph), source.outputs});
    Entry entry{.routine = build_routine(graph, Role::main, compilation_)};
    for (const GraphInput& input : graph.inputs()) {
      entry.fallbacks.push_back(
          input.default_value ? compilation_.weights.keep(*input.default_value) : nullptr);
    }
    for (const GraphState& state : graph.states()) {
      const size_t place = entry.states.emplace_back(place_of(state));
      data_->states_in_place[place] =
          data_->states_in_place[place] && is_updated_in_place(graph, state);
    }
    data_->entries.push_back(std::move(entry));
    data_->metadata.insert(graph.metadata().begin(), graph.metadata().end());
  }

  Assembly finish() {
    data_->target = compilation_.target;
    data_->placement = compilation_.placer.take_placement();
    data_->state_homes.resize(data_->states.size());
    check_devices();
    if (!data_->devices.empty()) {
      find_crossings();
    }
    data_->weight_bytes = compilation_.weights.bytes_read_at_run();
    Assembly assembly{std::move(data_), compilation_.packed_count,
                      compilation_.placer.moved_count()};
    for (const Graph* graph : compilation_.graphs) {
      std::ranges::copy_if(graph->nodes(), std::back_inserter(assembly.nodes),
                           [&](Node node) { return compilation_.records.contains(&node.op()); });
    }
    std::ranges::sort(assembly.nodes, {},
                      [&](Node node) { return compilation_.records[&node.op()].place; });
    return assembly;
  }

 private:
  // One that has no nodes is never opened if it may have declined them because it is absent, or if
  // it was only a candidate.
  void check_devices() {
    std::erase_if(data_->devices, [&](const DeviceChoice& device) {
      return (!device.backend->is_remote() || !data_->measurement.empty()) &&
             std::ranges::count(data_->placement, device.backend->name(),
                                &NodePlacement::backend) == 0;
    });
    for (const DeviceChoice& device : data_->devices) {
      const std::string identity = device.backend->identify(device);
      if (device.tunings != nullptr && !device.tunings->contains(identity)) {
        data_->notices.push_back(printable(fmt::format(
            "the file was not tuned for '{}', so its kernels are built at each start; compile it "
            "again with --tune to start sooner",
            identity)));
      }
    }
  }

  // A state stays on a device only if every entry point that has it would keep it there.
  void find_crossings() {
    const Crossings crossings(compilation_.records, data_->placement);
    std::map<std::string, const Backend*> homes;
    for (const Graph* graph : compilation_.graphs) {
      for (const GraphState& state : graph->states()) {
        const Backend* home = crossings.find_home(*graph, state);
        const Backend*& agreed = homes.try_emplace(state.name, home).first->second;
        agreed = agreed == home ? home : nullptr;
      }
    }
    std::set<std::string> residents;
    for (const auto& [name, home] : homes) {
      if (home != nullptr) {
        residents.insert(name);
        data_->state_homes[state_places_.at(name)] = home;
      }
    }
    for (const Graph* graph : compilation_.graphs) {
      crossings.count(*graph, residents);
    }
  }

  size_t place_of(const GraphState& state) {
    const auto [found, is_new] = state_places_.emplace(state.name, data_->states.size());
    if (is_new) {
      data_->states.push_back(describe(state.name, state.value.type()));
      data_->initial_states.push_back(compilation_.weights.keep(state.initial));
      data_->states_in_place.push_back(true);
    } else if (data_->states[found->second].shape != state.value.shape() ||
               !are_equal(*data_->initial_states[found->second], state.initial.read())) {
      fail(ErrorCode::bad_argument,
           "state '{}' has another type, shape or initial value in an earlier entry point",
           state.name);
    }
    return found->second;
  }

  Compilation compilation_;
  std::shared_ptr<ProgramData> data_ = std::make_shared<ProgramData>();
  std::map<std::string, size_t> state_places_;
};

}  // namespace

Assembly assemble(Blueprint& blueprint, Weights& weights) {
  if (blueprint.entries.empty()) {
    fail(ErrorCode::bad_argument, "there are no entry points");
  }
  Assembler assembler(blueprint, weights);
  for (const Blueprint::Entry& entry : blueprint.entries) {
    for_entry_point(entry.name, blueprint.entries.size(), [&] { assembler.add(entry); });
  }
  return assembler.finish();
}

void drop_absent_backends(CompileOptions& options) {
  const auto is_absent = [](const std::string& name) { return backend_called(name) == nullptr; };
  if (std::erase_if(options.backends, is_absent) > 0) {
    options.backends.emplace_back(cpu_backend().name());
    options.strict = false;
  }
  std::erase_if(options.pins, [&](const Pin& pin) { return is_absent(pin.backend); });
}

Program assemble_trial(Blueprint blueprint) {
  Weights weights(Weights::Source::transient);
  return Program(assemble(blueprint, weights).data);
}

void for_entry_point(const std::string& name, size_t count, const std::function<void()>& work) {
  if (count == 1) {
    return work();
  }
  with_context([&] { return fmt::format("entry point '{}'", name); }, work);
}

}  // namespace trivet
