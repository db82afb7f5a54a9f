// The CRC-32 of zlib and Ethernet, which ends every message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace trivet::device {

// Of the bytes that gave `checksum`, and then these. No bytes give 0.
uint32_t extend_checksum(uint32_t checksum, std::span<const std::byte> bytes);

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

template <class T>
std::span<std::byte> writable_bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace trivet::device
