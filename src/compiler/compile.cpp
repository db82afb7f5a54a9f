#include "trivet/compile.h"

#include "base/error.h"
#include "compiler/measure/auto_placement.h"
#include "compiler/measure/tune.h"
#include "compiler/passes/passes.h"
#include "program/assemble.h"
#include "program/file/reader.h"
#include "program/file/writer.h"
#include "trivet/import.h"

namespace trivet {
namespace {

// The result may refer to `given`.
Blueprint::Entry run_passes(const std::string& name, const Graph& given, bool optimizes) {
  std::optional<Graph> rewritten = optimizes ? optimize(given) : passes::make_integer(given);
  Blueprint::Entry entry{.name = name,
                         .graph = rewritten ? std::make_shared<const Graph>(std::move(*rewritten))
                                            : std::shared_ptr<const Graph>(&given, [](auto*) {})};
  for (const GraphOutput& output : entry.graph->outputs()) {
    ValueType type = output.value.type();
    type.quantization = given.outputs()[entry.outputs.size()].value.type().quantization;
    entry.outputs.push_back(describe(output.name, type));
  }
  return entry;
}

Program build(Blueprint blueprint) {
  if (wants_auto_placement(blueprint.options)) {
    place_by_measurement(blueprint);
  }
  const bool has_nothing_to_tune = blueprint.options.tune && !tune(blueprint);
  Weights weights(Weights::Source::transient);
  std::shared_ptr<ProgramData> data = assemble(blueprint, weights).data;
  if (has_nothing_to_tune) {
    data->notices.emplace_back("nothing was tuned, since no node runs on opencl");
  }
  blueprint.options.target = name_of(data->target.instruction_set);
  data->image = file::write(blueprint, weights);
  return Program(std::move(data));
}

// Its graphs have been through the passes already.
Program recompile(const SharedBytes& bytes, const CompileOptions& options) {
  return with_memory_limit([&] {
    Blueprint stored = file::read(bytes, file::Check::everything);
    return build(
        {.entries = std::move(stored.entries), .options = options, .tunings = stored.tunings});
  });
}

}  // namespace

Program compile(const Graph& graph, const CompileOptions& options) {
  return with_memory_limit(
      [&] { return build({{run_passes(kMainEntryPoint, graph, options.optimize)}, options}); });
}

Program compile(const NamedGraphs& graphs, const CompileOptions& options) {
  return with_memory_limit([&] {
    std::vector<Blueprint::Entry> entries;
    for (const NamedGraph& entry : graphs) {
      for_entry_point(entry.name, graphs.size(), [&] {
        entries.push_back(run_passes(entry.name, entry.graph, options.optimize));
      });
    }
    return build({std::move(entries), options});
  });
}

Program compile(const std::filesystem::path& model, const CompileOptions& options) {
  if (const SharedBytes bytes = map_file(model); file::is_program(bytes.bytes)) {
    return with_context([&] { return fmt::format("'{}'", model.string()); },
                        [&] { return recompile(bytes, options); });
  }
  return compile(import_entry_points(model), options);
}

Program compile(std::span<const std::byte> model, const CompileOptions& options) {
  return file::is_program(model) ? recompile({model}, options)
                                 : compile(import_entry_points(model), options);
}

}  // namespace trivet
