#include "device/checksum.h"

#include <array>

namespace trivet::device {
namespace {

constexpr size_t kBytesAtOnce = 16;

// Row n has the remainder of each byte that n zeros follow.
constexpr auto kRemainders = [] {
  constexpr uint32_t kPolynomial = 0xedb88320;
  std::array<std::array<uint32_t, 256>, kBytesAtOnce> rows = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& row : rows) {
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder >> 1) ^ ((remainder & 1) * kPolynomial);
      }
      row[byte] = remainder;
    }
  }
  return rows;
}();

}  // namespace

uint32_t extend_checksum(uint32_t checksum, std::span<const std::byte> bytes) {
  uint32_t remainder = ~checksum;
  for (; bytes.size() >= kBytesAtOnce; bytes = bytes.subspan(kBytesAtOnce)) {
    uint32_t next = 0;
#pragma GCC unroll 16
    for (size_t i = kBytesAtOnce; i-- > 0;) {  // those that wait for the remainder come last
      const uint32_t carried = i < sizeof(remainder) ? (remainder >> (8 * i)) & 0xff : 0;
      next ^= kRemainders[kBytesAtOnce - 1 - i][static_cast<uint8_t>(bytes[i]) ^ carried];
    }
    remainder = next;
  }
  for (const std::byte byte : bytes) {
    remainder = (remainder >> 8) ^ kRemainders[0][(remainder ^ static_cast<uint8_t>(byte)) & 0xff];
  }
  return ~remainder;
}

}  // namespace trivet::device
