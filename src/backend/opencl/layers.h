// Emits the kernels that layer.cl serves: products and depthwise convolutions.
#pragma once

#include "backend/opencl/emitter.h"

namespace trivet::opencl {

// As in layer.cl.
enum class Arithmetic : uint8_t { floats, halves, bytes, words };

struct LayerCall {
  enum Operand : uint8_t { data, weights, result, bias, residual, lists, count = lists + 4 };

  Arithmetic arithmetic = Arithmetic::floats;
  Activation activation = {};
  Layer layer = {};
  Emitter::Operands operands = Emitter::Operands(count);
};

// A product of floats with no epilogue, in halves where that is allowed.
LayerCall plain_call(const Emitter& emitter, Location data, Location weights, Location result);

// The same with the node's own weights.
LayerCall weighted_call(Emitter& emitter, const Arrangement& arrangement, Location result,
                        bool may_round = true);

// All of a MatMul, a Conv or their integer kin. Only floats that `may_round` become halves.
LayerCall whole_call(Emitter& emitter, const Arrangement& arrangement, bool may_round = true);

struct RowStrides {
  int64_t data;
  int64_t weights;
  int64_t result;
};

// Matrices whose rows lie so far apart. The batch gives the sizes' own.
Product matrix_product(const Walk& batch, const ProductSize& size, const RowStrides& strides);

// Both take the parameters' layer from the call.
void emit_product(Emitter& emitter, Product parameters, LayerCall call);
void emit_depthwise(Emitter& emitter, const Windows& windows, LayerCall call);

}  // namespace trivet::opencl
