// What products and depthwise convolutions share: their factors, their sums, and the epilogue. The
// program is built for ARITHMETIC.
#include "activation.cl"
#include "rounding.cl"

#define FLOATS 0
#define HALVES 1  // with sums in float32
#define BYTES 2
#define WORDS 3  // data of 16 bits

// Factors are kept narrow, in weights and in local memory, and widened to Terms to be multiplied.
#if ARITHMETIC == HALVES
typedef ushort Factor;
typedef ushort4 Factors;
typedef float4 Terms;

static Factors narrow(Terms terms) {
  Factors bits;
  vstore_half4_rte(terms, 0, (half*)&bits);
  return bits;
}

static Terms widen(Factors bits) {
  return vload_half4(0, (const half*)&bits);
}
#elif ARITHMETIC == BYTES
typedef short Factor;
typedef short4 Factors;
typedef int4 Terms;
#define narrow convert_short4
#define widen convert_int4
#elif ARITHMETIC == WORDS
typedef int Factor;
typedef int4 Factors;
typedef int4 Terms;
#define narrow
#define widen
#else
typedef float Factor;
typedef float4 Factors;
typedef float4 Terms;
#define narrow
#define widen
#endif

#define LAYER_OPERANDS                                                                \
  OPERAND(data), OPERAND(weights), OPERAND(result), OPERAND(bias), OPERAND(residual), \
      OPERAND(data_zeros), OPERAND(weights_zeros), OPERAND(column_scales), OPERAND(row_scales)

// The host supplies any of the last four that the layer lacks.
typedef struct {
  global const uchar* data;
  global const uchar* weights;
  global uchar* result;
  global const uchar* bias;
  global const float* residual;
  global const uint* data_zeros;
  global const uint* weights_zeros;
  global const float* column_scales;
  global const float* row_scales;
  bool has_bias;
  bool has_residual;
} Operands;

#define GATHER_OPERANDS      \
  {AT(uchar, data),          \
   AT(uchar, weights),       \
   AT(uchar, result),        \
   AT(uchar, bias),          \
   AT(float, residual),      \
   AT(uint, data_zeros),     \
   AT(uint, weights_zeros),  \
   AT(float, column_scales), \
   AT(float, row_scales),    \
   HAS(bias),                \
   HAS(residual)}

// A quad of the result.
typedef struct {
  int entry;   // its row's, in the lists
  int column;  // counted over all groups
  int at;
  int count;
} Place;

#if ARITHMETIC < BYTES

typedef float4 Sums;

static int data_zero(const struct Layer* layer, const Operands* in, int entry) {
  return 0;
}

static int4 weights_zeros(const struct Layer* layer, const Operands* in, int column, int count) {
  return 0;
}

static Factors load_factors(global const uchar* x, int type, int at, int count, int4 zeros) {
#if ARITHMETIC == HALVES
  if (type == kF16) {
    return load_ushorts((global const ushort*)x + at, 1, count);
  }
#endif
  return narrow(load_floats((global const float*)x + at, 1, count));
}

static Sums multiply_add(Terms a, Terms b, Sums sums) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + sums;
}

static Sums add(Sums a, Sums b) {
  return a + b;
}

static void finish(const struct Layer* layer, const Operands* in, Sums sums, Place place) {
  if (in->has_bias) {
    sums += load_floats((global const float*)in->bias + place.column, 1, place.count);
  }
  if (in->has_residual) {
    sums += load_floats(in->residual + place.at, 1, place.count);
  }
  store_floats(activate(sums, layer->shaping), (global float*)in->result + place.at, 1,
               place.count);
}

#else

#if ARITHMETIC == BYTES
typedef int4 Sums;
#define TO_SUMS convert_int4

// They wrap around.
static Sums add(Sums a, Sums b) {
  return as_int4(as_uint4(a) + as_uint4(b));
}
#else
typedef long4 Sums;
#define TO_SUMS convert_long4

static Sums add(Sums a, Sums b) {
  return a + b;
}
#endif

static int data_zero(const struct Layer* layer, const Operands* in, int entry) {
  return as_int(in->data_zeros[entry * layer->data_zero_step]);
}

static int4 weights_zeros(const struct Layer* layer, const Operands* in, int column, int count) {
  const int step = layer->weights_zero_step;
  return as_int4(load_uints(in->weights_zeros + column * step, step, count));
}

static Factors load_factors(global const uchar* x, int type, int at, int count, int4 zeros) {
  return narrow(load_levels(x, type, at, count) - zeros);
}

static Sums multiply_add(Terms a, Terms b, Sums sums) {
  return add(TO_SUMS(a * b), sums);
}

static Sums load_bias(const struct Layer* layer, const Operands* in, Place place) {
#if ARITHMETIC == WORDS
  if (layer->bias_type == kI64) {
    return as_long4(load_ulongs((global const ulong*)in->bias + place.column, 1, place.count));
  }
#endif
  return TO_SUMS(as_int4(load_uints((global const uint*)in->bias + place.column, 1, place.count)));
}

static void finish(const struct Layer* layer, const Operands* in, Sums sums, Place place) {
  const int step = layer->column_scale_step;
  const float4 scales = load_floats(in->column_scales + place.column * step, step, place.count);
  const int type = layer->rounding.type;
  if (type == kF32) {
    const float row_scale = in->row_scales[place.entry * layer->row_scale_step];
    float4 values = convert_float4(sums) * (row_scale * scales);
    if (in->has_bias) {
      values += load_floats((global const float*)in->bias + place.column, 1, place.count);
    }
    store_floats(activate(values, layer->shaping), (global float*)in->result + place.at, 1,
                 place.count);
    return;
  }
  if (in->has_bias) {
    sums = add(sums, load_bias(layer, in, place));
  }
  const int4 levels =
      type == kI32 ? convert_int4(sums) : requantize(convert_float4(sums), scales, layer->rounding);
  store_levels(levels, in->result, type, place.at, place.count);
}

#endif
