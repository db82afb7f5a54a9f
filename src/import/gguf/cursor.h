// Reads the fields of a GGUF header one after another, and never past the end of the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/error.h"

namespace trivet::gguf {

class Cursor {
 public:
  explicit Cursor(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> rest() const { return rest_; }

  // Throws unless what is left could hold `count` things of `size` bytes.
  void expect(uint64_t count, size_t size, const char* things) const {
    if (count > rest_.size() / size) {
      fail(ErrorCode::malformed,
           "the GGUF file is cut short or damaged: {} {} should follow, but only {} bytes do",
           count, things, rest_.size());
    }
  }

  std::span<const std::byte> take(uint64_t size) {
    expect(size, 1, "bytes");
    const std::span<const std::byte> taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view text() {
    const std::span<const std::byte> bytes = take(number<uint64_t>());
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace trivet::gguf
