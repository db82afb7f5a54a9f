#include "io/picture.h"

#include <libexif/exif-data.h>
#include <stb_image.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstring>

#include "base/allocate.h"
#include "base/checked.h"
#include "base/integer.h"
#include "base/limits.h"

namespace trivet::io {
namespace {

// Where a pixel of the upright picture is stored.
struct Orientation {
  bool transposed = false;
  bool from_right = false;
  bool from_bottom = false;

  bool operator==(const Orientation&) const = default;
};

// EXIF's orientations 1 to 8.
constexpr std::array<Orientation, 8> kOrientations = {{
    {},
    {.from_right = true},
    {.from_right = true, .from_bottom = true},
    {.from_bottom = true},
    {.transposed = true},
    {.transposed = true, .from_bottom = true},
    {.transposed = true, .from_right = true, .from_bottom = true},
    {.transposed = true, .from_right = true},
}};

constexpr size_t kBmpPixelsOffset = 10;
constexpr size_t kBmpHeaderSizeOffset = 14;
constexpr size_t kOldestBmpBitsOffset = 24;
constexpr size_t kBmpBitsOffset = 28;
constexpr std::array<uint32_t, 6> kBmpHeaderSizes = {12, 40, 52, 56, 108, 124};

// 0 where the file ends first.
uint32_t word_at(Bytes file, size_t offset) {
  uint32_t word = 0;
  if (offset + sizeof(word) <= file.size()) {
    std::memcpy(&word, &file[offset], sizeof(word));
  }
  return word;
}

bool is_jpeg(Bytes file) {
  return as_text(file).starts_with("\xff\xd8\xff");
}

// Its two letters alone would turn up at the start of raw tensors.
bool is_bmp(Bytes file) {
  return as_text(file).starts_with("BM") &&
         std::ranges::count(kBmpHeaderSizes, word_at(file, kBmpHeaderSizeOffset)) > 0;
}

// stb would paint the missing rows of a BMP black.
void expect_all_rows(Bytes bmp, int64_t width, int64_t height) {
  const bool is_oldest = word_at(bmp, kBmpHeaderSizeOffset) == kBmpHeaderSizes[0];
  const int64_t bits = word_at(bmp, is_oldest ? kOldestBmpBitsOffset : kBmpBitsOffset) % 0x10000;
  const int64_t row = ceil_divide<int64_t>(width * bits, 32) * 4;
  const int64_t needed = word_at(bmp, kBmpPixelsOffset) + checked_multiply(row, height);
  if (needed > std::ssize(bmp)) {
    fail(ErrorCode::malformed, "the picture is cut short: it has {} of its {} bytes", bmp.size(),
         needed);
  }
}

// A PNG's EXIF chunk, as libexif takes it, or nothing.
std::string exif_of_png(Bytes png) {
  constexpr size_t kSignature = 8;
  constexpr size_t kFrame = 12;  // a chunk's length, type and checksum
  for (size_t at = kSignature; at + kFrame <= png.size();) {
    const size_t length = __builtin_bswap32(word_at(png, at));
    if (as_text(png).substr(at + 4, 4) == "eXIf") {
      return std::string("Exif\0\0", 6).append(as_text(png).substr(at + 8, length));
    }
    at += kFrame + length;
  }
  return {};
}

// A JPEG's EXIF segment, or nothing. libexif's own search would end at a comment.
std::string exif_of_jpeg(Bytes jpeg) {
  constexpr char kApp1 = '\xe1';
  constexpr char kStartOfScan = '\xda';
  std::string_view rest = as_text(jpeg).substr(2);
  while (rest.size() >= 4 && rest[0] == '\xff' && rest[1] != kStartOfScan) {
    if (rest[1] == '\xff') {  // padding
      rest.remove_prefix(1);
      continue;
    }
    const size_t length = (static_cast<uint8_t>(rest[2]) * 256U) + static_cast<uint8_t>(rest[3]);
    if (rest[1] == kApp1 && rest.substr(4).starts_with("Exif")) {
      return std::string(rest.substr(4, length - 2));
    }
    rest.remove_prefix(std::min(2 + length, rest.size()));
  }
  return {};
}

Orientation orientation_of(const std::string& block) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()),
      exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < sizeof(ExifShort)) {
    return {};
  }
  const size_t number = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return number >= 1 && number <= kOrientations.size() ? kOrientations[number - 1] : Orientation{};
}

Picture turn_upright(const Picture& picture, Orientation orientation) {
  if (orientation == Orientation{}) {
    return picture;
  }
  const Image& stored = picture.image;
  const std::shared_ptr<std::byte> pixels = allocate(stored.pixels.size());
  Image upright = stored;
  upright.pixels = {pixels.get(), stored.pixels.size()};
  if (orientation.transposed) {
    std::swap(upright.width, upright.height);
  }
  const int64_t pixel_size = std::ssize(stored.pixels) / (stored.width * stored.height);
  std::byte* next = pixels.get();
  for (int64_t y = 0; y < upright.height; ++y) {
    for (int64_t x = 0; x < upright.width; ++x) {
      int64_t column = orientation.transposed ? y : x;
      int64_t row = orientation.transposed ? x : y;
      column = orientation.from_right ? stored.width - 1 - column : column;
      row = orientation.from_bottom ? stored.height - 1 - row : row;
      next = std::copy_n(&stored.pixels[((row * stored.width) + column) * pixel_size], pixel_size,
                         next);
    }
  }
  return {upright, pixels};
}

PixelFormat format_of(int channels, bool wide) {
  using enum PixelFormat;
  if (channels == 1) {
    return wide ? grey16 : grey;
  }
  return channels == 3 ? (wide ? rgb16 : rgb) : (wide ? rgba16 : rgba);
}

// Without pixels if stb cannot decode it.
Picture decode(Bytes file) {
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.data());
  const auto size = static_cast<int>(file.size());
  int width = 0;
  int height = 0;
  int channels = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, &channels) == 0) {
    return {};
  }
  const int64_t rows = std::abs(int64_t{height});  // negative in top-down BMPs
  if (width < 1 || rows < 1) {
    fail(ErrorCode::malformed, "a picture cannot have {} by {} pixels", width, rows);
  }
  expect_within(Limit::pixels, width * rows, fmt::format("a picture of {} by {}", width, rows));
  if (is_bmp(file)) {
    expect_all_rows(file, width, rows);
  }
  // A PNG's header does not tell whether one of its colours stands for transparent.
  channels = channels == 2 || bytes[0] == 0x89 ? 4 : channels;
  const bool wide = stbi_is_16_bit_from_memory(bytes, size) != 0;
  constexpr int64_t kCopies =
      4;  // stb's most: a progressive JPEG's coefficients, planes and pixels
  expect_room(kCopies * width * rows * channels * (wide ? 2 : 1));
  const std::shared_ptr<void> pixels(
      wide ? static_cast<void*>(
                 stbi_load_16_from_memory(bytes, size, &width, &height, nullptr, channels))
           : stbi_load_from_memory(bytes, size, &width, &height, nullptr, channels),
      stbi_image_free);
  const size_t count = pixels ? size_t{wide ? 2U : 1U} * width * height * channels : 0;
  return {
      {format_of(channels, wide), width, height, {static_cast<std::byte*>(pixels.get()), count}},
      pixels};
}

}  // namespace

bool is_picture(Bytes file) {
  return is_jpeg(file) || is_bmp(file) || as_text(file).starts_with("\x89PNG\r\n\x1a\n");
}

Picture decode_picture(Bytes file) {
  if (file.size() > INT_MAX) {
    fail(ErrorCode::limit, "a picture's file may have up to 2 GiB, not {} bytes", file.size());
  }
  Picture picture = decode(file);
  if (!picture.owner) {
    if (const char* reason = stbi_failure_reason();
        reason != nullptr && std::string_view(reason) == "outofmem") {
      fail(ErrorCode::limit, "out of memory for the picture");
    }
    fail(ErrorCode::malformed, "the picture is cut short, damaged or of a rare kind ({})",
         stbi_failure_reason());
  }
  if (is_bmp(file)) {
    return picture;
  }
  return turn_upright(picture,
                      orientation_of(is_jpeg(file) ? exif_of_jpeg(file) : exif_of_png(file)));
}

}  // namespace trivet::io
