// The files on each of which `trivet run` makes a run of its own.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace trivet::cli {

struct Batch {
  struct Item {
    std::string path;
    std::vector<std::string> arguments;  // the run's [NAME=]FILE, those of every run included
    std::filesystem::path saved_as;      // within the output folder; no two are equal
  };

  std::vector<Item> items;
};

// Those in folders, by name and with hidden ones left out; those in --list; and with --each, those
// without a name. Absent if the command line asks for one run.
std::optional<Batch> find_batch(const RunOptions& options, const EntryPoint& entry_point);

}  // namespace trivet::cli
