// Comparisons, integer arithmetic, selection and casts. An item takes one element.
#include "binary.cl"

// As the reference does. Its type is not uint64.
static long combine(int function, long a, long b) {
  switch (function) {
    case kAdd:
      return (ulong)a + b;
    case kSubtract:
      return (ulong)a - b;
    case kMultiply:
      return (ulong)a * b;
    case kDivide:
      return b == 0 ? 0 : b == -1 ? (long)-(ulong)a : a / b;
    case kLesser:
      return min(a, b);
    case kGreater:
      return max(a, b);
    case kBitAnd:
      return a & b;
    case kBitOr:
      return a | b;
    case kBitXor:
      return a ^ b;
    case kEqual:
      return a == b;
    case kLess:
      return a < b;
    default:
      return a <= b;
  }
}

kernel void integer_arithmetic(const struct Elementwise p, OPERAND(a), OPERAND(b), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.walk.size) {
    const int4 at = locate(&p.walk, i);
    const long value = combine(p.function, load_integer(AT(uchar, a), p.type, at.x),
                               load_integer(AT(uchar, b), p.type, at.y));
    store_bits(value, AT(uchar, y), p.function >= kEqual ? 1 : size_of(p.type), i);
  }
}

kernel void compare(const struct Elementwise p, OPERAND(a), OPERAND(b), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.walk.size) {
    const int4 at = locate(&p.walk, i);
    const float a = AT(float, a)[at.x];
    const float b = AT(float, b)[at.y];
    AT(uchar, y)[i] = p.function == kEqual ? a == b : p.function == kLess ? a < b : a <= b;
  }
}

kernel void choose(const struct Copy p, OPERAND(condition), OPERAND(a), OPERAND(b), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i < p.walk.size) {
    const int4 at = locate(&p.walk, i);
    const ulong bits = AT(uchar, condition)[at.x] ? load_bits(AT(uchar, a), p.element_bytes, at.y)
                                                  : load_bits(AT(uchar, b), p.element_bytes, at.z);
    store_bits(bits, AT(uchar, y), p.element_bytes, i);
  }
}

static float load_real(global const uchar* x, int type, int i) {
  switch (type) {
    case kF32:
      return ((global const float*)x)[i];
    case kF16:
      return vload_half(i, (global const half*)x);
    case kBf16:
      return as_float((uint)((global const ushort*)x)[i] << 16);
    case kU64:
      return ((global const ulong*)x)[i];
    default:
      return load_integer(x, type, i);
  }
}

static ushort to_bf16(float value) {
  const uint bits = as_uint(value);
  return isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static ulong to_integer(float value, int type) {
  if (type == kU64) {
    return value >= 0x1p64f ? ULONG_MAX : value > 0 ? (ulong)value : 0;
  }
  return value >= 0x1p63f ? LONG_MAX : value > -0x1p63f ? (long)value : value < 0 ? LONG_MIN : 0;
}

kernel void cast(const struct Cast p, OPERAND(x), OPERAND(y)) {
  const int i = get_global_id(0);
  if (i >= p.size) {
    return;
  }
  if (p.from >= kI8 && p.to >= kI8) {
    const long value = load_integer(AT(uchar, x), p.from, i);
    store_bits(p.to == kBoolean ? value != 0 : value, AT(uchar, y), size_of(p.to), i);
    return;
  }
  const float value = load_real(AT(uchar, x), p.from, i);
  if (p.to == kF32) {
    AT(float, y)[i] = value;
  } else if (p.to == kF16) {
    vstore_half_rte(value, i, AT(half, y));
  } else if (p.to == kBf16) {
    AT(ushort, y)[i] = to_bf16(value);
  } else {
    store_bits(p.to == kBoolean ? value != 0 : to_integer(value, p.to), AT(uchar, y), size_of(p.to),
               i);
  }
}
