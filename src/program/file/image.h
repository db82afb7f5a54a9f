// The outer layer of a .trivet file: its header, its checksums, and where its parts lie.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/file.h"
#include "trivet/tensor.h"

namespace trivet::file {

inline constexpr uint32_t kVersion = 1;

// Tensors of up to this many bytes, among which are shapes and axes, are checked with the
// structure.
inline constexpr size_t kSmallTensorBytes = 512;

// Little-endian, like every machine that Trivet runs on.
struct Header {
  std::array<char, 8> magic = {'\x89', 'T', 'R', 'I', 'V', 'E', 'T', '\n'};
  uint32_t version = kVersion;
  std::array<uint32_t, 3> reserved = {};
  uint64_t file_bytes = 0;
  uint64_t structure_bytes = 0;
  uint64_t weights_start = 0;
  uint64_t weights_checksum = 0;  // of the bytes from `weights_start` on
  uint64_t checksum = 0;          // of all the bytes before that, but its own
};

// A file without its bytes joined: either all that was loaded, or the parts that were compiled.
struct Image {
  SharedBytes loaded;
  std::vector<std::byte> structure;
  std::vector<std::shared_ptr<const Tensor>> tensors;  // the small ones first
};

// The room that a part takes in a file.
size_t padded(size_t bytes);

// An Image's bytes. It refers to the image.
class Contents {
 public:
  explicit Contents(const Image& image);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  Pieces pieces() const { return pieces_; }
  size_t size() const { return header_.file_bytes; }
  void copy_to(std::byte* to) const;

 private:
  void append(std::span<const std::byte> part);

  Header header_;
  std::vector<std::span<const std::byte>> pieces_;
};

// Whether the bytes start as a .trivet file does, however few they are.
bool is_program(std::span<const std::byte> bytes);

enum class Check : uint8_t { structure, everything };

struct Parts {
  std::span<const std::byte> structure;
  std::span<const std::byte> data;
};

// Throws, saying which, if the file is of another kind, newer, cut short or damaged.
Parts split(std::span<const std::byte> bytes, Check check);

}  // namespace trivet::file
