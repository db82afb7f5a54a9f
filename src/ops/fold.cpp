#include "ops/fold.h"

#include <xxhash.h>

#include <algorithm>
#include <set>

#include "base/elements.h"
#include "base/error.h"
#include "graph/graph_data.h"
#include "ops/op_kind.h"
#include "ops/prediction.h"
#include "trivet/limits.h"
#include "trivet/operators/integer.h"
#include "trivet/operators/shape.h"

namespace trivet {
namespace {

// A result of more elements than this is worth not holding.
constexpr int64_t kSmall = 4096;

// A result may have this many elements, or this many times as many as its largest operand has,
// for each operand.
constexpr int64_t kHarmless = 65536;
constexpr int64_t kMostGrowth = 4;

// Reading a derived constant runs at most this many loops. That bounds the stack, and the time
// where chains share links.
constexpr int64_t kMostSteps = 8;

// For the limit, so many steps of a plain loop count as a byte.
constexpr size_t kStepsInAByte = 4;

// Absent operands are empty.
using Constants = std::vector<std::optional<Constant>>;

std::vector<Tensor> compute_from(const Op& op, const Constants& operands) {
  std::vector<Tensor> tensors(operands.size());
  std::vector<const Tensor*> inputs(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i]) {
      tensors[i] = operands[i]->read();
      inputs[i] = &tensors[i];
    }
  }
  return compute(op, inputs);
}

int64_t size_or_zero(const std::optional<Constant>& constant) {
  return constant ? constant->size() : 0;
}

// The number of loops that reading a constant runs. It is kept as a form, so that it goes with the
// constant from graph to graph; `count` is recorded if the constant has none.
std::shared_ptr<const Tensor> steps_form(const Constant& constant, int64_t count) {
  return constant.form("steps", [count] { return Tensor::from<int64_t>({}, {count}); });
}

int64_t steps_to_read(const Constants& operands) {
  int64_t steps = 0;
  for (const std::optional<Constant>& operand : operands) {
    if (operand && operand->stored() == nullptr) {
      steps += steps_form(*operand, 1)->values<int64_t>().front();
    }
  }
  return steps;
}

// Identifies the operation on operand `origin`.
std::string recipe_of(const Op& op, const Constants& operands, size_t origin) {
  std::string recipe = to_string(op);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i == origin || !operands[i]) {
      recipe += i == origin ? " this" : " none";
      continue;
    }
    const Tensor tensor = operands[i]->read();
    const XXH128_hash_t hash = XXH3_128bits(tensor.data(), tensor.byte_size());
    recipe += fmt::format(" {}{}{:016x}{:016x}", name_of(tensor.dtype()), to_string(tensor.shape()),
                          hash.high64, hash.low64);
  }
  return recipe;
}

Constant derive(const Op& op, const Constants& operands, DataType dtype, const Shape& shape) {
  const size_t origin = std::ranges::max_element(operands, {}, size_or_zero) - operands.begin();
  auto steps = std::make_shared<std::shared_ptr<const Tensor>>();  // a form lives while it is held
  const Constant derived = operands[origin]->derive(
      recipe_of(op, operands, origin), dtype, shape,
      [op, operands, steps](Tensor& result) { result = compute_from(op, operands).front(); });
  *steps = steps_form(derived, steps_to_read(operands) + 1);
  return derived;
}

// The bytes of the elements that a result has beyond those of its operands.
size_t growth_of(int64_t size, DataType dtype, const Constants& operands) {
  std::set<const void*> counted;
  for (const std::optional<Constant>& operand : operands) {
    if (operand && counted.insert(operand->identity()).second) {
      size -= std::min(size, operand->size());
    }
  }
  return size * size_of(dtype);
}

// No constants, where the node is better run or cannot be evaluated.
std::vector<Constant> fold(Graph& graph, const Op& op, const Constants& operands,
                           const std::vector<ValueType>& types) {
  const OpTraits& traits = op.kind().traits;
  const int64_t largest = size_or_zero(std::ranges::max(operands, {}, size_or_zero));
  if (traits.dynamic) {
    if (largest > kHarmless || std::ranges::any_of(types, &ValueType::sequence)) {
      return {};
    }
  } else {
    const Shape shape = to_shape(types.front().shape.value()).value();
    const int64_t size = element_count(shape);
    if (traits.reshapes && operands.front()->stored() != nullptr) {
      return {op.is<op::Identity>() ? *operands.front()
                                    : Constant(operands.front()->stored()->reshaped(shape))};
    }
    if (size > kHarmless && size / kMostGrowth / std::ssize(operands) > largest) {
      return {};
    }
    const size_t most = get_limit(Limit::folded_bytes);
    const size_t growth = growth_of(size, types.front().dtype, operands);
    size_t& folded = graph.data().folded_bytes;
    // No product or convolution takes more steps than its result has elements times its weights.
    const bool is_slow =
        traits.heavy && operands.size() > 1 &&
        std::cmp_greater(size_or_zero(operands[1]), kStepsInAByte * most / (size + 1));
    if (is_slow || (size > kSmall && growth > most - std::min(folded, most))) {
      return {};
    }
    folded += growth;
    // A derived constant is computed again at each reading, and too late to give way to the node.
    const bool repeatable = !traits.heavy && !traits.checks_elements && types.size() == 1;
    if (size > kSmall && repeatable && steps_to_read(operands) < kMostSteps) {
      return {derive(op, operands, types.front().dtype, shape)};
    }
  }
  try {
    const std::vector<Tensor> results = compute_from(op, operands);
    return {results.begin(), results.end()};
  } catch (const Error&) {
    return {};
  }
}

// Empty unless every operand that is present is a constant.
Constants constants_of(const Values& inputs) {
  Constants operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) {
      if (inputs[i].constant() == nullptr) {
        return {};
      }
      operands.resize(i);
      operands.emplace_back(*inputs[i].constant());
    }
  }
  return operands;
}

}  // namespace

Values add_folded(Graph& graph, const Op& op, const Values& inputs, QuantizedConstants quantized) {
  if (op.kind().traits.random || op.kind().traits.slow || op.kind().evaluate == nullptr ||
      (op.is<op::Dequantize>() && quantized == QuantizedConstants::keep)) {
    return graph.add(op, inputs).outputs();
  }
  const Constants operands = constants_of(inputs);
  const auto has_contents = [](Value input) { return input && input.contents() != nullptr; };
  if (operands.empty() && !op.is<op::ShapeOf>() && std::ranges::none_of(inputs, has_contents)) {
    return graph.add(op, inputs).outputs();
  }

  const auto [types, contents] = predict(graph, op, inputs);
  if (const std::optional<Shape> known = contents ? to_shape(*contents) : std::nullopt) {
    const ValueType& type = types.front();
    return {graph.constant(make_tensor(type.dtype, to_shape(*type.shape).value(), *known))};
  }
  Values results;
  if (!operands.empty()) {
    for (const Constant& constant : fold(graph, op, operands, types)) {
      results.push_back(graph.constant(constant));
    }
  }
  return results.empty() ? graph.add(op, inputs).outputs() : results;
}

}  // namespace trivet
