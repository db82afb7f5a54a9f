#include "compiler/passes/rewriter.h"

#include "base/error.h"
#include "compiler/passes/uses.h"
#include "trivet/operators/control.h"

namespace trivet::passes {

Rewriter::Rewriter(const Graph& from, Graph& to)
    : from_(from), to_(to), replacements_(from.value_count()) {
  for (const GraphInput& input : from.inputs()) {
    set(input.value, to.input(input.name, input.value.type(), input.default_value));
  }
  for (const GraphState& state : from.states()) {
    set(state.value, to.state(state.name, state.initial, state.value.shape()));
  }
  to.metadata() = from.metadata();
}

Rewriter::Rewriter(const Graph& from, Graph& to, const Values& inputs)
    : from_(from), to_(to), replacements_(from.value_count()) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    set(from.inputs()[i].value, inputs[i]);
  }
}

Value Rewriter::operator()(Value old) {
  if (!old) {
    return {};
  }
  Value& replacement = replacements_[old.index()];
  if (!replacement && old.constant() != nullptr) {
    replacement = to_.constant(*old.constant());
  }
  return replacement;
}

Values Rewriter::operator()(const Values& old) {
  Values values;
  values.reserve(old.size());
  for (const Value value : old) {
    values.push_back((*this)(value));
  }
  return values;
}

void Rewriter::set(Value old, Value replacement) {
  replacements_[old.index()] = replacement;
}

void Rewriter::set(const Values& old, const Values& replacements) {
  for (size_t i = 0; i < old.size(); ++i) {
    set(old[i], replacements[i]);
  }
}

void Rewriter::copy(Node node) {
  set(node.outputs(), to_.add(node.op(), (*this)(node.inputs())).outputs());
}

void Rewriter::for_each_node(const std::function<void(Node)>& visit) {
  const Uses uses(from_);
  for (const Node node : from_.nodes()) {
    if (uses.is_live(node)) {
      to_.set_sources(node.sources());
      // A pass may learn enough about shapes to find that a node can never run.
      with_context([&] { return "node '" + node.name() + "'"; }, [&] { visit(node); });
    }
  }
  to_.set_sources(nullptr);
}

void Rewriter::finish() {
  for (const GraphOutput& output : from_.outputs()) {
    to_.output(output.name, (*this)(output.value));
  }
  for (size_t i = 0; i < from_.states().size(); ++i) {
    to_.assign(to_.states()[i].value, (*this)(from_.states()[i].next));
  }
}

Graph copy_of(const Graph& graph) {
  Graph copy;
  Rewriter rewriter(graph, copy);
  rewriter.for_each_node([&](Node node) { rewriter.copy(node); });
  rewriter.finish();
  return copy;
}

Op with_subgraphs(const Op& op, const std::function<std::optional<Graph>(const Graph&)>& pass) {
  const auto rewritten = [&](const std::shared_ptr<const Graph>& subgraph) {
    try {
      std::optional<Graph> result = pass(*subgraph);
      return result ? std::make_shared<const Graph>(std::move(*result)) : subgraph;
    } catch (const Error&) {
      return subgraph;
    }
  };
  if (const auto* choice = op.as<op::If>()) {
    return op::If{rewritten(choice->then_branch), rewritten(choice->else_branch)};
  }
  if (const auto* loop = op.as<op::Loop>()) {
    return op::Loop{rewritten(loop->body), loop->carried};
  }
  return op;
}

}  // namespace trivet::passes
