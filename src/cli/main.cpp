// The command line: its grammar, its help and its exit statuses.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/text.h"
#include "simd/target.h"
#include "trivet/version.h"

namespace trivet::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kInterrupted = 130;  // as shells give for Ctrl-C
constexpr int kMaxRuns = 10'000'000;

constexpr const char* kExamples = R"(Examples:
  trivet run resnet50.onnx parrot.jpg --labels synset.txt
  trivet inspect model.onnx
  trivet compile model.onnx -o model.trivet
  trivet bench model.trivet --threads 2
  trivet profile model.tflite --trace trace.json
  trivet verify model.onnx --backends opencl,cpu
  trivet quantize model.onnx --calibration pictures/ -o int8.trivet
  trivet generate model.gguf -p "Once upon a time"
  python -m trivet chat model.gguf
  trivet devices

`trivet COMMAND --help` says more. The exit status is 0 on success, 1 on failure and 2 on wrong
usage.)";

constexpr const char* kRunExamples = R"(
A FILE is .npy, .npz, an ONNX tensor (.pb), raw bytes (.raw, .bin, .dat), JPEG, PNG or BMP. Files
without NAME= fill the inputs in order, and a .npz file fills them by its arrays' names.

A picture is resized to the input, whose shape gives the layout. From its pixels, 0 to 255:
  value = (pixel * scale - mean) / std
Without those options, the model's own mean and std hold. If it has none, a quantised input of 8
bits takes the pixels over its whole range.

A folder, --each or --list makes a run for each file, and prints a line of JSON for each. A bad file
is reported, and the rest go on. The other FILEs hold for every run, and -o names a folder.

Examples:
  trivet run model.onnx x.npy
  trivet run bert.onnx input_ids=ids.npy attention_mask=mask.npy -o outputs.npz
  trivet run classifier.tflite photos/ --labels labels.txt > results.jsonl
  trivet run keywords.tflite features.npy --float
  trivet run keywords.tflite features.npy --backends hexagon,cpu --pin IntegerSoftmax=cpu
  trivet run model.onnx x.npy --backends device --device-command ssh,board,trivet-device
  trivet run detector.onnx photo.jpg --bgr --scale 1 --shape 1x3x480x640
  trivet run imagenet.onnx parrot.jpg --labels synset.txt \
      --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225)";

constexpr const char* kInspectExamples = R"(
The arena is measured by one run on made-up inputs, as `trivet bench` makes them.

Examples:
  trivet inspect model.onnx
  trivet inspect bert.onnx --shape input_ids=1x384 --json
  trivet inspect model.onnx --dot | dot -Tsvg > model.svg)";

constexpr const char* kCompileExamples = R"(
A .trivet file starts at once, and runs on any processor. On one that lacks its target, the weights
are packed again at each start. The targets:
  x86-64  avx2, avxvnni, avx512, avx512vnni, avx512bf16
  Arm     neon (Cortex-A53, A72), neondot (Cortex-A55, A76), neoni8mm (Cortex-A510, A710)
  any     plain

--tune and --backends auto run the model here: on the FILEs, and otherwise on inputs that are made
up as `trivet bench` makes them.

Examples:
  trivet compile model.onnx -o model.trivet
  trivet compile model.tflite --target neondot -o model-for-the-board.trivet
  trivet compile model.onnx --backends opencl,cpu --tune -o model.trivet
  trivet compile bert.onnx --backends auto --shape input_ids=1x384 -o bert.trivet)";

constexpr const char* kBenchExamples = R"(
Inputs that no FILE gives are made up. A free size that --shape does not settle is 1 on an input's
first axis, and 128 on the others. A language model gets its rates for a prompt and for decoding.

Examples:
  trivet bench resnet50.onnx --threads 1
  trivet bench bert.onnx --shape input_ids=8x384
  trivet bench gpt2.onnx --shape length=1 --shape past=63 --shape total=64
  trivet bench vad.onnx sr=rate.npy --shape input=1x576 --shape state=2x1x128
  trivet bench llama.gguf --prompt 0 --decode 64 --depth 2048)";

constexpr const char* kProfileExamples = R"(
Inputs are made up as `trivet bench` makes them. Open a trace at ui.perfetto.dev or chrome://tracing.

Examples:
  trivet profile resnet50.onnx --threads 1
  trivet profile bert.onnx --shape input_ids=1x384 --json
  trivet profile model.tflite --trace trace.json
  trivet profile model.onnx --backends opencl,cpu --report report.html --verify)";

constexpr const char* kVerifyExamples = R"(
Each command runs as it does in the program, and is compared with the reference backend. Its own
error is on the reference's operands, and its accumulated one on the program's. An error is
max|a - b| / max|b|. Inputs are made up as `trivet bench` makes them.

Examples:
  trivet verify model.tflite x.npy --backends hexagon,cpu --reproducer fault/
  trivet verify model.onnx --precision relaxed --full-precision /head/Conv
  trivet verify model.onnx x.npy --expect outputs.npz)";

constexpr const char* kQuantizeExamples = R"(
A sample is a picture, a .npy file, or a .npz file with several inputs. Give pictures the options
that `trivet run` needs for them. The file takes and gives floats, as the model does.

Examples:
  trivet quantize model.onnx --calibration samples/ -o int8.trivet
  trivet quantize imagenet.onnx --calibration photos/ --keep-worst 2 -o int8.trivet \
      --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225)";

constexpr const char* kGenerateExamples = R"(
The prompt and its continuation go to standard output, and the rates to standard error. The prompt
may spell control tokens, and an empty one starts from BOS. Ctrl-C ends the text where it is.

Examples:
  trivet generate model.gguf -p "Once upon a time" -n 200 --temperature 0
  trivet generate model.gguf -f prompt.txt --context 8192 --stop "Question:" --seed 1)";

constexpr const char* kTokenizeExamples = R"(
The model needs no weights, and is not compiled.

Examples:
  trivet tokenize model.gguf -p "Hello, world"
  trivet tokenize model.gguf -f book.txt --json)";

constexpr const char* kPerplexityExamples = R"(
As in llama-perplexity, the text is cut into chunks, and the second half of each is scored.

Examples:
  trivet perplexity model.gguf -f book.txt
  trivet perplexity model.gguf -f book.txt --context 2048 --chunks 10 --json)";

constexpr const char* kDevicesExamples = R"(
Each device is started, and ended again.

Examples:
  trivet devices
  trivet devices --device-command adb,shell,/data/local/tmp/trivet-device)";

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

void add_device_command(CLI::App& command, CommonOptions& common) {
  const auto set_command = [&common](const std::string& text) {
    common.compile.device_command = split_command(text);
  };
  command
      .add_option_function<std::string>("--device-command", set_command,
                                        "A program and its arguments, that reach the device")
      ->type_name("ssh,BOARD,trivet-device");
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

CLI::App* add_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                      CommonOptions& common) {
  CLI::App* command = app.add_subcommand(name, summary)->footer(examples);
  command->add_option("MODEL", common.model, "An ONNX, TFLite, GGUF or .trivet file")
      ->required()
      ->type_name("");
  command->add_option("--entry", common.entry_point, "An entry point; by default the first")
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
  command.add_flag("--float", inputs.floats, "Floats stand for quantised inputs and outputs");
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
      comma_separated(command.add_option("--std", picture.deviation, "Likewise; by default 1")),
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

struct Arguments {
  CommonOptions common;
  CompileCommandOptions compile;
  RunOptions run;
  InspectOptions inspect;
  BenchOptions bench;
  ProfileCommandOptions profile;
  VerifyCommandOptions verify;
  QuantizeCommandOptions quantize;
  GenerateOptions generate;
  TokenizeOptions tokenize;
  PerplexityCommandOptions perplexity;
};

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      add_command(app, "run", "Run a model on files", kRunExamples, arguments.common);
  add_inputs(*command, arguments.run.inputs);
  command
      ->add_option("-o,--output", arguments.run.output, "Save the outputs as .npz, or one as .npy")
      ->type_name("OUT.npz");
  command->add_option("--labels", arguments.run.labels, "Print the five likeliest of these classes")
      ->type_name("FILE");
  command->add_flag("--each", arguments.run.each, "Make a run for each FILE that has no NAME=");
  command->add_option("--list", arguments.run.list, "Likewise for each line of this file, or of -")
      ->type_name("FILE");
  command
      ->add_option_function<std::string>(
          "--on-device-loss",
          [&](const std::string& word) {
            arguments.common.executor.on_device_loss =
                word == "cpu" ? OnDeviceLoss::use_cpu : OnDeviceLoss::restart;
          },
          "For the runs after one that lost its device; the default is restart")
      ->check(CLI::IsMember({"restart", "cpu"}).description(""))
      ->type_name("restart|cpu");
  command->callback([&] { run(arguments.common, arguments.run); });
}

void add_inspect(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      add_command(app, "inspect", "Show a model's inputs, outputs, memory, placement and blockers",
                  kInspectExamples, arguments.common);
  command->add_flag("--dot", arguments.inspect.dot, "Print the optimised graph for Graphviz")
      ->excludes("--json");
  command->callback([&] { inspect(arguments.common, arguments.inspect); });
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

void add_compile(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "compile", "Save a model as a .trivet file",
                                  kCompileExamples, arguments.common);
  command->add_option("-o,--output", arguments.compile.output, "The file to write")
      ->required()
      ->type_name("FILE");
  add_target(*command, arguments.common);
  command->add_flag("--tune", arguments.common.compile.tune,
                    "Time the choices of opencl, and keep the best and its built programs");
  add_inputs(*command, arguments.compile.samples);
  command->callback([&] { compile(arguments.common, arguments.compile); });
}

template <class Count>
CLI::Option* add_count(CLI::App& command, const char* name, Count& count, const char* description) {
  return command.add_option(name, count, description)
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
}

void add_timing(CLI::App& command, BenchOptions& options) {
  add_inputs(command, options.inputs);
  command.add_option("--runs", options.runs, "By default, as many as fit in a second")
      ->check(CLI::Range(1, kMaxRuns).description(""))
      ->type_name("N");
}

void add_bench(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "bench", "Time a model", kBenchExamples, arguments.common);
  add_timing(*command, arguments.bench);
  RateOptions& rates = arguments.bench.rates;
  for (CLI::Option* option : {
           add_count(*command, "--prompt", rates.prompt, "The prompt's tokens; by default 512"),
           add_count(*command, "--decode", rates.decode, "The tokens to decode; by default 128"),
           add_count(*command, "--depth", rates.depth, "Those that the cache holds before either"),
       }) {
    option->group("Language models");
  }
  command->callback([&] { bench(arguments.common, arguments.bench); });
}

void add_profile(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "profile", "Time each command, against this machine's peak",
                                  kProfileExamples, arguments.common);
  add_timing(*command, arguments.profile.bench);
  command->add_option("--trace", arguments.profile.trace, "Save one run as a Chrome trace")
      ->type_name("FILE");
  command
      ->add_option("--report", arguments.profile.report,
                   "Save a web page with the graph and charts")
      ->type_name("FILE.html");
  command
      ->add_flag("--verify", arguments.profile.verify,
                 "Show the errors of `trivet verify` there too")
      ->needs("--report");
  command->callback([&] { profile(arguments.common, arguments.profile); });
}

void add_verify(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "verify", "Find the command at which a model goes wrong",
                                  kVerifyExamples, arguments.common);
  VerifyCommandOptions& options = arguments.verify;
  add_inputs(*command, options.inputs);
  command->add_option("--expect", options.expected, "Another runtime's outputs, on the same inputs")
      ->type_name("FILE.npz");
  command
      ->add_option("--tolerance", options.tolerance,
                   "For floats; by default 1e-4, or 2e-2 if relaxed")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("X");
  command
      ->add_option("--reproducer", options.reproducer,
                   "Write a faulty command there, with its inputs")
      ->type_name("DIR");
  command->callback([&] { verify(arguments.common, options); });
}

void add_quantize(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_command(app, "quantize", "Save a float model in 8-bit integers",
                                  kQuantizeExamples, arguments.common);
  QuantizeCommandOptions& options = arguments.quantize;
  QuantizeOptions& wanted = options.quantize;
  add_inputs(*command, options.inputs);
  command->get_option("FILE")->description("Inputs that hold for every sample, each as NAME=FILE");
  command->add_option("--calibration", options.calibration, "A folder with a file for each sample")
      ->allow_extra_args(false)
      ->type_name("DIR");
  command->add_option("-o,--output", options.output, "The file to write")
      ->required()
      ->type_name("FILE");
  add_target(*command, arguments.common);
  const auto set_ranges = [&wanted](const std::string& word) {
    wanted.ranges = word == "minmax" ? RangeMethod::minmax
                    : word == "mse"  ? RangeMethod::mse
                                     : RangeMethod::percentile;
  };
  command
      ->add_option_function<std::string>("--ranges", set_ranges,
                                         "What the levels cover; by default mse")
      ->check(CLI::IsMember({"minmax", "percentile", "mse"}).description(""))
      ->type_name("minmax|percentile|mse");
  command->add_option("--percentile", wanted.percentile, "For those ranges")
      ->capture_default_str()
      ->type_name("X");
  command->add_flag("!--no-bias-correction", wanted.correct_bias, "Leave the biases as they are");
  command
      ->add_option("--keep-float", wanted.keep_float,
                   "A node, or an operator, that stays in floats")
      ->allow_extra_args(false)
      ->type_name("NAME");
  add_count(*command, "--keep-worst", wanted.keep_worst, "So do so many of the noisiest layers");
  command->add_option("--least-snr", wanted.least_snr, "And the layers whose ratio is below this")
      ->type_name("DB");
  command->callback([&] { quantize(arguments.common, options); });
}

void add_text(CLI::App& command, TextOptions& text) {
  command.add_option("-p,--prompt", text.text, "The text")->type_name("TEXT");
  command.add_option("-f,--file", text.file, "A file that holds it, or - for standard input")
      ->excludes("--prompt")
      ->type_name("FILE");
}

void expect_text(const CLI::App& command) {
  if (command.count("--prompt") + command.count("--file") == 0) {
    throw CLI::RequiredError("--file or --prompt");
  }
}

// Where there is one entry point, and the text settles the shapes.
CLI::App* add_text_command(CLI::App& app, const char* name, const char* summary,
                           const char* examples, CommonOptions& common) {
  CLI::App* command = add_command(app, name, summary, examples, common);
  command->get_option("MODEL")->description("A GGUF file, or a .trivet file made from one");
  command->remove_option(command->get_option("--entry"));
  command->remove_option(command->get_option("--shape"));
  return command;
}

void add_sampling(CLI::App& command, Sampling& sampling) {
  const auto add_number = [&](const char* name, float& number, const char* description) {
    return command.add_option(name, number, description)->type_name("X");
  };
  for (CLI::Option* option : {
           add_number("--temperature", sampling.temperature, "0 always takes the likeliest token"),
           add_count(command, "--top-k", sampling.top_k, "Keep the likeliest so many; 0 keeps all"),
           add_number("--top-p", sampling.top_p, "Keep the fewest that reach this probability"),
           add_number("--min-p", sampling.min_p, "Keep those with this share of the highest one"),
           add_number("--repeat-penalty", sampling.repeat_penalty, "For recent tokens; 1 is none"),
           add_count(command, "--repeat-window", sampling.repeat_window, "How many are recent"),
       }) {
    option->capture_default_str()->group("Sampling");
  }
  command.add_option("--seed", sampling.seed, "By default a random one")
      ->check(CLI::NonNegativeNumber.description(""))
      ->type_name("N")
      ->group("Sampling");
}

void add_generate(CLI::App& app, Arguments& arguments) {
  CLI::App* command = add_text_command(app, "generate", "Continue a text with a language model",
                                       kGenerateExamples, arguments.common);
  GenerateOptions& options = arguments.generate;
  add_text(*command, options.prompt);
  add_count(*command, "-n,--tokens", options.generation.max_tokens, "The most to generate");
  add_count(*command, "--context", options.context,
            "The most in all; by default 4096, or the trained length if less");
  command->add_option("--stop", options.generation.stop, "End before this text; repeat it for more")
      ->allow_extra_args(false)
      ->type_name("TEXT");
  add_sampling(*command, options.generation.sampling);
  command->callback([&] {
    try {
      const Sampler checked(options.generation.sampling);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
    generate(arguments.common, options);
  });
}

void add_tokenize(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      app.add_subcommand("tokenize", "List a text's tokens")->footer(kTokenizeExamples);
  command
      ->add_option("MODEL", arguments.common.model, "A GGUF file, or a .trivet file made from one")
      ->required()
      ->type_name("");
  TokenizeOptions& options = arguments.tokenize;
  add_text(*command, options.text);
  command->add_flag("--bos", options.encode.bos, "Put BOS first, if the model asks for that");
  command->add_flag("--control", options.encode.control, "Let the text spell control tokens");
  command->add_flag("--json", arguments.common.json, "Print the results as JSON");
  command->callback([&, command] {
    expect_text(*command);
    tokenize(arguments.common, options);
  });
}

void add_perplexity(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      add_text_command(app, "perplexity", "Measure how well a language model predicts a text",
                       kPerplexityExamples, arguments.common);
  PerplexityCommandOptions& options = arguments.perplexity;
  add_text(*command, options.text);
  add_count(*command, "--context", options.context,
            "A chunk's tokens; by default 512, or the trained length if less");
  add_count(*command, "--chunks", options.chunks, "The most chunks; by default all");
  command->callback([&, command] {
    expect_text(*command);
    perplexity(arguments.common, options);
  });
}

// The Python package's command does not pass this one on.
void add_chat(CLI::App& app) {
  app.add_subcommand("chat", "Talk with a language model; this needs the Python package")
      ->prefix_command()
      ->callback([] {
        fail(ErrorCode::unsupported, "chat is in the Python package: python -m trivet chat MODEL");
      });
}

void add_devices(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      app.add_subcommand("devices", "List the backends that can run here, and why others cannot")
          ->footer(kDevicesExamples);
  add_device_command(*command, arguments.common);
  command->add_flag("--json", arguments.common.json, "Print the results as JSON");
  command->callback([&] { devices(arguments.common); });
}

int dispatch(int argc, char** argv) {
  CLI::App app("Trivet runs trained neural networks.", "trivet");
  app.set_version_flag("--version", std::string("trivet ") + version());
  app.require_subcommand(0, 1);
  Arguments arguments;
  add_run(app, arguments);
  add_inspect(app, arguments);
  add_compile(app, arguments);
  add_bench(app, arguments);
  add_profile(app, arguments);
  add_verify(app, arguments);
  add_quantize(app, arguments);
  add_generate(app, arguments);
  add_tokenize(app, arguments);
  add_perplexity(app, arguments);
  add_chat(app);
  add_devices(app, arguments);
  app.footer(kExamples);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const Interrupted&) {
    return kInterrupted;
  } catch (const CLI::ParseError& error) {
    complain(fmt::format("{}; see --help", error.what()));
    return kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kWrongUsage;
  }
  if (std::fflush(stdout) != 0) {
    fail(ErrorCode::bad_argument, "cannot write to standard output");
  }
  return 0;
}

}  // namespace
}  // namespace trivet::cli

int main(int argc, char** argv) {
  try {
    return trivet::cli::dispatch(argc, argv);
  } catch (const std::bad_alloc&) {
    trivet::cli::complain("out of memory");
  } catch (const std::exception& error) {
    trivet::cli::complain(error.what());
  }
  return trivet::cli::kFailure;
}
