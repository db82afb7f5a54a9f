// Reshapes, transposes and copies that do nothing, that merge, or that need no shape arithmetic.
#include <algorithm>

#include "compiler/passes/order.h"
#include "compiler/passes/query.h"
#include "compiler/passes/simplifier.h"
#include "ops/geometry.h"
#include "trivet/builder.h"

namespace trivet::passes {
namespace {

// Reshapes in a row have merged already, unless their sizes are unknown until a run.
constexpr int kLongestChain = 4;

// The value whose bytes x has. Behind too long a chain, x itself.
Value before_reshapes(Value x) {
  Value origin = x;
  for (int link = 0; link < kLongestChain && is_reshaped(origin); ++link) {
    origin = operand(origin);
  }
  return is_reshaped(origin) ? x : origin;
}

// Sizes for a Reshape of x in which 0 copies x's size. A -1 says nothing beside a size that may be
// 0, so it only ever stands among positive numbers.
std::optional<Shape> constant_sizes(Value x, const Dims& shape) {
  const auto is_positive = [](const Dim& size) { return size.is_known() && size.value() > 0; };
  const auto positive = static_cast<size_t>(std::ranges::count_if(shape, is_positive));
  Shape sizes;
  for (const Dim& size : shape) {
    const size_t axis = sizes.size();
    if (is_positive(size)) {
      sizes.push_back(size.value());
    } else if (x.has_rank() && axis < x.rank() && x.shape()[axis] == size) {
      sizes.push_back(0);
    } else if (positive + 1 == shape.size()) {
      sizes.push_back(-1);
    } else {
      return std::nullopt;
    }
  }
  return sizes;
}

// The axes of size 1 that `longer` has beyond `shorter`, if they differ in nothing else.
std::optional<Shape> extra_unit_axes(const Dims& longer, const Dims& shorter) {
  Shape axes;
  size_t matched = 0;
  for (size_t axis = 0; axis < longer.size(); ++axis) {
    if (matched < shorter.size() && longer[axis] == shorter[matched]) {
      ++matched;
    } else if (longer[axis] == 1) {
      axes.push_back(static_cast<int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

// x under `shape`, by the node that is cheapest to bind. Absent if a size cannot be read anywhere.
Value reshaped_to(Value x, const Dims& shape, Simplifier& simplifier) {
  Graph& graph = x.graph();
  if (x.has_rank() && x.shape() == shape) {
    return x;
  }
  if (const std::optional<Shape> sizes = constant_sizes(x, shape)) {
    const op::Reshape reshape = {.zero_copies_size = std::ranges::count(*sizes, 0) > 0};
    return simplifier.apply(reshape, {x, integers(graph, *sizes)});
  }
  if (x.has_rank()) {
    if (const std::optional<Shape> axes = extra_unit_axes(shape, x.shape())) {
      return simplifier.apply(op::Unsqueeze{}, {x, integers(graph, *axes)});
    }
    if (const std::optional<Shape> axes = extra_unit_axes(x.shape(), shape)) {
      return simplifier.apply(op::Squeeze{}, {x, integers(graph, *axes)});
    }
  }
  const Value sizes = simplifier.sizes().list(shape);
  return sizes ? simplifier.apply(op::Reshape{}, {x, sizes}) : Value();
}

// PyTorch swaps the last two axes by merging the others, transposing, and splitting them again.
Value simplify_batched_swap(Value result, Simplifier& simplifier) {
  const Value swapped = operand(result);
  if (transposed_order(swapped) != Order{0, 2, 1} || !is_reshaped(operand(swapped))) {
    return {};
  }
  const Value x = operand(operand(swapped));
  if (!x.has_rank() || x.rank() < 2) {
    return {};
  }
  Dims shape = x.shape();
  std::swap(shape[x.rank() - 2], shape[x.rank() - 1]);
  if (shape != result.shape() ||
      !std::equal(shape.end() - 2, shape.end(), swapped.shape().begin() + 1)) {
    return {};
  }
  return simplifier.apply(op::Transpose{last_two_swapped(x.rank())}, {x});
}

Value simplify_reshape(Node node, Simplifier& simplifier) {
  const Value x = node.input(0);
  const Value result = node.output();
  if (!result.has_rank()) {
    return {};
  }
  if (same_shape(x, result)) {
    return x;
  }
  if (const Value swapped = simplify_batched_swap(result, simplifier)) {
    return swapped;
  }
  if (const Value origin = before_reshapes(x); origin != x) {
    if (const Value merged = reshaped_to(origin, result.shape(), simplifier)) {
      return merged;
    }
  }
  const bool has_computed_sizes = node.input(1) && node.input(1).constant() == nullptr;
  return has_computed_sizes ? reshaped_to(x, result.shape(), simplifier) : Value();
}

Value simplify_transpose(Value result, Simplifier& simplifier) {
  const Value x = operand(result);
  const std::optional<Order> order = transposed_order(result);
  if (!order) {
    return {};
  }
  if (const std::optional<Order> first = transposed_order(x)) {
    return simplifier.apply(op::Transpose{compose(*first, *order)}, {operand(x)});
  }
  return is_identity(*order) ? x : Value();
}

Value simplify_concat(Node node, Simplifier& simplifier) {
  const int64_t axis = node.op().as<op::Concat>()->axis;
  Values parts = node.inputs();
  std::erase_if(parts, [&](Value part) {
    return part.has_rank() && part.shape()[normalize_axis(axis, part.rank())] == 0;
  });
  if (parts.size() == 1) {
    return parts[0];
  }
  return parts.empty() || parts == node.inputs() ? Value() : simplifier.apply(node.op(), parts);
}

// A Slice's starts, ends, axes and steps, if the first three are known.
std::optional<std::array<Shape, 4>> known_bounds(Node slice) {
  std::array<Shape, 4> lists;
  for (size_t i = 0; i < lists.size(); ++i) {
    const Value list = slice.input(1 + i);
    const std::optional<Shape> known = list ? known_integers(list) : std::nullopt;
    if (!known && (list || i < 3)) {
      return std::nullopt;
    }
    lists[i] = known.value_or(Shape(lists[0].size(), 1));
  }
  for (int64_t& axis : lists[2]) {
    axis = static_cast<int64_t>(normalize_axis(axis, slice.output().rank()));
  }
  return lists;
}

// Exporters take one axis at a time.
Value simplify_slice(Node node, Simplifier& simplifier) {
  const std::optional<Node> inner = node.input(0).producer();
  if (!inner || !inner->op().is<op::Slice>() || !inner->output().has_rank()) {
    return {};
  }
  std::optional<std::array<Shape, 4>> first = known_bounds(*inner);
  const std::optional<std::array<Shape, 4>> second = known_bounds(node);
  if (!first || !second ||
      std::ranges::find_first_of((*first)[2], (*second)[2]) != (*first)[2].end()) {
    return {};
  }
  Values operands = {inner->input(0)};
  for (size_t i = 0; i < first->size(); ++i) {
    std::ranges::copy((*second)[i], std::back_inserter((*first)[i]));
    operands.push_back(integers(node.output().graph(), (*first)[i]));
  }
  return simplifier.apply(op::Slice{}, operands);
}

template <class Predicate>
bool all_integers(Value list, Predicate predicate) {
  const std::optional<Shape> integers = known_integers(list);
  return integers && std::ranges::all_of(*integers, predicate);
}

bool changes_nothing(Node node) {
  const Op& op = node.op();
  if (op.is<op::Pad>()) {
    return all_integers(node.input(1), [](int64_t pad) { return pad == 0; });
  }
  if (op.is<op::Slice>()) {
    return same_shape(node.input(0), node.output()) &&
           (!node.input(4) || all_integers(node.input(4), [](int64_t step) { return step > 0; }));
  }
  if (op.is<op::Expand>() || op.is<op::Tile>() || op.is<op::Reduce>()) {
    return same_shape(node.input(0), node.output());
  }
  return op.is<op::Identity>();
}

}  // namespace

Value simplify_movement(Node node, Simplifier& simplifier) {
  if (changes_nothing(node)) {
    return node.input(0);
  }
  if (node.op().is<op::Require>()) {
    return known_scalar(node.input(0)).value_or(0) != 0 ? node.input(1) : Value();
  }
  if (is_reshaped(node.output())) {
    return simplify_reshape(node, simplifier);
  }
  if (node.op().is<op::Transpose>()) {
    return simplify_transpose(node.output(), simplifier);
  }
  if (node.op().is<op::Slice>()) {
    return simplify_slice(node, simplifier);
  }
  return node.op().is<op::Concat>() ? simplify_concat(node, simplifier) : Value();
}

}  // namespace trivet::passes
