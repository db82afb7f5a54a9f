// The commands of `trivet`, and what its command line tells them. Each prints its results to
// standard output, and throws on failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/picture_input.h"
#include "trivet/compile.h"
#include "trivet/executor.h"

namespace trivet::cli {

// --shape NAME=1x128
struct ShapeOption {
  std::string name;  // of an input or a free size; empty for a model's only input
  Shape sizes;
};

// What means the same to every command.
struct CommonOptions {
  std::string model;
  std::optional<std::string> entry_point;  // if not the default one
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

struct InspectOptions {
  bool dot = false;
};

struct BenchOptions {
  InputOptions inputs;
  int runs = 0;  // 0 means as many as fit in a second or so
};

struct ProfileCommandOptions {
  BenchOptions bench;
  std::string trace;
};

void compile(const CommonOptions& common, const std::string& output);
void run(const CommonOptions& common, const RunOptions& options);
void devices(const CommonOptions& common);
void inspect(const CommonOptions& common, const InspectOptions& options);
void bench(const CommonOptions& common, const BenchOptions& options);
void profile(const CommonOptions& common, const ProfileCommandOptions& options);

}  // namespace trivet::cli
