// The grammar of the options that several commands take.
#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"

namespace trivet::cli {

// A command that takes a model, with all that CommonOptions holds but the target.
CLI::App* add_command(CLI::App& app, const char* name, const char* summary, const char* examples,
                      CommonOptions& common);

void add_device_command(CLI::App& command, CommonOptions& common);
void add_target(CLI::App& command, CommonOptions& common);
void add_inputs(CLI::App& command, InputOptions& inputs);

}  // namespace trivet::cli
