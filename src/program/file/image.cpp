#include "program/file/image.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/allocate.h"
#include "base/error.h"
#include "base/failed_download.h"
#include "base/integer.h"
#include "trivet/version.h"

namespace trivet::file {
namespace {

static_assert(sizeof(Header) == kAlignment && std::endian::native == std::endian::little);

using Bytes = std::span<const std::byte>;

Bytes bytes_of(const Header& header) {
  return std::as_bytes(std::span(&header, 1));
}

uint64_t checksum_of(Pieces pieces) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (state == nullptr) {
    throw std::bad_alloc();
  }
  XXH3_64bits_reset(state.get());
  for (const Bytes piece : pieces) {
    XXH3_64bits_update(state.get(), piece.data(), piece.size());
  }
  return XXH3_64bits_digest(state.get());
}

// `rest` is what lies between the header and the weights.
uint64_t checksum_of(const Header& header, Pieces rest) {
  std::vector<Bytes> pieces = {bytes_of(header).first(offsetof(Header, checksum))};
  pieces.insert(pieces.end(), rest.begin(), rest.end());
  return checksum_of(pieces);
}

Header read_header(Bytes bytes) {
  if (bytes.empty()) {
    fail(ErrorCode::malformed, "the file is empty");
  }
  if (!is_program(bytes)) {
    refuse_failed_download(bytes);
    fail(ErrorCode::malformed, "this is not a .trivet file; `trivet compile` makes one of a model");
  }
  Header header;
  if (bytes.size() < sizeof(header)) {
    fail(ErrorCode::malformed, "the file is cut short: it has only {} bytes", bytes.size());
  }
  std::memcpy(&header, bytes.data(), sizeof(header));
  if (header.version > kVersion) {
    fail(
        ErrorCode::unsupported,
        "the file is of format version {}, but Trivet {} reads none newer than {}; upgrade Trivet, "
        "unless the file is damaged",
        header.version, version(), kVersion);
  }
  if (header.file_bytes != bytes.size()) {
    fail(ErrorCode::malformed, "the file is {}: it has {} bytes, but should have {}",
         bytes.size() < header.file_bytes ? "cut short" : "damaged", bytes.size(),
         header.file_bytes);
  }
  return header;
}

}  // namespace

size_t padded(size_t bytes) {
  return round_up(bytes, kAlignment);
}

Contents::Contents(const Image& image) {
  if (!image.loaded.bytes.empty()) {
    pieces_ = {image.loaded.bytes};
    header_.file_bytes = image.loaded.bytes.size();
    return;
  }
  append(bytes_of(header_));
  append(image.structure);
  header_.structure_bytes = image.structure.size();
  header_.weights_start = header_.file_bytes;
  size_t first_of_weights = pieces_.size();
  for (const std::shared_ptr<const Tensor>& tensor : image.tensors) {
    append({tensor->data(), tensor->byte_size()});
    if (tensor->byte_size() <= kSmallTensorBytes) {
      header_.weights_start = header_.file_bytes;
      first_of_weights = pieces_.size();
    }
  }
  header_.weights_checksum = checksum_of(pieces().subspan(first_of_weights));
  header_.checksum = checksum_of(header_, pieces().first(first_of_weights).subspan(1));
}

void Contents::append(Bytes part) {
  static constexpr std::array<std::byte, kAlignment> kZeros = {};
  pieces_.push_back(part);
  if (const size_t padding = padded(part.size()) - part.size(); padding > 0) {
    pieces_.emplace_back(kZeros.data(), padding);
  }
  header_.file_bytes += padded(part.size());
}

void Contents::copy_to(std::byte* to) const {
  for (const Bytes piece : pieces_) {
    to = std::ranges::copy(piece, to).out;
  }
}

bool is_program(Bytes bytes) {
  const Header header;
  const size_t count = std::min(bytes.size(), header.magic.size());
  return count > 0 && std::memcmp(bytes.data(), header.magic.data(), count) == 0;
}

Parts split(Bytes bytes, Check check) {
  const Header header = read_header(bytes);
  const auto is_whole = [&] {
    const Bytes rest = bytes.first(header.weights_start).subspan(sizeof(header));
    return checksum_of(header, {&rest, 1}) == header.checksum;
  };
  if (header.weights_start > bytes.size() || header.structure_bytes > bytes.size() ||
      sizeof(header) + padded(header.structure_bytes) > header.weights_start || !is_whole()) {
    fail(ErrorCode::malformed, "the file is damaged: its structure does not match its checksum");
  }
  if (const Bytes weights = bytes.subspan(header.weights_start);
      check == Check::everything && checksum_of({&weights, 1}) != header.weights_checksum) {
    fail(ErrorCode::malformed, "the file is damaged: its weights do not match their checksum");
  }
  return {.structure = bytes.subspan(sizeof(header), header.structure_bytes),
          .data = bytes.subspan(sizeof(header) + padded(header.structure_bytes))};
}

}  // namespace trivet::file
