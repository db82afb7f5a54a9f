#include "ops/op_kind.h"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "base/checked.h"
#include "base/limits.h"
#include "ops/define.h"
#include "trivet/operators/control.h"

namespace trivet {
namespace {

// "MatMul{transpose_b=true}(float32[2, 3], float32[4, 5])"
std::string call_text(const Op& op, std::span<const Operand> operands) {
  constexpr size_t kMostShown = 8;
  std::string text = to_string(op) + "(";
  for (size_t i = 0; i < std::min(operands.size(), kMostShown); ++i) {
    text += i == 0 ? "" : ", ";
    text += operands[i].type != nullptr ? to_string(*operands[i].type) : "none";
  }
  return text + (operands.size() > kMostShown ? ", ...)" : ")");
}

void expect_possible(const ValueType& type) {
  if (!type.shape) {
    return;
  }
  expect_within(Limit::rank, type.shape->size(), "the result");
  auto bytes = static_cast<int64_t>(size_of(type.dtype));
  for (const Dim& dim : *type.shape) {
    if (dim.is_known()) {
      require(dim.value() >= 0, "the result's shape {} has a negative size", *type.shape);
      bytes = checked_multiply(bytes, std::max<int64_t>(dim.value(), 1));
    }
  }
  // It takes no memory, but loops still go over its other axes.
  if (std::ranges::count(*type.shape, Dim(0)) > 0) {
    expect_within(Limit::memory, bytes, "an empty result, were it not empty,");
  }
}

}  // namespace

const char* Op::name() const {
  return kind_->name;
}

std::string to_string(const Op& op) {
  AttributeText text;
  op.kind().describe(op.attributes(), text);
  return op.name() + text.joined();
}

std::vector<ValueType> infer_types(const Op& op, std::span<const Operand> operands) {
  const auto infer = [&] {
    Inference inference(operands);
    op.kind().infer(op.attributes(), inference);
    std::vector<ValueType> types = inference.take_outputs();
    std::ranges::for_each(types, expect_possible);
    return types;
  };
  return with_context([&] { return call_text(op, operands); }, infer);
}

void evaluate(const Op& op, std::span<const Datum* const> inputs, std::span<Datum* const> outputs,
              uint64_t repetition) {
  const OpKind& kind = op.kind();
  require(kind.evaluate != nullptr, "only an Executor can run {}", kind.name);
  const auto is_empty = [](const Datum* output) { return output->tensor.size() == 0; };
  if (!kind.traits.dynamic && !op.is<op::Require>() && std::ranges::all_of(outputs, is_empty)) {
    return;
  }
  try {
    Evaluation evaluation(inputs, outputs, repetition);
    with_context([&] { return kind.name; }, [&] { kind.evaluate(op.attributes(), evaluation); });
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::limit, "{}: out of memory", kind.name);
  } catch (const std::length_error&) {
    fail(ErrorCode::limit, "{}: it needs more memory than can be addressed", kind.name);
  }
}

std::vector<Tensor> compute(const Op& op, std::span<const Tensor* const> inputs) {
  std::vector<ValueType> types(inputs.size());
  std::vector<Operand> operands(inputs.size());
  std::vector<Datum> data(inputs.size());
  std::vector<const Datum*> sources(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr) {
      types[i] = {.dtype = inputs[i]->dtype(), .shape = to_dims(inputs[i]->shape())};
      operands[i] = {.type = &types[i], .data = inputs[i]};
      data[i].tensor = *inputs[i];
      sources[i] = &data[i];
    }
  }

  const std::vector<ValueType> result_types = infer_types(op, operands);
  std::vector<Datum> results(result_types.size());
  std::vector<Datum*> destinations(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const ValueType& type = result_types[i];
    require(!type.sequence, "{} gives a sequence, which only an Executor can hold", op.name());
    if (!op.kind().traits.dynamic) {
      results[i].tensor = Tensor(type.dtype, to_shape(type.shape.value()).value());
    }
    destinations[i] = &results[i];
  }
  evaluate(op, sources, destinations);

  std::vector<Tensor> tensors(results.size());
  std::ranges::transform(results, tensors.begin(), &Datum::tensor);
  return tensors;
}

}  // namespace trivet
