// RNN, GRU and LSTM: for each direction, one product over all the steps, then op::Recurrent.
#include <algorithm>
#include <cctype>
#include <string>

#include "import/onnx/table.h"

namespace trivet::onnx {
namespace {

// Hands out `activation_alpha` or `activation_beta` to the functions that take one.
class Parameters {
 public:
  explicit Parameters(std::vector<float> values) : values_(std::move(values)) {}

  float next(float fallback) { return taken_ < values_.size() ? values_[taken_++] : fallback; }

 private:
  std::vector<float> values_;
  size_t taken_ = 0;
};

std::vector<Activation> activations_of(const Call& call) {
  using enum UnaryFunction;
  Parameters alphas(call.reals("activation_alpha"));
  Parameters betas(call.reals("activation_beta"));
  std::vector<Activation> activations;
  for (const std::string_view given : call.texts("activations")) {
    std::string name(given);
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    if (name == "sigmoid") {
      activations.push_back({sigmoid});
    } else if (name == "tanh") {
      activations.push_back({tanh});
    } else if (name == "relu") {
      activations.push_back({clamp, 0, static_cast<float>(kInfinity)});
    } else if (name == "softplus") {
      activations.push_back({softplus});
    } else if (name == "leakyrelu") {
      activations.push_back({leaky_relu, alphas.next(0.01F)});
    } else if (name == "elu") {
      activations.push_back({elu, alphas.next(1)});
    } else if (name == "hardsigmoid") {
      activations.push_back({hard_sigmoid, alphas.next(0.2F), betas.next(0.5F)});
    } else {
      fail(ErrorCode::unsupported, "the activation {}", given);
    }
  }
  return activations;
}

// The options of each direction.
std::vector<op::Recurrent> directions_of(const Call& call, op::Cell cell) {
  const auto reversals = call.choice<std::vector<bool>>(
      "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  const std::vector<Activation> activations = activations_of(call);
  const size_t each = cell == op::Cell::lstm ? 3 : cell == op::Cell::gru ? 2 : 1;
  expect(activations.empty() || activations.size() >= each * reversals.size(),
         "it needs {} activations for each direction", each);
  std::vector<op::Recurrent> directions;
  for (const bool reverse : reversals) {
    op::Recurrent options{.cell = cell,
                          .reverse = reverse,
                          .clip = call.optional_real("clip"),
                          .reset_after_product = call.flag("linear_before_reset"),
                          .coupled_forget = call.flag("input_forget")};
    if (!activations.empty()) {
      const Activation* first = &activations[directions.size() * each];
      options.activations.assign(first, first + each);
    }
    directions.push_back(options);
  }
  return directions;
}

Terms one_direction(Call& call, const op::Recurrent& options, int64_t direction, Term steps) {
  const auto own = [&](size_t i, int64_t axis = 0) {
    const Term all = call.optional_input(i);
    if (!all) {
      return all;
    }
    const bool is_only = direction == 0 && all.dim(axis) == 1;
    return (is_only ? all : all.slice(axis, direction, direction + 1)).squeeze({axis});
  };
  const auto bias = [&](int64_t half) {
    return call.has_input(3) ? own(3).reshape({2, -1}).gather(half) : Term();
  };
  const int64_t state_axis = call.flag("layout") ? 1 : 0;
  Terms inputs = {matmul(steps, own(1), {.transpose_b = true}, bias(0)), own(2), bias(1),
                  call.optional_input(4), own(5, state_axis)};
  if (options.cell == op::Cell::lstm) {
    inputs.push_back(own(6, state_axis));
    inputs.push_back(own(7));
  }
  return emit_all(call.graph(), options, inputs);
}

template <op::Cell Kind>
Items recurrent(Call& call) {
  const std::vector<op::Recurrent> directions = directions_of(call, Kind);
  const bool batch_first = call.flag("layout");
  expect(!call.has("hidden_size") || !differ(call.input(2).dim(2), call.integer("hidden_size")),
         "hidden_size does not fit the recurrent weights");
  const Term steps = batch_first ? call.input(0).transpose({1, 0, 2}) : call.input(0);

  std::vector<Terms> results(Kind == op::Cell::lstm ? 3 : 2);
  for (int64_t direction = 0; direction < std::ssize(directions); ++direction) {
    const Terms outputs = one_direction(call, directions[direction], direction, steps);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i].push_back(outputs[i]);
    }
  }
  const Term all = stack(results[0], 1);
  Terms outputs = {batch_first ? all.transpose({2, 0, 1, 3}) : all};
  for (size_t i = 1; i < results.size(); ++i) {
    outputs.push_back(stack(results[i], batch_first ? 1 : 0));
  }
  return outputs;
}

constexpr std::string_view kActivations =
    "not the activations Affine, ScaledTanh, Softsign and ThresholdedRelu";

constexpr Lowering kLowerings[] = {
    {"GRU", 7, recurrent<op::Cell::gru>,
     "activation_alpha activation_beta activations clip direction hidden_size layout "
     "linear_before_reset",
     kActivations},
    {"LSTM", 7, recurrent<op::Cell::lstm>,
     "activation_alpha activation_beta activations clip direction hidden_size layout input_forget",
     kActivations},
    {"RNN", 7, recurrent<op::Cell::plain>,
     "activation_alpha activation_beta activations clip direction hidden_size layout",
     kActivations},
};

}  // namespace

Lowerings recurrent_lowerings() {
  return kLowerings;
}

}  // namespace trivet::onnx
