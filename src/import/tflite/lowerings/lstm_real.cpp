// An LSTM in real numbers: float data, with float or dynamic-range weights, and int16 data, which
// is computed in float64.
#include "base/allocate.h"
#include "base/checked.h"
#include "import/tflite/lowerings/layer.h"
#include "import/tflite/lowerings/lstm.h"

namespace trivet::tflite {
namespace {

constexpr float kNormEpsilon = 1e-8F;

// A group of weights as one matrix. Each row keeps its gate's scale.
Stored stacked_weights(Call& call, const Lstm& layer, size_t group) {
  const Term raw = stacked(call, layer, group);
  if (is_float(raw.dtype())) {
    return {raw};
  }
  Quantization rows;
  for (const Lstm::Gate gate : layer.gates) {
    const Stored part = call.stored(group + gate);
    expect(part.quantization && part.quantization->axis == 0,
           "input {} must have one scale, or one for each row", group + gate);
    const std::vector<float>& scales = part.quantization->scales;
    expect_room(checked_multiply(known_size(part.term, 0), sizeof(float) + sizeof(int32_t)));
    for (int64_t row = 0; row < known_size(part.term, 0); ++row) {
      rows.scales.push_back(scales[row % scales.size()]);
    }
  }
  rows.zero_points.resize(rows.scales.size());
  // Early converters declared int8 weights as uint8.
  return {raw.dtype() == DataType::u8 ? emit(op::BitCast{.to = DataType::i8}, {raw}) : raw, rows};
}

Term clipped(Term x, float clip) {
  return clip > 0 ? x.map(UnaryFunction::clamp, -clip, clip) : x;
}

class RealLstm {
 public:
  RealLstm(Call& call, const Lstm& layer)
      : call_(call),
        layer_(layer),
        dtype_(call.precise_input(layer.data).dtype()),
        recurrent_(stacked_weights(call, layer, layer.recurrent_weights())),
        cells_(known_size(call.raw(layer.input_weights() + Lstm::output), 0)) {
    const bool has_peepholes = call.has_input(layer.peephole(Lstm::output));
    for (const Lstm::Gate gate : layer.gates) {
      GateOperands& own = operands_[gate];
      own.bias = real_input(call, layer.biases() + gate, dtype_);
      if (has_peepholes && gate != Lstm::candidate) {
        own.peephole = weights_for_floats(call, layer.peephole(gate)).real().cast(dtype_);
      }
      if (layer.norm_weights) {
        own.norm_weights = real_input(call, *layer.norm_weights + gate, dtype_);
      }
    }
    if (call.has_input(layer.projection_weights())) {
      projection_ = weights_for_floats(call, layer.projection_weights());
      if (call.has_input(layer.projection_bias())) {
        projection_bias_ = real_input(call, layer.projection_bias(), dtype_);
      }
    }
  }

  Term run() {
    const Term projected = project();
    const auto state = [&](size_t i, int64_t size) {
      const Term stored = read_state(call_, i, projected, size);
      return Stored{stored, call_.stored(i).quantization}.real().cast(dtype_);
    };
    const Term hidden =
        state(layer_.hidden, projection_.term ? known_size(projection_.term, 0) : cells_);
    const Term cell = state(layer_.cell(), cells_);
    const Terms results = is_plain()
                              ? emit_all(call_.graph(), whole_layer(),
                                         {projected, recurrent_.term, Term(), Term(), hidden, cell})
                              : scan(call_.region(), projected, {hidden, cell}, layer_.reverse,
                                     std::bind_front(&RealLstm::step, this));
    write_state(call_, layer_.hidden, results[1]);
    write_state(call_, layer_.cell(), results[2]);
    return results[0];
  }

 private:
  struct GateOperands {
    Term bias;
    Term peephole;
    Term norm_weights;
  };

  // What the data adds to each step's gates. A bias comes after any normalisation.
  Term project() {
    Terms biases;
    for (const Lstm::Gate gate : layer_.gates) {
      biases.push_back(operands_[gate].bias);
    }
    const auto term = [&](size_t data, size_t weights, Term addend) {
      return dense_layer(as_sequence(call_.precise_input(data), layer_.steps),
                         stacked_weights(call_, layer_, weights), addend, layer_.asymmetric);
    };
    const Term main =
        term(layer_.data, layer_.input_weights(), layer_.norm_weights ? Term() : concat(biases, 0));
    return layer_.auxiliary_weights
               ? main + term(Lstm::kAuxiliaryData, *layer_.auxiliary_weights, {})
               : main;
  }

  // Whether one core operator takes all the steps.
  bool is_plain() const {
    return layer_.gates.size() == 4 && !operands_[Lstm::output].peephole && !layer_.norm_weights &&
           !projection_.term && recurrent_.term.dtype() == dtype_ && recurrent_.term.rank() == 2;
  }

  op::Recurrent whole_layer() const {
    const Activation own = activation_of(layer_.activation);
    return {.reverse = layer_.reverse,
            .activations = {{UnaryFunction::sigmoid}, own, own},
            .cell_clip = layer_.cell_clip > 0 ? std::optional(layer_.cell_clip) : std::nullopt};
  }

  // A list stands for a diagonal matrix.
  Term product(Region& region, Term x, const Stored& weights, Term addend = {}) const {
    if (weights.term.rank() == 1) {
      return concat(Terms(layer_.gates.size(), x), 1) * region.capture(weights.real().cast(dtype_));
    }
    return dense_layer(x, {region.capture(weights.term), weights.quantization},
                       region.capture(addend), layer_.asymmetric);
  }

  Terms step(Region& region, Term row, const Terms& states) const {
    const Term sums = row + product(region, states[0], recurrent_);
    const auto argument = [&](Lstm::Gate gate, Term cell) {
      const GateOperands& own = operands_[gate];
      const int64_t place = std::ranges::find(layer_.gates, gate) - layer_.gates.begin();
      Term x = sums.slice(1, place * cells_, (place + 1) * cells_);
      x = own.peephole ? x + (region.capture(own.peephole) * cell) : x;
      return layer_.norm_weights
                 ? emit(op::LayerNorm{.epsilon = kNormEpsilon},
                        {x, region.capture(own.norm_weights), region.capture(own.bias)})
                 : x;
    };
    const auto open = [&](Lstm::Gate gate, Term cell) {
      return argument(gate, cell).map(UnaryFunction::sigmoid);
    };

    const Term forget = open(Lstm::forget, states[1]);
    const Term input = layer_.gates.size() == 4 ? open(Lstm::input, states[1]) : 1 - forget;
    const Term candidate = activate(argument(Lstm::candidate, {}), layer_.activation);
    const Term cell = clipped((forget * states[1]) + (input * candidate), layer_.cell_clip);
    const Term hidden = open(Lstm::output, cell) * activate(cell, layer_.activation);
    if (!projection_.term) {
      return {hidden, cell};
    }
    return {clipped(product(region, hidden, projection_, projection_bias_), layer_.projection_clip),
            cell};
  }

  Call& call_;
  const Lstm& layer_;
  DataType dtype_;
  Stored recurrent_;
  int64_t cells_;
  std::array<GateOperands, 4> operands_;  // by gate
  Stored projection_;
  Term projection_bias_;
};

}  // namespace

Term real_lstm(Call& call, const Lstm& layer) {
  return RealLstm(call, layer).run();
}

}  // namespace trivet::tflite
