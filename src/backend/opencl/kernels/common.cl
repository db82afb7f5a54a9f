// What every program starts with: operands, elements of any type, and walks.
#include "parameters.h"

// A kernel says where it fuses a product and a sum.
#pragma OPENCL FP_CONTRACT OFF

// An operand is a buffer and so many bytes into it.
#define OPERAND(name) global uchar *name##_buffer, uint name##_offset
#define HAS(name) (name##_offset != UINT_MAX)
#define AT(type, name) ((global type*)(name##_buffer + name##_offset))

// These mirror DataType and Reduction.
enum { kF32, kF64, kF16, kBf16, kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kBoolean };
enum { kSum, kMean, kProduct, kMinimum, kMaximum };

static int ceil_divide(int a, int b) {
  return (a + b - 1) / b;
}

static long load_integer(global const uchar* x, int type, int i) {
  switch (type) {
    case kU8:
      return x[i];
    case kI8:
      return ((global const char*)x)[i];
    case kU16:
      return ((global const ushort*)x)[i];
    case kI16:
      return ((global const short*)x)[i];
    case kU32:
      return ((global const uint*)x)[i];
    case kI32:
      return ((global const int*)x)[i];
    case kBoolean:
      return x[i] != 0;
    default:
      return ((global const long*)x)[i];
  }
}

static int size_of(int type) {
  return type == kBoolean ? 1 : 1 << ((type - kI8) % 4);
}

static ulong load_bits(global const uchar* x, int bytes, int i) {
  return load_integer(x, bytes == 1 ? kU8 : bytes == 2 ? kU16 : bytes == 4 ? kU32 : kU64, i);
}

static void store_bits(ulong bits, global uchar* y, int bytes, int i) {
  if (bytes == 1) {
    y[i] = (uchar)bits;
  } else if (bytes == 2) {
    ((global ushort*)y)[i] = (ushort)bits;
  } else if (bytes == 4) {
    ((global uint*)y)[i] = (uint)bits;
  } else {
    ((global ulong*)y)[i] = bits;
  }
}

// A quad is up to four neighbours. Of one that is short, the last stands for the rest. The word
// itself is reserved in OpenCL C.
#define DEFINE_QUADS(type)                                                         \
  static type##4 load_##type##s(global const type* x, int step, int count) {       \
    if (step == 1 && count >= 4) {                                                 \
      return vload4(0, x);                                                         \
    }                                                                              \
    const int4 at = min((int4)(0, 1, 2, 3), (int4)(count - 1)) * step;             \
    return (type##4)(x[at.x], x[at.y], x[at.z], x[at.w]);                          \
  }                                                                                \
  static void store_##type##s(type##4 four, global type* y, int step, int count) { \
    if (step == 1 && count >= 4) {                                                 \
      vstore4(four, 0, y);                                                         \
      return;                                                                      \
    }                                                                              \
    y[0] = four.x;                                                                 \
    if (count > 1)                                                                 \
      y[step] = four.y;                                                            \
    if (count > 2)                                                                 \
      y[2 * step] = four.z;                                                        \
    if (count > 3)                                                                 \
      y[3 * step] = four.w;                                                        \
  }
DEFINE_QUADS(float)
DEFINE_QUADS(uchar)
DEFINE_QUADS(ushort)
DEFINE_QUADS(uint)
DEFINE_QUADS(ulong)

// Integers of 8 bits or 16.
static int4 load_levels(global const uchar* x, int type, int i, int count) {
  if (type == kU8 || type == kI8) {
    const uchar4 bits = load_uchars(x + i, 1, count);
    return type == kU8 ? convert_int4(bits) : convert_int4(as_char4(bits));
  }
  const ushort4 bits = load_ushorts((global const ushort*)x + i, 1, count);
  return type == kU16 ? convert_int4(bits) : convert_int4(as_short4(bits));
}

// Those, or of 32 bits.
static void store_levels(int4 levels, global uchar* y, int type, int i, int count) {
  const uint4 bits = as_uint4(levels);
  if (type == kU8 || type == kI8) {
    store_uchars(convert_uchar4(bits & 0xffU), y + i, 1, count);
  } else if (type == kI32) {
    store_uints(bits, (global uint*)y + i, 1, count);
  } else {
    store_ushorts(convert_ushort4(bits & 0xffffU), (global ushort*)y + i, 1, count);
  }
}

static int4 strides_of(const struct Walk* walk, int level) {
  return (int4)(walk->strides[level][0], walk->strides[level][1], walk->strides[level][2],
                walk->strides[level][3]);
}

// Each operand's offset at a position. Unrolled, so that the walk need not be copied to be indexed.
static int4 locate(const struct Walk* walk, int position) {
  int4 offsets = 0;
#pragma unroll
  for (int level = 0; level < kWalkAxes; ++level) {
    if (level + 1 < walk->depth) {
      offsets += position % walk->counts[level] * strides_of(walk, level);
      position /= walk->counts[level];
    } else if (level + 1 == walk->depth) {
      offsets += position * strides_of(walk, level);
    }
  }
  return offsets;
}

typedef struct {
  int position;
  int count;  // 0 past the walk's end
  int4 at;
  int4 step;
} Quad;

// This item's, along the innermost loop.
static Quad find_quad(const struct Walk* walk) {
  const int length = walk->counts[0];
  const int quads = ceil_divide(length, 4);
  const int row = (int)get_global_id(0) / quads;
  const int column = (int)get_global_id(0) % quads * 4;
  Quad four = {0, 0, (int4)(0), strides_of(walk, 0)};
  if (row < walk->size / length) {
    four.position = row * length + column;
    four.count = min(length - column, 4);
    four.at = locate(walk, four.position);
  }
  return four;
}

// NaN wins a minimum and a maximum.
static float fold(int reduction, float a, float b) {
  switch (reduction) {
    case kProduct:
      return a * b;
    case kMinimum:
      return a < b || isnan(a) ? a : b;
    case kMaximum:
      return a > b || isnan(a) ? a : b;
    default:
      return a + b;
  }
}

static float identity_of(int reduction) {
  return reduction == kMinimum   ? INFINITY
         : reduction == kMaximum ? -INFINITY
                                 : reduction == kProduct;
}

static long fold_integers(int reduction, long a, long b) {
  return reduction == kMinimum ? min(a, b) : reduction == kMaximum ? max(a, b) : a + b;
}
