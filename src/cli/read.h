// Reads what the command line names, where "-" stands for standard input.
#pragma once

#include <string>

#include "base/file.h"
#include "cli/commands.h"

namespace trivet::cli {

SharedBytes read_file_or_input(const std::string& path);

// Byte for byte, unless a byte-order mark names its encoding.
std::string read_text(const TextOptions& options);

// The same, but a file's CRLF is a plain line end.
std::string read_prompt(const TextOptions& options);

}  // namespace trivet::cli
