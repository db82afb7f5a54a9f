#include "cli/shared_options.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "simd/target.h"

namespace trivet::cli {
namespace {

// Names may hold '=', and backends do not.
Pin parse_pin(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos) {
    throw CLI::ValidationError("--pin", "expected the likes of Softmax=cpu, not '" + text + "'");
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// Two commas stand for one within an argument.
std::vector<std::string> split_command(const std::string& text) {
  std::vector<std::string> arguments(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',' && text[i + 1] != ',') {
      arguments.emplace_back();
    } else {
      arguments.back() += text[i];
      i += text[i] == ',' ? 1 : 0;
    }
  }
  return arguments;
}

// Names may hold '=', and sizes do not.
ShapeOption parse_shape(const std::string& text) {
  const size_t equals = text.rfind('=');
  ShapeOption option;
  std::string_view sizes = text;
  if (equals != std::string::npos) {
    option.name = text.substr(0, equals);
    sizes.remove_prefix(equals + 1);
  }
  const char* const end = sizes.data() + sizes.size();
  for (const char* next = sizes.data();;) {
    int64_t size = 0;
    const auto [stop, error] = std::from_chars(next, end, size);
    if (error != std::errc() || size < 0 || (stop != end && *stop != 'x' && *stop != ',')) {
      throw CLI::ValidationError("--shape", "expected the likes of NAME=1x128, not '" + text + "'");
    }
    option.sizes.push_back(size);
    if (stop == end) {
      return option;
    }
    next = stop + 1;
  }
}

// A scale is usually quoted as a fraction, such as 1/255.
std::string resolve_fraction(const std::string& text) {
  const size_t slash = text.find('/');
  double numerator = 0;
  double denominator = 0;
  const bool is_fraction = slash != std::string::npos &&
                           CLI::detail::lexical_cast(text.substr(0, slash), numerator) &&
                           CLI::detail::lexical_cast(text.substr(slash + 1), denominator);
  return is_fraction ? fmt::format("{}", numerator / denominator) : text;
}

// Without this, a list would also swallow the model or the files after it.
CLI::Option* comma_separated(CLI::Option* option) {
  return option->delimiter(',')->allow_extra_args(false);
}

void add_placement(CLI::App& command, CommonOptions& common) {
  comma_separated(
      command.add_option(
          "--backends", common.compile.backends,
          "In order of preference: cpu (the default), opencl, device, hexagon, reference. "
          "Or auto, to measure them"))
      ->type_name("A,B");
  command.add_flag("--strict", common.compile.strict,
                   "Refuse a node that the first backend does not take, unless it is pinned");
  const auto add_pins = [&common](const std::vector<std::string>& texts) {
    std::ranges::transform(texts, std::back_inserter(common.compile.pins), parse_pin);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--pin", add_pins, "The backend for a node, or for every node of an operator")
      ->allow_extra_args(false)
      ->type_name("NAME=BACKEND");
  command
      .add_option("--opencl-device", common.compile.opencl_device,
                  "As `trivet devices` lists them; by default the first GPU")
      ->type_name("NAME|INDEX");
  add_device_command(command, common);
}

}  // namespace

void add_device_command(CLI::App& command, CommonOptions& common) {
  const auto set_command = [&common](const std::string& text) {
    common.compile.device_command = split_command(text);
  };
  command
      .add_option_function<std::string>("--device-command", set_command,
                                        "A program and its arguments, that reach the device")
      ->type_name("ssh,BOARD,trivet-device");
}

CLI::App* add_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                      CommonOptions& common) {
  CLI::App* command = app.add_subcommand(name, summary)->footer(examples);
  command->add_option("MODEL", common.model, "An ONNX, TFLite, GGUF or .trivet file")
      ->required()
      ->type_name("");
  command->add_option("--entry-point", common.entry_point, "An entry point; by default the first")
      ->type_name("NAME");
  add_placement(*command, common);
  command
      ->add_option("--threads", common.executor.threads, "By default, or if 0, the physical cores")
      ->check(CLI::Range(0, kMaxThreads).description(""))
      ->type_name("N");
  const auto set_precision = [&common](const std::string& word) {
    common.compile.precision = word == "relaxed" ? Precision::relaxed : Precision::full;
  };
  command
      ->add_option_function<std::string>("--precision", set_precision,
                                         "relaxed allows 16-bit products; the default is full")
      ->check(CLI::IsMember({"full", "relaxed"}).description(""))
      ->type_name("full|relaxed");
  command
      ->add_option("--full-precision", common.compile.full_precision,
                   "A node, or an operator, that relaxed precision leaves alone")
      ->allow_extra_args(false)
      ->type_name("NAME");
  const auto add_shapes = [&common](const std::vector<std::string>& texts) {
    std::ranges::transform(texts, std::back_inserter(common.shapes), parse_shape);
  };
  command
      ->add_option_function<std::vector<std::string>>(
          "--shape", add_shapes, "An input's shape, or a free size by its name")
      ->allow_extra_args(false)
      ->type_name("NAME=1x128");
  command->add_flag("--json", common.json, "Print the results as JSON");
  command->parse_complete_callback([command, &common] {
    common.gives_backends = command->count("--backends") > 0;
    common.gives_precision = command->count("--precision") > 0;
  });
  return command;
}

void add_inputs(CLI::App& command, InputOptions& inputs) {
  command.add_option("FILE", inputs.files, "The inputs, each as FILE or NAME=FILE")->type_name("");
  command.add_flag("--floats", inputs.floats, "Floats stand for quantised inputs and outputs");
  const CLI::Validator finite(
      [](const std::string& text) {
        return std::isfinite(std::strtod(text.c_str(), nullptr)) ? "" : "must be finite";
      },
      "");
  ImageOptions& picture = inputs.picture;
  const std::vector<CLI::Option*> numbers = {
      command.add_option("--scale", picture.scale,
                         "By default 1/255, but 1 for an input of plain integers"),
      comma_separated(command.add_option("--mean", picture.mean,
                                         "One number, or one for each channel; by default 0")),
      comma_separated(command.add_option("--std", picture.std, "Likewise; by default 1")),
      command.add_option("--padding", picture.padding, "The pixel value for --fit; by default 0"),
  };
  for (CLI::Option* option : numbers) {
    option->transform(resolve_fraction)->check(finite)->type_name("X")->group("Pictures");
  }
  command.add_flag("--bgr", picture.bgr, "The model takes blue first")->group("Pictures");
  const auto set_fit = [&picture](const std::string& word) {
    picture.fit = word == "stretch"     ? Fit::stretch
                  : word == "letterbox" ? Fit::letterbox
                                        : Fit::top_left;
  };
  command
      .add_option_function<std::string>("--fit", set_fit,
                                        "The last two keep the proportions, and pad")
      ->check(CLI::IsMember({"stretch", "letterbox", "top-left"}).description(""))
      ->type_name("stretch|letterbox|top-left")
      ->group("Pictures");
}

void add_target(CLI::App& command, CommonOptions& common) {
  std::vector<std::string> targets;
  std::ranges::transform(kHostInstructionTraits, std::back_inserter(targets),
                         &InstructionTraits::name);
  command
      .add_option("--target", common.compile.target,
                  "An instruction set; by default this machine's best")
      ->check(CLI::IsMember(targets).description(""))
      ->type_name("NAME");
}

}  // namespace trivet::cli
