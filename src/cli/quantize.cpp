// trivet quantize: saves a float model as a .trivet file that computes in 8-bit integers.

#include "trivet/quantize.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "cli/batch.h"
#include "cli/fallbacks.h"
#include "cli/model.h"
#include "cli/progress.h"
#include "cli/text.h"
#include "trivet/import.h"

namespace trivet::cli {
namespace {

constexpr double kLeastHealthyRatio = 30;

// What data sets keep beside their samples.
bool is_annotation(const Batch::Item& item) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml"});
  return std::ranges::count(kExtensions, std::filesystem::path(item.path).extension().string()) > 0;
}

// The files in the folders, or else those that are named, as `trivet run --each` takes them.
Batch find_samples(const QuantizeCommandOptions& options, const EntryPoint& entry_point) {
  RunOptions each{.inputs = options.inputs, .each = true};
  each.inputs.files.insert(each.inputs.files.begin(), options.calibration.begin(),
                           options.calibration.end());
  const auto context = [&] {
    return fmt::format("--calibration '{}'", fmt::join(options.calibration, "', '"));
  };
  Batch batch = *with_context(context, [&] { return find_batch(each, entry_point); });
  std::erase_if(batch.items, is_annotation);
  if (batch.items.empty()) {
    fail(ErrorCode::bad_argument, "{}: it has no pictures or arrays", context());
  }
  return batch;
}

std::string format_decibels(double ratio) {
  return fmt::format("{:.1f} dB", ratio);
}

void print_text(const QuantizedModel& model) {
  Table layers = {{"Op", "Signal to noise", "Type", "Nodes"}};
  for (const QuantizedLayer& layer : model.layers) {
    layers.push_back(
        {layer.op, format_decibels(layer.snr) + (layer.snr < kLeastHealthyRatio ? " NOISY" : ""),
         layer.quantized ? "int8" : "float32", describe_sources(layer.node, layer.sources)});
  }
  print_section("Layers", layers);
  Table outputs;
  for (const auto& [name, snr] : model.outputs) {
    outputs.push_back({name, format_decibels(snr)});
  }
  print_section("Outputs", outputs);
}

void print_json(const QuantizedModel& model, const std::string& file, size_t samples) {
  const auto layer_json = [](const QuantizedLayer& layer) {
    return Json::object({{"node", layer.node},
                         {"op", layer.op},
                         {"sources", Json::array(layer.sources)},
                         {"snr", layer.snr},
                         {"quantized", layer.quantized}});
  };
  const auto output_json = [](const QuantizedOutput& output) {
    return Json::object({{"name", output.name}, {"snr", output.snr}});
  };
  print(Json::object({{"file", file},
                      {"samples", samples},
                      {"weight_bytes", model.program.weight_bytes()},
                      {"notices", Json::array(model.notices)},
                      {"layers", Json::array(model.layers, layer_json)},
                      {"outputs", Json::array(model.outputs, output_json)}}));
}

}  // namespace

void quantize(const CommonOptions& common, const QuantizeCommandOptions& options) {
  if (is_compiled(common.model)) {
    fail(ErrorCode::bad_argument,
         "'{}' is compiled already; quantise the model that it was made from", common.model);
  }
  expect_other_file(common.model, options.output);
  const Program outline = outline_of(common);
  const Inputs blank(outline, common);
  const Batch batch =
      options.calibration.empty() ? Batch() : find_samples(options, blank.entry_point());
  const auto sample = [&](size_t index) {
    Inputs inputs = blank;
    InputOptions files = options.inputs;
    files.files = batch.items.empty() ? files.files : batch.items[index].arguments;
    inputs.read(files);
    if (batch.items.empty()) {
      inputs.make_up();
    }
    return inputs.tensors();
  };

  std::optional<Progress> progress;
  QuantizeOptions wanted = options.quantize;
  wanted.entry_point = common.entry_point;
  wanted.threads = common.executor.threads;
  wanted.compile = common.compile;
  wanted.compile.measuring = {sample(0), wanted.threads, show_in(progress)};
  wanted.progress = show_in(progress);
  const QuantizedModel model = trivet::quantize(
      import_entry_points(common.model), {std::max<size_t>(batch.items.size(), 1), sample}, wanted);
  progress.reset();
  if (common.compile.strict) {
    refuse_fallbacks(model.program);
  }
  model.program.save(options.output);

  common.json ? print_json(model, options.output, batch.items.size()) : print_text(model);
  warn_of_fallbacks(model.program);
  for (const std::string& notice : model.notices) {
    complain("warning: " + notice);
  }
  if (batch.items.empty()) {
    complain(
        "warning: without --calibration there is one sample, so the file is good only for timing");
  }
  if (!common.json) {
    complain(fmt::format("wrote '{}', with {} of weights in place of {}", options.output,
                         format_bytes(model.program.weight_bytes()),
                         format_bytes(outline.weight_bytes())));
  }
}

}  // namespace trivet::cli
