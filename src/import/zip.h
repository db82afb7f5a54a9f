// Zip archives in memory, which is how TFLite appends files to a model and NumPy bundles arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace trivet::zip {

struct Entry {
  std::string name;
  uint64_t size = 0;
  // Writes `size` bytes, and says whether they were whole. It lasts for the visit.
  std::function<bool(std::byte* to)> read;
};

// False if the archive's directory is damaged. Other bytes may come before the archive.
bool for_each_entry(std::span<const std::byte> archive,
                    const std::function<void(const Entry&)>& visit);

struct File {
  std::string name;  // in UTF-8
  std::vector<std::byte> bytes;
};

// Without compression.
std::vector<std::byte> make_archive(std::span<const File> files);

}  // namespace trivet::zip
