// Gets the Program that a command works on.
#pragma once

#include "cli/commands.h"
#include "trivet/load.h"

namespace trivet::cli {

bool is_compiled(const std::string& model);

// A .trivet file is loaded, unless the command line says how to compile it again.
bool loads(const CommonOptions& common);

// Those that a .trivet file was compiled with, if it `loads`.
std::optional<CompileOptions> stored_options(const CommonOptions& common);

// A .trivet file keeps the options that the command line does not change. With --strict, it refuses
// what `run` would warn of.
Program compile_program(const CommonOptions& common);

// Prints what loading has to say.
Program open_program(const CommonOptions& common, LoadOptions options = {});

// Also warns of fallbacks, and refuses any other kind of model.
Program open_language_model(const CommonOptions& common);

}  // namespace trivet::cli
