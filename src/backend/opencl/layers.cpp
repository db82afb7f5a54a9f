#include "backend/opencl/layers.h"

#include "base/error.h"
#include "base/integer.h"
#include "trivet/operators/linear.h"

namespace trivet::opencl {
namespace {

Variant variant_for(const char* file, const LayerCall& call) {
  return {file,
          fmt::format(" -DARITHMETIC={}{}", code_of(call.arithmetic), option_for(call.activation))};
}

Layer layer_of(const LayerCall& call) {
  Layer layer = call.layer;
  layer.shaping = shaping_of(call.activation);
  return layer;
}

Cost cost_of(const LayerCall& call, double multiply_adds) {
  using enum DataType;
  return {multiply_adds, std::array{f32, f16, u8, i16}[code_of(call.arithmetic)]};
}

LayerCall float_call(Emitter& emitter, const Arrangement& arrangement, const Activation& activation,
                     bool may_round) {
  LayerCall call = weighted_call(emitter, arrangement, emitter.output_over({3}), may_round);
  call.activation = activation;
  call.operands[LayerCall::bias] = emitter.input(2);
  call.operands[LayerCall::residual] = emitter.input(3);
  return call;
}

LayerCall integer_call(Emitter& emitter, const Arrangement& arrangement,
                       const op::IntegerResult& result, const Activation& activation) {
  using enum op::IntegerLayer::Operand;
  const auto step = [&](size_t list) {
    return emitter.has(list) && emitter.operand(list).size > 1 ? 1 : 0;
  };
  const auto zeros = [&](size_t list) {
    return emitter.has(list) ? emitter.input(list) : emitter.zero();
  };
  const auto scales = [&](size_t list) {
    return emitter.has(list) ? emitter.input(list) : emitter.one();
  };
  const DataType dtype = emitter.operand(data).dtype;
  return {.arithmetic = size_of(dtype) == 1 ? Arithmetic::bytes : Arithmetic::words,
          .activation = activation,
          .layer = {.weights_type = code_of(emitter.operand(weights).dtype),
                    .data_type = code_of(dtype),
                    .bias_type = emitter.has(bias) ? code_of(emitter.operand(bias).dtype) : 0,
                    .rounding = rounding_of(result),
                    .rows_in_entry = 1,
                    .data_zero_step = step(data_zero_points),
                    .weights_zero_step = step(weights_zero_points),
                    .column_scale_step = step(column_scales),
                    .row_scale_step = step(row_scales)},
          .operands = {emitter.input(data), emitter.weights(arrangement), emitter.output(),
                       emitter.input(bias), Location{}, zeros(data_zero_points),
                       zeros(weights_zero_points), scales(column_scales), scales(row_scales)}};
}

// The first that the driver can run: it may fail to build a large tile, or its registers may leave
// room for too few items.
Tiling choose_tiling(const Emitter& emitter, const Problem& problem, const Variant& variant) {
  std::vector<Tiling> tilings = rank_tilings(problem.size, emitter.turn().hardware().limits);
  emitter.turn().tuner().reorder(problem, variant, tilings);
  std::exception_ptr failure;
  for (const Tiling& tiling : tilings) {
    try {
      const Kernel kernel{"product", {variant.file, variant.options + tiling.tile.options()}};
      if (emitter.turn().group_size(kernel) >= tiling.tile.items()) {
        return tiling;
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unsupported) {
        throw;
      }
      failure = failure ? failure : std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  fail(ErrorCode::unsupported, "the device has room for none of a product's tiles");
}

}  // namespace

LayerCall plain_call(const Emitter& emitter, Location data, Location weights, Location result) {
  LayerCall call{.arithmetic = emitter.allows_halves() ? Arithmetic::halves : Arithmetic::floats,
                 .layer = {.rows_in_entry = 1}};
  call.operands[LayerCall::data] = data;
  call.operands[LayerCall::weights] = weights;
  call.operands[LayerCall::result] = result;
  return call;
}

LayerCall weighted_call(Emitter& emitter, const Arrangement& arrangement, Location result,
                        bool may_round) {
  const bool rounds = may_round && emitter.allows_halves();
  LayerCall call =
      plain_call(emitter, emitter.input(0), emitter.weights(arrangement, rounds), result);
  call.arithmetic = rounds ? Arithmetic::halves : Arithmetic::floats;
  call.layer.weights_type = code_of(rounds && emitter.has_packed() ? DataType::f16 : DataType::f32);
  return call;
}

LayerCall whole_call(Emitter& emitter, const Arrangement& arrangement, bool may_round) {
  const Op& op = emitter.op();
  if (const auto* matmul = op.as<op::IntegerMatMul>()) {
    return integer_call(emitter, arrangement, matmul->result, matmul->activation);
  }
  if (const auto* conv = op.as<op::IntegerConv>()) {
    return integer_call(emitter, arrangement, conv->result, conv->activation);
  }
  const auto* conv = op.as<op::Conv>();
  return float_call(emitter, arrangement,
                    conv != nullptr ? conv->activation : op.as<op::MatMul>()->activation,
                    may_round);
}

Product matrix_product(const Walk& batch, const ProductSize& size, const RowStrides& strides) {
  constexpr Axis kFlat{1, 1, 1, 1, 1, 0, 0};
  return {.batch = batch,
          .volume = {kFlat, kFlat, {narrow(size.rows), narrow(size.rows), 1, 1, 1, 0, 0}},
          .rows = narrow(size.rows),
          .columns = narrow(size.columns),
          .depth = narrow(size.depth),
          .channels = narrow(size.depth),
          .pixel_stride = narrow(strides.data),
          .weights_stride = narrow(strides.weights),
          .result_stride = narrow(strides.result)};
}

void emit_product(Emitter& emitter, Product parameters, LayerCall call) {
  const ProductSize size{parameters.batch.size, parameters.rows, parameters.columns,
                         parameters.depth};
  const int64_t quads = size.batch * size.rows * ceil_divide<int64_t>(size.columns, 4);
  if (quads == 0) {
    return;
  }
  const Problem problem{size, parameters.channels, code_of(call.arithmetic)};
  Variant variant = variant_for("product.cl", call);
  const Tiling tiling = choose_tiling(emitter, problem, variant);
  variant.options += tiling.tile.options();
  parameters.layer = layer_of(call);
  parameters.channels = std::max(parameters.channels, 1);
  parameters.splits = narrow(tiling.splits);
  parameters.split_depth = narrow(tiling.split_depth);
  const DataType sum = call.arithmetic == Arithmetic::words ? DataType::i64 : DataType::i32;
  call.operands.push_back(tiling.splits > 1 ? emitter.temporary({tiling.splits, quads, 4}, sum)
                                            : Location{});

  std::vector<Command>& list = emitter.commands().list;
  const size_t first = list.size();
  emitter.emit_groups({"product", variant}, parameters, tiling.groups(size), tiling.tile.items(),
                      call.operands);
  list.back().cost = cost_of(call, static_cast<double>(size.batch * size.rows * size.columns) *
                                       static_cast<double>(size.depth));
  if (tiling.splits > 1) {
    emitter.emit({"join_splits", variant}, parameters, quads, call.operands);
  }
  emitter.commands().trials.push_back({problem, tiling, first, list.size() - 1});
}

void emit_depthwise(Emitter& emitter, const Windows& windows, LayerCall call) {
  emitter.emit({"depthwise", variant_for("depthwise.cl", call)}, Depthwise{windows, layer_of(call)},
               count_spots(windows, 4, kDepthwisePixels), std::move(call.operands));
  const int64_t taps = emitter.operand(1).size / windows.channels;
  emitter.commands().list.back().cost =
      cost_of(call, static_cast<double>(emitter.result().size) * static_cast<double>(taps));
}

}  // namespace trivet::opencl
