// Opens a .trivet file, which `Program::save` or `trivet compile` wrote in this release or in an
// earlier one, for any processor. Weights that were packed for a processor that this one cannot
// stand in for are packed again in memory, and `Program::notices` says so.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trivet/program.h"

#pragma GCC visibility push(default)
namespace trivet {

struct LoadOptions {
  // Reads a file into memory. Otherwise it is mapped, so processes share its pages, and it may be
  // replaced or deleted while the Program lives, but not written over.
  bool copy = false;
  // Compares the weights with their checksum, which reads them all. The rest is always checked.
  bool check_weights = false;
  // As in CompileOptions.
  std::vector<std::string> device_command = {};
  std::string opencl_device = {};
};

Program load(const std::filesystem::path& path, const LoadOptions& options = {});

// From a copy of the bytes.
Program load(std::span<const std::byte> bytes, const LoadOptions& options = {});

// From the bytes themselves, which must be aligned to 64 and outlive the Program and its executors.
// `owner` can see to that.
Program load_in_place(std::span<const std::byte> bytes, std::shared_ptr<const void> owner = nullptr,
                      const LoadOptions& options = {});

// Whether a file is a .trivet file, by its content. Throws if it cannot be read.
bool is_compiled(const std::filesystem::path& path);

}  // namespace trivet
#pragma GCC visibility pop
