// Arithmetic, activations and normalisations. All are computed in float32.
#include <algorithm>
#include <limits>

#include "ggml/rules.h"

namespace trivet::ggml {
namespace {

using enum UnaryFunction;

constexpr Activation kRelu{clamp, 0, std::numeric_limits<float>::infinity()};
constexpr Activation kSilu{silu, 1};
constexpr Activation kQuickGelu{silu, 1.702F};

std::optional<Activation> unary_activation(int32_t number) {
  switch (number) {
    case GGML_UNARY_OP_ABS:
      return Activation{abs};
    case GGML_UNARY_OP_NEG:
      return Activation{negate};
    case GGML_UNARY_OP_TANH:
      return Activation{tanh};
    case GGML_UNARY_OP_ELU:
      return Activation{elu, 1};
    case GGML_UNARY_OP_RELU:
      return kRelu;
    case GGML_UNARY_OP_SIGMOID:
      return Activation{sigmoid};
    case GGML_UNARY_OP_GELU:
      return Activation{gelu_tanh};
    case GGML_UNARY_OP_GELU_ERF:
      return Activation{gelu};
    case GGML_UNARY_OP_GELU_QUICK:
      return kQuickGelu;
    case GGML_UNARY_OP_SILU:
      return kSilu;
    case GGML_UNARY_OP_HARDSWISH:
      return Activation{hard_swish, 1.0F / 6, 0.5F};
    case GGML_UNARY_OP_HARDSIGMOID:
      return Activation{hard_sigmoid, 1.0F / 6, 0.5F};
    case GGML_UNARY_OP_EXP:
      return Activation{exp};
    case GGML_UNARY_OP_SOFTPLUS:
      return Activation{softplus};
    default:
      return std::nullopt;
  }
}

std::optional<Activation> gate_activation(int32_t number) {
  switch (number) {
    case GGML_GLU_OP_REGLU:
      return kRelu;
    case GGML_GLU_OP_GEGLU:
      return Activation{gelu_tanh};
    case GGML_GLU_OP_GEGLU_ERF:
      return Activation{gelu};
    case GGML_GLU_OP_GEGLU_QUICK:
      return kQuickGelu;
    case GGML_GLU_OP_SWIGLU:
      return kSilu;
    default:
      return std::nullopt;
  }
}

bool is_all_floats(const ggml_tensor& node) {
  return holds_floats(node) && std::ranges::all_of(node.src, [](const ggml_tensor* source) {
           return source == nullptr || holds_floats(*source);
         });
}

template <std::optional<Activation> (*kFind)(int32_t)>
bool has_activation(const ggml_tensor& node) {
  return is_all_floats(node) && kFind(node.op_params[0]);
}

// ggml gives the lower bound where it is the greater, and Trivet the upper.
bool has_ordered_bounds(const ggml_tensor& node) {
  return is_all_floats(node) &&
         std::bit_cast<float>(node.op_params[0]) <= std::bit_cast<float>(node.op_params[1]);
}

void activate(Translator& translator, const Step& step, const Activation& activation) {
  translator.write(step.result, apply(op::Unary{activation}, {translator.floats(step.sources[0])}));
}

void translate_unary(Translator& translator, const Step& step) {
  activate(translator, step, unary_activation(step.parameters[0]).value());
}

template <UnaryFunction kFunction>
void translate_function(Translator& translator, const Step& step) {
  activate(translator, step, {kFunction, step.real(0), step.real(1)});
}

void translate_square(Translator& translator, const Step& step) {
  const Value x = translator.floats(step.sources[0]);
  translator.write(step.result, x * x);
}

void translate_scale(Translator& translator, const Step& step) {
  const Value x = translator.floats(step.sources[0]);
  const Value scaled = x * scalar_like(x, step.real(0));
  translator.write(step.result, step.real(1) == 0 ? scaled : scaled + scalar_like(x, step.real(1)));
}

template <BinaryFunction kFunction>
void translate_binary(Translator& translator, const Step& step) {
  const Value first = translator.floats(step.sources[0]);
  const Value second = cast(translator.repeated(step.sources[1], step.result.sizes), DataType::f32);
  translator.write(step.result, binary(kFunction, first, second));
}

// The two factors are two tensors, or else the halves of each row of one.
void translate_gate(Translator& translator, const Step& step) {
  View gate = step.sources[0];
  View up = step.sources[1];
  if (!up) {
    const int64_t width = step.result.sizes[3];
    const bool swapped = step.parameters[1] != 0;
    up = gate.narrowed(3, swapped ? 0 : width, width);
    gate = gate.narrowed(3, swapped ? width : 0, width);
  }
  const op::Unary activation{gate_activation(step.parameters[0]).value()};
  const Value active = apply(activation, {translator.floats(gate)});
  translator.write(step.result, active * translator.floats(up));
}

template <bool kCentred>
void translate_norm(Translator& translator, const Step& step) {
  translator.write(step.result, layer_norm(translator.floats(step.sources[0]), {}, {},
                                           {.epsilon = step.real(0), .centred = kCentred}));
}

constexpr std::array kRules = {
    Rule{GGML_OP_ADD, 2, is_all_floats, translate_binary<BinaryFunction::add>},
    Rule{GGML_OP_SUB, 2, is_all_floats, translate_binary<BinaryFunction::subtract>},
    Rule{GGML_OP_MUL, 2, is_all_floats, translate_binary<BinaryFunction::multiply>},
    Rule{GGML_OP_DIV, 2, is_all_floats, translate_binary<BinaryFunction::divide>},
    Rule{GGML_OP_SCALE, 1, is_all_floats, translate_scale},
    Rule{GGML_OP_SQR, 1, is_all_floats, translate_square},
    Rule{GGML_OP_SQRT, 1, is_all_floats, translate_function<sqrt>},
    Rule{GGML_OP_CLAMP, 1, has_ordered_bounds, translate_function<clamp>},
    Rule{GGML_OP_LEAKY_RELU, 1, is_all_floats, translate_function<leaky_relu>},
    Rule{GGML_OP_UNARY, 1, has_activation<unary_activation>, translate_unary},
    Rule{GGML_OP_GLU, 2, has_activation<gate_activation>, translate_gate},
    Rule{GGML_OP_NORM, 1, is_all_floats, translate_norm<true>},
    Rule{GGML_OP_RMS_NORM, 1, is_all_floats, translate_norm<false>},
};

}  // namespace

std::span<const Rule> elementwise_rules() {
  return kRules;
}

}  // namespace trivet::ggml
