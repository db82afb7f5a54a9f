#include "trivet/compile.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "compiler/passes/passes.h"
#include "compiler/routine_builder.h"
#include "trivet/import.h"

namespace trivet {
namespace {

TensorInfo describe(const std::string& name, Value value) {
  if (value.type().sequence) {
    fail(ErrorCode::unsupported, "'{}' is a sequence, but a model takes and gives only tensors",
         name);
  }
  const auto& quantization = value.type().quantization;
  return {.name = name,
          .dtype = value.dtype(),
          .shape = value.type().shape,
          .quantization = quantization ? std::optional(*quantization) : std::nullopt};
}

// The passes keep an output's integers but not their quantisation, which `given` supplies.
EntryPoint describe(const std::string& name, const Graph& graph, const Graph& given) {
  EntryPoint entry_point{.name = name};
  std::vector<bool> leaves(graph.value_count());
  for (const GraphOutput& output : graph.outputs()) {
    const Value labelled = given.outputs()[entry_point.outputs.size()].value;
    entry_point.outputs.push_back(describe(output.name, output.value));
    entry_point.outputs.back().quantization = describe(output.name, labelled).quantization;
    leaves[output.value.index()] = true;
  }
  for (const GraphState& state : graph.states()) {
    leaves[state.next.index()] = true;
  }
  for (const GraphInput& input : graph.inputs()) {
    const bool unused = input.value.consumers().empty() && !leaves[input.value.index()];
    entry_point.inputs.push_back(describe(input.name, input.value));
    entry_point.inputs.back().optional = unused || input.fallback;
  }
  return entry_point;
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() &&
         std::equal(a.data(), a.data() + a.byte_size(), b.data());
}

Target target_for(const CompileOptions& options) {
  Target target = host_target();
  target.relaxed = options.precision == Precision::relaxed;
  return target;
}

class ProgramBuilder {
 public:
  explicit ProgramBuilder(const CompileOptions& options)
      : optimizes_(options.optimize),
        compilation_{.target = target_for(options), .placer = Placer(options)} {}

  void add(const std::string& name, const Graph& graph) {
    if (std::ranges::count(data_->entry_points, name, &EntryPoint::name) > 0) {
      fail(ErrorCode::bad_argument, "another entry point has that name");
    }
    if (graph.outputs().empty() && graph.states().empty()) {
      fail(ErrorCode::bad_argument, "the graph has no outputs");
    }
    const std::optional<Graph> rewritten =
        optimizes_ ? optimize(graph) : passes::make_integer(graph);
    const Graph& placed = rewritten ? *rewritten : graph;
    data_->entry_points.push_back(describe(name, placed, graph));
    add_as_it_is(placed);
  }

  Program finish() {
    data_->target = compilation_.target;
    data_->placement = compilation_.placer.take_placement();
    for (const Tensor* weights : compilation_.weights) {
      data_->weight_bytes += weights->byte_size();
    }
    return Program(std::move(data_));
  }

 private:
  void add_as_it_is(const Graph& graph) {
    Entry entry{.routine = build_routine(graph, Role::main, compilation_)};
    for (const GraphInput& input : graph.inputs()) {
      entry.fallbacks.push_back(input.fallback ? compilation_.keep(*input.fallback) : nullptr);
    }
    for (const GraphState& state : graph.states()) {
      entry.states.push_back(place_of(state));
    }
    data_->entries.push_back(std::move(entry));
    data_->metadata.insert(graph.metadata().begin(), graph.metadata().end());
  }

  size_t place_of(const GraphState& state) {
    const auto [found, is_new] = state_places_.emplace(state.name, data_->states.size());
    if (is_new) {
      data_->states.push_back(describe(state.name, state.value));
      data_->initial_states.push_back(compilation_.keep(state.initial));
    } else if (!are_equal(*data_->initial_states[found->second], state.initial.read())) {
      fail(ErrorCode::bad_argument,
           "state '{}' has another type, shape or initial value in an earlier entry point",
           state.name);
    }
    return found->second;
  }

  bool optimizes_;
  Compilation compilation_;
  std::shared_ptr<ProgramData> data_ = std::make_shared<ProgramData>();
  std::map<std::string, size_t> state_places_;
};

}  // namespace

Program compile(const Graph& graph, const CompileOptions& options) {
  return with_memory_limit([&] {
    ProgramBuilder builder(options);
    builder.add(kMainEntryPoint, graph);
    return builder.finish();
  });
}

Program compile(const NamedGraphs& graphs, const CompileOptions& options) {
  if (graphs.empty()) {
    fail(ErrorCode::bad_argument, "there are no entry points");
  }
  return with_memory_limit([&] {
    ProgramBuilder builder(options);
    for (const NamedGraph& entry : graphs) {
      const auto add = [&] { builder.add(entry.name, entry.graph); };
      const auto context = [&] { return fmt::format("entry point '{}'", entry.name); };
      graphs.size() == 1 ? add() : with_context(context, add);
    }
    return builder.finish();
  });
}

Program compile(const std::filesystem::path& model, const CompileOptions& options) {
  return compile(import_entry_points(model), options);
}

Program compile(std::span<const std::byte> model, const CompileOptions& options) {
  return compile(import_entry_points(model), options);
}

}  // namespace trivet
