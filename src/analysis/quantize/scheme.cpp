#include "analysis/quantize/scheme.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "compiler/passes/rewriter.h"
#include "ops/op_kind.h"
#include "program/blueprint.h"
#include "trivet/builder.h"

namespace trivet {
namespace {

// Its result has all of its operand's elements.
bool only_reorders(Node node) {
  return node.op().kind().traits.reshapes || node.op().is<op::Transpose>();
}

// Its result has only elements of its first operand, and zeros.
bool only_picks(Node node) {
  const Op& op = node.op();
  const auto* pool = op.as<op::Pool>();
  const auto* resize = op.as<op::Resize>();
  return only_reorders(node) || op.is<op::Slice>() || (op.is<op::Pad>() && !node.input(2)) ||
         (pool != nullptr && pool->reduction == Reduction::maximum) ||
         (resize != nullptr && resize->interpolation == op::Interpolation::nearest &&
          resize->coordinates != op::Coordinates::crop);
}

bool has_integer_form(Node node) {
  using enum BinaryFunction;
  const Op& op = node.op();
  if (node.output().dtype() != DataType::f32 || node.output().type().sequence) {
    return false;
  }
  if (const auto* binary = op.as<op::Binary>()) {
    return std::ranges::count(std::array{add, subtract, multiply, prelu}, binary->function) > 0;
  }
  if (const auto* reduce = op.as<op::Reduce>()) {
    return reduce->reduction != Reduction::product;
  }
  if (const auto* unary = op.as<op::Unary>()) {
    return unary->activation.function <= UnaryFunction::softplus;  // which end the activations
  }
  const auto* resize = op.as<op::Resize>();
  return only_picks(node) || op.is<op::Pool>() || op.is<op::Concat>() ||
         (resize != nullptr && resize->interpolation == op::Interpolation::linear &&
          !resize->antialias);
}

// The operands that an integer node takes as integers. A single number stays a float.
Values data_of(Node node) {
  if (!node.op().is<op::Binary>() && !node.op().is<op::Concat>()) {
    return {node.input(0)};
  }
  Values data = node.inputs();
  std::erase_if(data, [&](Value value) {
    return node.op().is<op::Binary>() && value.constant() != nullptr &&
           value.constant()->size() == 1;
  });
  return data;
}

Value rounded_constant(Graph& graph, const Constant& constant) {
  Range range;
  range.widen(constant.detached()->values<float>());
  return rounded(graph.constant(constant), range);
}

}  // namespace

Value Substitute::apply(const Op& op, Value data) const {
  Graph& graph = data.graph();
  return trivet::apply(op, {data, dequantize(graph.constant(weights.levels), weights.quantization),
                            bias ? graph.constant(*bias) : Value()});
}

// What only leads from a layer to floats stays in floats, and so loses nothing.
Scheme::Scheme(const Graph& graph, const std::vector<bool>& kept)
    : graph_(graph), is_integer_(graph.nodes().size()) {
  std::vector<bool> follows_layer(graph.nodes().size());
  for (const Node node : graph.nodes()) {
    const auto is_from_layer = [&](Value value) {
      return value.producer() && follows_layer[value.producer()->index()];
    };
    follows_layer[node.index()] =
        !kept[node.index()] &&
        (is_layer(node) ||
         (has_integer_form(node) && std::ranges::any_of(data_of(node), is_from_layer)));
  }
  for (const Node node : std::views::reverse(graph.nodes())) {
    const bool may_be =
        follows_layer[node.index()] ||
        (!kept[node.index()] && has_integer_form(node) && only_reorders(node) &&
         node.output().consumers().size() == 1 && count_exits(graph, node.output()) == 0);
    is_integer_[node.index()] = may_be && (is_layer(node) || is_quantized(node.output()));
  }
}

bool Scheme::is_quantized(Value value) const {
  return value.constant() == nullptr && std::ranges::any_of(value.consumers(), [&](Node reader) {
           return is_integer_[reader.index()] && std::ranges::count(data_of(reader), value) > 0;
         });
}

Values Scheme::quantized_values() const {
  Values values;
  std::vector<bool> is_listed(graph_.value_count());
  for (const Node node : graph_.nodes()) {
    for (const Value value : is_integer_[node.index()] ? data_of(node) : Values()) {
      if (value.constant() == nullptr && !is_listed[value.index()]) {
        is_listed[value.index()] = true;
        values.push_back(value);
      }
    }
  }
  return values;
}

// So that moving elements does not round them again.
Ranges Scheme::share(Ranges ranges) const {
  for (const Node node : std::views::reverse(graph_.nodes())) {
    if (is_integer_[node.index()] && node.op().is<op::Concat>()) {
      for (const Value part : node.inputs()) {
        if (part.constant() == nullptr && part.consumers().size() == 1) {
          ranges[part.index()] = ranges.at(node.output().index());
        }
      }
    }
  }
  for (const Node node : graph_.nodes()) {
    if (is_integer_[node.index()] && only_picks(node) && node.input(0).constant() == nullptr) {
      ranges[node.output().index()] = ranges.at(node.input(0).index());
    }
  }
  return ranges;
}

Graph Scheme::rewrite(const Ranges& ranges, const Substitutes& substitutes) const {
  const Ranges shared = share(ranges);
  Graph result;
  passes::Rewriter rewriter(graph_, result);
  Values levels(graph_.value_count());
  const auto in_levels = [&](Value value) {
    Value& known = levels[value.index()];
    if (!known) {
      known = value.constant() != nullptr ? rounded_constant(result, *value.constant())
                                          : rounded(rewriter(value), shared.at(value.index()));
    }
    return known;
  };
  rewriter.for_each_node([&](Node node) {
    if (!is_integer_[node.index()]) {
      return rewriter.copy(node);
    }
    const Values data = data_of(node);
    Values operands;
    for (const Value value : is_layer(node) ? data : node.inputs()) {
      operands.push_back(std::ranges::count(data, value) > 0 ? in_levels(value) : rewriter(value));
    }
    const Value y = node.output();
    rewriter.set(y, is_layer(node) ? substitutes.at(node.index()).apply(node.op(), operands[0])
                                   : trivet::apply(node.op(), operands));
    if (is_quantized(y)) {  // for every reader, or the node would be computed twice
      rewriter.set(y, in_levels(y));
    }
  });
  rewriter.finish();
  return result;
}

Range without_flat_ends(Value value, Range range) {
  using enum UnaryFunction;
  constexpr float kNoEnd = std::numeric_limits<float>::infinity();
  const bool has_one_use = value.consumers().size() == 1 && count_exits(value.graph(), value) == 0;
  const auto* unary = has_one_use ? value.consumers().front().op().as<op::Unary>() : nullptr;
  if (unary == nullptr) {
    return range;
  }
  const auto [function, alpha, beta] = unary->activation;
  // Beyond these, each changes by less than about a thousandth.
  Range steep{-kNoEnd, kNoEnd};
  if (function == clamp) {
    steep = {alpha, beta};
  } else if (function == sigmoid || function == tanh) {
    steep = function == sigmoid ? Range{-7, 7} : Range{-4, 4};
  } else if (function == gelu || function == gelu_tanh) {
    steep.low = -4;
  } else if (function == silu && alpha > 0) {
    steep.low = -9 / alpha;
  } else if ((function == hard_sigmoid || function == hard_swish) && alpha > 0) {
    steep = {-beta / alpha, function == hard_sigmoid ? (1 - beta) / alpha : kNoEnd};
  }
  return {std::max(range.low, std::min(steep.low, 0.0F)),
          std::min(range.high, std::max(steep.high, 0.0F))};
}

Value rounded(Value x, const Range& range) {
  return dequantize(quantize(x, DataType::u8, range.levels()));
}

}  // namespace trivet
