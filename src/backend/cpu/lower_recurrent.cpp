// The `cpu` backend's rules for recurrent layers.
#include <algorithm>

#include "backend/cpu/packing.h"
#include "backend/cpu/rule.h"
#include "ops/integer_lstm.h"
#include "trivet/operators/linear.h"

namespace trivet::cpu {
namespace {

std::string decline_recurrent(Node node) {
  const op::Recurrent& recurrent = *node.op().as<op::Recurrent>();
  if (node.input(1).constant() == nullptr) {
    return "the weights are not constant";
  }
  if (node.input(6) || recurrent.clip || recurrent.coupled_forget) {
    return "it has no kernel with peepholes, clipping or coupled gates";
  }
  const auto unusual = std::ranges::find_if(
      recurrent.activations,
      [](const Activation& activation) { return !kernels::has_micro_kernel(activation.function); });
  return decline_unless_float32(node,
                                unusual != recurrent.activations.end() ? *unusual : Activation{});
}

int32_t gates_of(op::Cell cell) {
  return cell == op::Cell::lstm ? 4 : cell == op::Cell::gru ? 3 : 1;
}

PackedOperand pack_recurrent(Node node, const Packer& packer) {
  const Constant& weights = *node.input(1).constant();
  const MatrixStack stack{.count = gates_of(node.op().as<op::Recurrent>()->cell),
                          .depth = weights.shape()[1],
                          .columns = weights.shape()[1],
                          .transposed = true};
  return {1, pack_matrices(packer, weights, stack, packer.target.panels())};
}

void lower_recurrent(Emitter& emitter) {
  const op::Recurrent& recurrent = *emitter.op().as<op::Recurrent>();
  const Shape& shape = emitter.result().shape;
  const int64_t steps = shape[0];
  const int64_t batch = shape[1];
  const int64_t hidden = shape[2];
  const int32_t gates = gates_of(recurrent.cell);
  const auto activation = [&](size_t i) {
    const bool is_gate = i == 0 && recurrent.cell != op::Cell::plain;
    const Activation usual{is_gate ? UnaryFunction::sigmoid : UnaryFunction::tanh};
    return i < recurrent.activations.size() ? recurrent.activations[i] : usual;
  };

  const std::optional<float> clip = recurrent.cell_clip;
  const Location lengths = emitter.input_as_int64(3);
  // Every task reads all the weights at every step, so it takes whole tiles of rows.
  const int64_t rows =
      round_up<int64_t>(ceil_divide<int64_t>(batch, emitter.threads()), kernels::kTileRows);
  emitter.emit(
      kernels::Recurrent{
          .steps = steps,
          .batch = {batch, std::min(rows, batch)},
          .hidden = hidden,
          .gates = gates,
          .layout = emitter.target().panels(),
          .gate_activation = activation(0),
          .candidate_activation = activation(1),
          .cell_activation = activation(2),
          .cell_clip = clip ? Activation{UnaryFunction::clamp, -*clip, *clip} : Activation{},
          .reverse = recurrent.reverse,
          .reset_after_product = recurrent.reset_after_product},
      {emitter.input(0), emitter.packed(), emitter.input(2), lengths, emitter.input(4),
       gates == 4 ? emitter.input(5) : Location{}, emitter.output(0), emitter.output(1),
       gates == 4 ? emitter.output(2) : Location{}});
}

void lower_integer_lstm_cell(Emitter& emitter) {
  using Kernel = kernels::IntegerLstmCell;
  constexpr int64_t kCostOfGate = 32;  // in elements moved: the loop is scalar
  Kernel kernel = kernel_of(*emitter.op().as<op::IntegerLstmCell>(), emitter.result().shape,
                            emitter.operand(Kernel::tables).shape);
  kernel.rows = emitter.split(kernel.rows.total, kCostOfGate * kernel.width());
  kernels::Locations operands;
  for (size_t i = 0; i < emitter.operand_count(); ++i) {
    operands[i] = emitter.input(i);
  }
  operands[Kernel::next_hidden] = emitter.output(0);
  operands[Kernel::next_cell] = emitter.output(1);
  emitter.emit(kernel, operands);
}

constexpr std::array kRules = {
    Rule{&op::Recurrent::kind, lower_recurrent, decline_recurrent, pack_recurrent},
    Rule{&op::IntegerLstmCell::kind, lower_integer_lstm_cell},
};

}  // namespace

std::span<const Rule> recurrent_rules() {
  return kRules;
}

}  // namespace trivet::cpu
