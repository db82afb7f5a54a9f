#include "runtime/shape_evaluator.h"

#include "base/checked.h"

namespace trivet {
namespace {

void set_sizes(BoundValue& value, const ValueType& type) {
  std::optional<Shape> shape = type.shape ? to_shape(*type.shape) : std::nullopt;
  if (!shape) {
    fail(ErrorCode::unsupported, "the shape of {} is not settled by its operands", to_string(type));
  }
  value.dtype = type.dtype;
  value.shape = std::move(*shape);
  value.size = element_count(value.shape);
  checked_multiply(value.size, static_cast<int64_t>(size_of(type.dtype)));
}

}  // namespace

ShapeEvaluator::ShapeEvaluator(const Stage& stage, std::span<const Datum> slots,
                               std::vector<BoundValue>& values)
    : values_(values), types_(stage.values.size()) {
  values.resize(stage.values.size());
  for (size_t id = 0; id < values.size(); ++id) {
    const Stage::Value& value = stage.values[id];
    values[id].last_read = value.last_read;
    if (value.constant_type) {
      types_[id] = &*value.constant_type;
      set_sizes(values[id], *value.constant_type);
      values[id].known = value.constant.get();
    }
  }
  for (const Stage::Input& input : stage.inputs) {
    const Tensor& tensor = slots[input.slot].tensor;
    set_type(input.value, {.dtype = tensor.dtype(), .shape = to_dims(tensor.shape())});
    values[input.value].known = input.decides_shapes ? &tensor : nullptr;
  }
  for (const Instruction& instruction : stage.instructions) {
    with_context([&] { return instruction.describe(); },
                 [&] {
                   infer(instruction);
                   if (stage.settled[instruction.step]) {
                     settle(instruction);
                   }
                 });
  }
}

void ShapeEvaluator::set_type(ValueId value, ValueType type) {
  set_sizes(values_[value], type);
  types_[value] = &inferred_.emplace_back(std::move(type));
}

void ShapeEvaluator::infer(const Instruction& instruction) {
  operands_.clear();
  for (const ValueId input : instruction.inputs) {
    operands_.push_back(input == kAbsentValue ? Operand{}
                                              : Operand{types_[input], values_[input].known});
  }
  std::vector<ValueType> types = infer_types(instruction.op, operands_);
  if (types.size() != instruction.outputs.size()) {
    fail(ErrorCode::bad_argument, "its rule gave {} outputs at first, and now gives {}",
         instruction.outputs.size(), types.size());
  }
  for (size_t i = 0; i < types.size(); ++i) {
    set_type(instruction.outputs[i], std::move(types[i]));
  }
}

void ShapeEvaluator::settle(const Instruction& instruction) {
  std::vector<Datum> data(instruction.inputs.size());
  std::vector<const Datum*> inputs(data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    if (instruction.inputs[i] != kAbsentValue) {
      // Only ShapeOf has an operand that is not known, and any address will do: it reads no
      // element.
      const BoundValue& value = values_[instruction.inputs[i]];
      data[i].tensor =
          value.known != nullptr ? *value.known : Tensor::borrow(value.dtype, value.shape, this);
      inputs[i] = &data[i];
    }
  }
  std::vector<Datum*> outputs;
  for (const ValueId output : instruction.outputs) {
    BoundValue& value = values_[output];
    outputs.push_back(&computed_.emplace_back(Datum{Tensor(value.dtype, value.shape)}));
    value.known = &outputs.back()->tensor;
  }
  evaluate(instruction.op, inputs, outputs);
}

}  // namespace trivet
