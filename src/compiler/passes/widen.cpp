// A half-precision value is held in f32, in its own type, or in both: each form is made from the
// other when a node first needs it.
#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "compiler/passes/uses.h"
#include "ops/fold.h"
#include "trivet/operators.h"

namespace trivet::passes {
namespace {

bool is_half(Value value) {
  return value && (value.dtype() == DataType::f16 || value.dtype() == DataType::bf16);
}

bool touches_halves(Node node) {
  return std::ranges::any_of(node.inputs(), is_half) ||
         std::ranges::any_of(node.outputs(), is_half);
}

// Whether the node reads its operands in their own types.
bool stays_narrow(Node node) {
  const auto is_sequence = [](Value value) { return value && value.type().sequence; };
  const Op& op = node.op();
  // Rows that are looked up in a table are widened; the table is not.
  const bool looks_up = op.is<op::Gather>() && node.input(0).constant() != nullptr;
  // A cache would be widened whole, and could not be updated in place.
  const bool replaces_slices = op.is<op::ScatterNd>() && !op.as<op::ScatterNd>()->combine;
  return looks_up || op.is<op::If>() || op.is<op::Loop>() || op.is<op::BitCast>() ||
         op.is<op::Custom>() || op.is<op::CachedAttention>() || op.is<op::MaskedAttention>() ||
         op.is<op::Strided>() || replaces_slices ||
         std::ranges::any_of(node.inputs(), is_sequence) ||
         std::ranges::any_of(node.outputs(), is_sequence);
}

class Widener {
 public:
  Widener(const Graph& from, Graph& to) : to_(to), narrow_(from, to), wide_(from.value_count()) {
    narrow_.for_each_node([this](Node node) { add(node); });
    for (const Value result : results_of(from)) {
      narrow(result);
    }
    narrow_.finish();
  }

 private:
  Value converted(Value value, DataType to) {
    return value.dtype() == to ? value : add_folded(to_, op::Cast{to}, {value})[0];
  }

  Value narrow(Value old) {
    if (old && !narrow_(old)) {
      narrow_.set(old, converted(wide_[old.index()], old.dtype()));
    }
    return narrow_(old);
  }

  Value wide(Value old) {
    if (!is_half(old)) {
      return narrow_(old);
    }
    Value& value = wide_[old.index()];
    if (!value) {
      value = converted(narrow_(old), DataType::f32);
    }
    return value;
  }

  // A Cast to a half keeps its rounding, unless the operand is too small a type to need any.
  void add_cast(Value x, Value result) {
    if (is_half(result) && size_of(x.dtype()) == 1) {
      wide_[result.index()] = converted(wide(x), DataType::f32);
    } else {
      narrow_.set(result, converted(wide(x), result.dtype()));
    }
  }

  void add(Node node) {
    if (node.op().is<op::Cast>()) {
      add_cast(node.input(0), node.output());
      return;
    }
    const bool widens = !stays_narrow(node);
    Values inputs;
    for (const Value input : node.inputs()) {
      inputs.push_back(widens ? wide(input) : narrow(input));
    }
    const Node added = to_.add(node.op(), inputs);
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (added.output(i).dtype() == node.output(i).dtype()) {
        narrow_.set(node.output(i), added.output(i));
      } else {
        wide_[node.output(i).index()] = added.output(i);
      }
    }
  }

  Graph& to_;
  Rewriter narrow_;
  Values wide_;
};

}  // namespace

Graph widen(Graph graph) {
  if (std::ranges::none_of(graph.nodes(), touches_halves)) {
    return graph;
  }
  Graph result;
  const Widener widener(graph, result);
  return simplify(result);
}

}  // namespace trivet::passes
