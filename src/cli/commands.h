// The commands of `trivet`, and what its command line tells them. Each prints its results to
// standard output, and throws on failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/picture_input.h"
#include "trivet/compile.h"
#include "trivet/executor.h"
#include "trivet/generation.h"
#include "trivet/quantize.h"

namespace trivet::cli {

// --shape NAME=1x128
struct ShapeOption {
  std::string name;  // of an input or a free size; empty for a model's only input
  Shape sizes;
};

// What means the same to every command.
struct CommonOptions {
  std::string model;
  std::string entry_point;  // if not the default one
  CompileOptions compile;
  bool gives_backends = false;
  bool gives_precision = false;
  ExecutorOptions executor;
  std::vector<ShapeOption> shapes;
  bool json = false;
};

struct InputOptions {
  std::vector<std::string> files;  // each [NAME=]FILE
  ImageOptions picture;
  bool floats = false;  // whether floats stand for quantised inputs, and outputs
};

struct RunOptions {
  InputOptions inputs;
  std::string output;
  std::string labels;
  bool each = false;  // whether each file without a name is a run of its own
  std::string list;   // a file that names more of those
};

struct CompileCommandOptions {
  std::string output;
  InputOptions samples;
};

struct InspectOptions {
  bool dot = false;
};

// For a language model, in tokens.
struct RateOptions {
  std::optional<size_t> prompt;
  std::optional<size_t> decode;
  std::optional<size_t> depth;  // how many the cache holds before either
};

struct BenchOptions {
  InputOptions inputs;
  int runs = 0;  // 0 means as many as fit in a second or so
  RateOptions rates;
};

struct ProfileCommandOptions {
  BenchOptions bench;
  std::string trace;
  std::string report;
  bool verify = false;  // for the report
};

struct VerifyCommandOptions {
  InputOptions inputs;
  std::string expected;    // a file
  std::string reproducer;  // a folder
  std::optional<double> tolerance;
};

struct QuantizeCommandOptions {
  std::vector<std::string> calibration;  // folders and files, of a sample each
  InputOptions inputs;                   // whose files hold for every sample
  QuantizeOptions quantize;
  std::string output;
};

// A text on the command line, or else in a file.
struct TextOptions {
  std::string text;
  std::optional<std::string> file;  // "-" is standard input
};

struct GenerateOptions {
  TextOptions prompt;
  size_t context = 0;
  GenerationOptions generation;
};

struct TokenizeOptions {
  TextOptions text;
  EncodeOptions encode;
};

struct PerplexityCommandOptions {
  TextOptions text;
  size_t chunk = 0;
  size_t max_chunks = 0;
};

// Thrown by a command that Ctrl-C has ended, once it has printed its results so far.
struct Interrupted {};

void compile(const CommonOptions& common, const CompileCommandOptions& options);
void run(const CommonOptions& common, const RunOptions& options);
void devices(const CommonOptions& common);
void inspect(const CommonOptions& common, const InspectOptions& options);
void bench(const CommonOptions& common, const BenchOptions& options);
void profile(const CommonOptions& common, const ProfileCommandOptions& options);
void verify(const CommonOptions& common, const VerifyCommandOptions& options);
void quantize(const CommonOptions& common, const QuantizeCommandOptions& options);
void generate(const CommonOptions& common, const GenerateOptions& options);
void tokenize(const CommonOptions& common, const TokenizeOptions& options);
void perplexity(const CommonOptions& common, const PerplexityCommandOptions& options);

}  // namespace trivet::cli
