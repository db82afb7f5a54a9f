// Reading and writing whole files. Errors name the path and the system's reason.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace trivet {

// Bytes, and what keeps them alive: null where the caller does.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

SharedBytes aligned_copy(std::span<const std::byte> bytes);

// Maps a regular file, read-only. An empty file gives no bytes.
SharedBytes map_file(const std::filesystem::path& path);

// The paths that `work` gives to `map_file` on this thread.
std::vector<std::filesystem::path> files_mapped_by(const std::function<void()>& work);

// Has the system map these pages of a file now, which costs far less than a fault for each.
void prefetch(std::span<const std::byte> bytes);

// The reverse, for bytes of `map_file`: they stay readable, but count against this process no more.
void release_pages(std::span<const std::byte> bytes);

bool is_terminal(std::FILE* stream);

using Pieces = std::span<const std::span<const std::byte>>;

// Replaces the file in one step, so that a failure leaves the old one whole. It keeps its
// permissions. A device or a pipe is written as it is.
void write_file(const std::filesystem::path& path, Pieces pieces);

inline void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  write_file(path, Pieces(&bytes, 1));
}

}  // namespace trivet
