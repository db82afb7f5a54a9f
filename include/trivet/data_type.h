// The types of tensor elements. Freestanding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#pragma GCC visibility push(default)
namespace trivet {

enum class DataType : uint8_t {
  f32,
  f64,
  f16,
  bf16,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  boolean
};

constexpr size_t size_of(DataType type) {
  using enum DataType;
  switch (type) {
    case i8:
    case u8:
    case boolean:
      return 1;
    case f16:
    case bf16:
    case i16:
    case u16:
      return 2;
    case f32:
    case i32:
    case u32:
      return 4;
    default:
      return 8;
  }
}

constexpr bool is_float(DataType type) {
  return type <= DataType::bf16;
}

constexpr bool is_signed_integer(DataType type) {
  return type >= DataType::i8 && type <= DataType::i64;
}

constexpr bool is_unsigned_integer(DataType type) {
  return type >= DataType::u8 && type <= DataType::u64;
}

constexpr bool is_integer(DataType type) {
  return is_signed_integer(type) || is_unsigned_integer(type);
}

// NumPy's name for the type: "float32", "uint8", "bool".
const char* name_of(DataType type);

// The DataType that holds the C++ type T.
template <class T>
constexpr DataType data_type_of() {
  using enum DataType;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return boolean;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? f32 : f64;
  } else if constexpr (std::is_signed_v<T>) {
    return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
  } else {
    return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
  }
}

}  // namespace trivet
#pragma GCC visibility pop
