// The value of a key in a GGUF file: a number, a text, or an array of either.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "import/gguf/cursor.h"

namespace trivet::gguf {

// As the format numbers them.
enum class FieldType : uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  text,
  array,
  u64,
  i64,
  f64
};

// It refers to the file's bytes. A getter throws if the value is of another kind.
class Field {
 public:
  // Reads a type, and a value of that type.
  explicit Field(Cursor& cursor);

  int64_t integer() const;  // a boolean is one
  double real() const;      // and so is an integer
  std::string text() const;
  std::vector<int64_t> integers() const;  // a single one is a list of one

  // Valid UTF-8: a number in decimal, "true" or "false", or an array as text/list.h describes.
  std::string to_string() const;

 private:
  bool holds_integers() const;
  bool holds_reals() const;
  void expect(bool matches, const char* kind) const;

  FieldType type_;  // of an array, that of its elements
  bool is_array_;
  uint64_t count_ = 1;
  std::span<const std::byte> bytes_;
};

}  // namespace trivet::gguf
