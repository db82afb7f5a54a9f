// Gets the Program that a command works on.
#pragma once

#include "cli/commands.h"
#include "cli/inputs.h"
#include "trivet/load.h"
#include "trivet/verify.h"

namespace trivet::cli {

// A .trivet file is loaded, unless the command line says how to compile it again.
bool loads(const CommonOptions& common);

// Those that a .trivet file was compiled with, if it `loads`.
std::optional<CompileOptions> stored_options(const CommonOptions& common);

// Throws if the output would replace the model, or a file that holds its weights.
void expect_other_file(const std::string& model, const std::string& output);

// Only a Program says what its inputs are, and this one is the quickest to make: it packs nothing.
Program outline_of(const CommonOptions& common);

// Gives the inputs those files on which "auto" and --tune are to measure the model.
using ReadSamples = std::function<void(Inputs&)>;

inline ReadSamples samples_from(const InputOptions& options) {
  return [&options](Inputs& inputs) { inputs.read(options); };
}

// A .trivet file keeps the options that the command line does not change. With --strict, it refuses
// what `run` would warn of.
Program compile_program(const CommonOptions& common, const ReadSamples& read_samples);

// Prints what loading has to say.
Program open_program(const CommonOptions& common, const ReadSamples& read_samples = {},
                     LoadOptions options = {});

// With a progress bar. Unless the model is a .trivet file, its own graph is the source.
Verification verify_program(const Program& program, const Inputs& inputs,
                            const CommonOptions& common, VerifyOptions options = {});

// Also warns of fallbacks, and refuses any other kind of model.
Program open_language_model(const CommonOptions& common);

}  // namespace trivet::cli
