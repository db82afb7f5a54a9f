#include "cli/model.h"

#include <algorithm>

#include "backend/backend.h"
#include "base/error.h"
#include "cli/fallbacks.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "compiler/measure/auto_placement.h"
#include "program/file/reader.h"
#include "program/find_name.h"
#include "trivet/import.h"

namespace trivet::cli {
namespace {

CompileOptions read_options(const std::string& file) {
  Blueprint stored =
      with_context([&] { return fmt::format("'{}'", file); },
                   [&] { return file::read(map_file(file), file::Check::structure); });
  if (!stored.measurement.empty()) {
    stored.options.backends.emplace(stored.options.backends.begin(), kAutoPlacement);
  }
  return stored.options;
}

NamedTensors make_samples(const CommonOptions& common, const ReadSamples& read_samples) {
  const Program outline = outline_of(common);
  Inputs inputs(outline, common);
  if (read_samples) {
    read_samples(inputs);
  }
  inputs.make_up();
  return inputs.tensors();
}

// What the command line says, over what a .trivet file was compiled with.
CompileOptions merged_options(const CommonOptions& common) {
  CompileOptions options = common.compile;
  if (!is_compiled(common.model)) {
    return options;
  }
  const CompileOptions stored = read_options(common.model);
  options.precision = common.gives_precision ? options.precision : stored.precision;
  if (!common.gives_precision) {
    std::ranges::copy(stored.full_precision, std::back_inserter(options.full_precision));
  }
  if (!common.gives_backends) {
    options.backends = stored.backends;
    options.strict = options.strict || stored.strict;
    std::ranges::copy_if(stored.pins, std::back_inserter(options.pins), [&](const Pin& pin) {
      return std::ranges::count(common.compile.pins, pin.nodes, &Pin::nodes) == 0;
    });
  }
  return options;
}

}  // namespace

void expect_other_file(const std::string& model, const std::string& output) {
  std::error_code absent;
  const auto is_output = [&](const std::filesystem::path& file) {
    return equivalent(file, output, absent);
  };
  if (is_output(model)) {
    fail(ErrorCode::bad_argument, "'{}' is the model itself, which would be lost", output);
  }
  if (std::filesystem::is_regular_file(output, absent) && !is_compiled(model) &&
      std::ranges::any_of(files_mapped_by([&] { import_entry_points(model); }), is_output)) {
    fail(ErrorCode::bad_argument, "'{}' holds weights of the model, which would be lost", output);
  }
}

Program outline_of(const CommonOptions& common) {
  return trivet::compile(common.model, {.backends = {reference_backend().name()}});
}

bool loads(const CommonOptions& common) {
  return !common.gives_backends && !common.gives_precision && !common.compile.strict &&
         common.compile.pins.empty() && common.compile.full_precision.empty() &&
         is_compiled(common.model);
}

std::optional<CompileOptions> stored_options(const CommonOptions& common) {
  return loads(common) ? std::optional(read_options(common.model)) : std::nullopt;
}

Program compile_program(const CommonOptions& common, const ReadSamples& read_samples) {
  CompileOptions options = merged_options(common);
  std::optional<Progress> progress;
  if (options.tune || wants_auto_placement(options)) {
    options.measuring = {make_samples(common, read_samples), common.executor.threads,
                         show_in(progress)};
  }
  Program program = compile(common.model, options);
  progress.reset();
  std::ranges::for_each(program.notices(), complain);
  if (common.compile.strict) {
    refuse_fallbacks(program);
  }
  return program;
}

Program open_program(const CommonOptions& common, const ReadSamples& read_samples,
                     LoadOptions options) {
  if (!loads(common)) {
    return compile_program(common, read_samples);
  }
  options.device_command = common.compile.device_command;
  options.opencl_device = common.compile.opencl_device;
  Program program = load(common.model, options);
  std::ranges::for_each(program.notices(), complain);
  return program;
}

Verification verify_program(const Program& program, const Inputs& inputs,
                            const CommonOptions& common, VerifyOptions options) {
  const NamedGraphs sources =
      is_compiled(common.model) ? NamedGraphs() : import_entry_points(common.model);
  std::optional<Progress> progress;
  options.entry_point = inputs.entry_point().name;
  options.source =
      sources.empty() ? nullptr : &sources[find_entry_point(sources, options.entry_point)].graph;
  options.threads = common.executor.threads;
  options.progress = show_in(progress);
  return with_context([&] { return "on the inputs " + inputs.describe(); },
                      [&] { return trivet::verify(program, inputs.tensors(), options); });
}

Program open_language_model(const CommonOptions& common) {
  Program program = open_program(common);
  if (!is_language_model(program)) {
    fail(ErrorCode::bad_argument, "'{}' is not a language model from a GGUF file", common.model);
  }
  warn_of_fallbacks(program);
  return program;
}

}  // namespace trivet::cli
