// The command line: each command's own grammar, and the exit statuses.

#include <cstdio>

#include "base/error.h"
#include "cli/help.h"
#include "cli/shared_options.h"
#include "cli/text.h"
#include "trivet/version.h"

namespace trivet::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kInterrupted = 130;  // as shells give for Ctrl-C
constexpr int kMaxRuns = 10'000'000;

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
                word == "cpu" ? OnDeviceLoss::cpu : OnDeviceLoss::restart;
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
           add_count(*command, "--prompt-tokens", rates.prompt,
                     "The prompt's tokens; by default 512"),
           add_count(*command, "--decode-tokens", rates.decode,
                     "The tokens to decode; by default 128"),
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
                   "For floats and --expect; by default 1e-4, or 2e-2 if relaxed")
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
  command->add_option("--percentile", wanted.percentile, "For those ranges, which it implies")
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
  command->callback([&, command] {
    if (command->count("--percentile") > 0 && command->count("--ranges") == 0) {
      wanted.ranges = RangeMethod::percentile;
    }
    quantize(arguments.common, options);
  });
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
  command->remove_option(command->get_option("--entry-point"));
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
  add_count(*command, "-n,--max-tokens", options.generation.max_tokens, "The most to generate");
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
  add_count(*command, "--chunk", options.chunk,
            "A chunk's tokens; by default 512, or the trained length if less");
  add_count(*command, "--max-chunks", options.max_chunks, "The most chunks; by default all");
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
