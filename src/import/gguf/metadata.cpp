#include "import/gguf/metadata.h"

#include <fmt/format.h>

#include <limits>

#include "base/utf8.h"
#include "text/list.h"

namespace trivet::gguf {
namespace {

size_t least_size(FieldType type) {
  using enum FieldType;
  switch (type) {
    case u8:
    case i8:
    case boolean:
      return 1;
    case u16:
    case i16:
      return 2;
    case u32:
    case i32:
    case f32:
      return 4;
    case u64:
    case i64:
    case f64:
    case text:
      return 8;
    case array:
      fail(ErrorCode::unsupported, "Trivet does not read an array of arrays");
  }
  fail(ErrorCode::malformed, "GGUF has no type of value numbered {}", static_cast<uint32_t>(type));
}

int64_t read_integer(FieldType type, Cursor& cursor) {
  using enum FieldType;
  switch (type) {
    case boolean:
      return cursor.number<uint8_t>() != 0 ? 1 : 0;
    case u8:
      return cursor.number<uint8_t>();
    case i8:
      return cursor.number<int8_t>();
    case u16:
      return cursor.number<uint16_t>();
    case i16:
      return cursor.number<int16_t>();
    case u32:
      return cursor.number<uint32_t>();
    case i32:
      return cursor.number<int32_t>();
    case i64:
      return cursor.number<int64_t>();
    default:
      const auto value = cursor.number<uint64_t>();
      if (value > std::numeric_limits<int64_t>::max()) {
        fail(ErrorCode::malformed, "{} is too large", value);
      }
      return static_cast<int64_t>(value);
  }
}

std::string read_as_text(FieldType type, Cursor& cursor) {
  using enum FieldType;
  switch (type) {
    case text:
      return std::string(cursor.text());
    case boolean:
      return read_integer(type, cursor) != 0 ? "true" : "false";
    case f32:
      return fmt::to_string(cursor.number<float>());
    case f64:
      return fmt::to_string(cursor.number<double>());
    case u64:
      return fmt::to_string(cursor.number<uint64_t>());
    default:
      return fmt::to_string(read_integer(type, cursor));
  }
}

}  // namespace

Field::Field(Cursor& cursor)
    : type_(cursor.number<FieldType>()), is_array_(type_ == FieldType::array) {
  if (is_array_) {
    type_ = cursor.number<FieldType>();
    count_ = cursor.number<uint64_t>();
  }
  const size_t size = least_size(type_);
  cursor.expect(count_, size, "values");
  const std::span<const std::byte> start = cursor.rest();
  if (type_ == FieldType::text) {
    for (uint64_t index = 0; index < count_; ++index) {
      cursor.text();
    }
  } else {
    cursor.take(count_ * size);
  }
  bytes_ = start.first(start.size() - cursor.rest().size());
}

int64_t Field::integer() const {
  expect(!is_array_ && holds_integers(), "an integer");
  return integers().front();
}

double Field::real() const {
  expect(!is_array_ && type_ != FieldType::text, "a number");
  if (holds_integers()) {
    return static_cast<double>(integer());
  }
  Cursor cursor(bytes_);
  return type_ == FieldType::f32 ? cursor.number<float>() : cursor.number<double>();
}

std::string Field::text() const {
  expect(!is_array_ && type_ == FieldType::text, "a text");
  return std::string(Cursor(bytes_).text());
}

std::vector<int64_t> Field::integers() const {
  expect(holds_integers(), "integers");
  Cursor cursor(bytes_);
  std::vector<int64_t> values(count_);
  for (int64_t& value : values) {
    value = read_integer(type_, cursor);
  }
  return values;
}

std::string Field::to_string() const {
  Cursor cursor(bytes_);
  if (!is_array_) {
    return valid_utf8(read_as_text(type_, cursor));
  }
  std::string list;
  for (uint64_t index = 0; index < count_; ++index) {
    text::append_element(list, read_as_text(type_, cursor));
  }
  return list;
}

bool Field::holds_integers() const {
  return type_ != FieldType::text && !holds_reals();
}

bool Field::holds_reals() const {
  return type_ == FieldType::f32 || type_ == FieldType::f64;
}

void Field::expect(bool matches, const char* kind) const {
  if (matches) {
    return;
  }
  const char* element = holds_integers() ? "integer" : holds_reals() ? "real number" : "text";
  fail(ErrorCode::malformed, "expected {}, but found {} {}{}", kind,
       is_array_ ? "an array of" : "one", element, is_array_ ? "s" : "");
}

}  // namespace trivet::gguf
