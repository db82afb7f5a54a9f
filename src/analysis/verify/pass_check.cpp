#include "analysis/verify/pass_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/verify/live_values.h"
#include "graph/sources.h"
#include "trivet/operators.h"

namespace trivet {
namespace {

// The passes reorder sums, and compute 16-bit floats in 32 bits, all of which a model may magnify.
constexpr double kTolerance = 1e-2;
constexpr double kToleranceOfHalves = 1e-1;
constexpr double kToleranceOfSummaries = 1e-3;

bool is_stepwise(Node node) {
  using enum UnaryFunction;
  if (const auto* unary = node.op().as<op::Unary>()) {
    return std::ranges::count(std::array{floor, ceil, round, sign}, unary->activation.function) > 0;
  }
  const auto is_discrete = [](Value value) { return !is_float(value.dtype()); };
  return node.op().is<op::BlockMatMul>() || node.op().is<op::Loop>() || node.op().is<op::If>() ||
         (!node.op().is<op::ShapeOf>() && std::ranges::any_of(node.outputs(), is_discrete));
}

// For each value, whether it follows a step, such as a rounding or a choice, that a float sum's
// last bit may tip, or a random draw. It may then differ by any amount with nothing at fault.
std::vector<bool> find_unsteady(const Graph& graph) {
  std::vector<bool> inexact(graph.value_count());
  std::vector<bool> unsteady(graph.value_count());
  for (const Node node : graph.nodes()) {
    const auto reads = [&](const std::vector<bool>& marked) {
      return !node.op().is<op::ShapeOf>() && std::ranges::any_of(node.inputs(), [&](Value value) {
        return value && marked[value.index()];
      });
    };
    for (const Value value : node.outputs()) {
      inexact[value.index()] =
          is_float(value.dtype()) && (node.op().kind().traits.heavy || reads(inexact));
      unsteady[value.index()] =
          node.op().is<op::Random>() || reads(unsteady) || (reads(inexact) && is_stepwise(node));
    }
  }
  return unsteady;
}

bool gives_halves(Node node) {
  return is_float(node.output().dtype()) && size_of(node.output().dtype()) == 2;
}

}  // namespace

PassCheck::PassCheck(const Graph& source, std::span<const Datum> operands, PieceRunner& runner,
                     const std::function<void()>& on_node)
    : tolerance_(std::ranges::any_of(source.nodes(), gives_halves) ? kToleranceOfHalves
                                                                   : kTolerance) {
  LiveValues values(source, operands);
  for (const Node node : source.nodes()) {
    if (values.is_needed(node)) {
      values.set(node.outputs(), runner.run_on_reference({{node}}, std::ref(values)));
      const Summary summary = summarize(values(node.output()).tensor);
      for (const std::string& name : source_names(node)) {
        summaries_.emplace(name, summary);
      }
      if (first_overflow_.empty() && summary.has_infinity && gives_halves(node)) {
        first_overflow_ = node.name();
      }
      values.release_operands(node);
    }
    on_node();
  }
  outputs_ = values.outputs();
}

void PassCheck::note(Node node, std::span<const Datum> results) {
  const Summary summary = summarize(results.front().tensor);
  Likeness& likeness = likenesses_[node.index()];
  for (const std::string& name : source_names(node)) {
    const auto [first, last] = summaries_.equal_range(name);
    for (auto other = first; other != last && likeness != Likeness::same; ++other) {
      if (other->second.count == summary.count) {
        likeness = summary.resembles(other->second, kToleranceOfSummaries) ? Likeness::same
                                                                           : Likeness::other;
      }
    }
  }
}

// A value may differ by design, as when a factor moves to the next layer. So the search goes back
// from the output, and stops at whatever is the same.
std::string PassCheck::find_fault(const Graph& graph, std::span<const Datum> outputs,
                                  double slack) const {
  const std::vector<bool> unsteady = find_unsteady(graph);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const GraphOutput& output = graph.outputs()[i];
    const double error = error_of(outputs[i], outputs_[i]);
    if (error <= std::max(tolerance_, slack) || unsteady[output.value.index()]) {
      continue;
    }
    if (!first_overflow_.empty()) {
      return fmt::format(
          "the model's 16-bit floats overflow at '{}'; the program has 32 bits there, so output "
          "'{}' differs",
          first_overflow_, output.name);
    }
    std::vector<bool> is_suspect(graph.value_count());
    is_suspect[output.value.index()] = true;
    std::string start;
    for (size_t index = graph.nodes().size(); index-- > 0;) {
      const Node node = graph.nodes()[index];
      const auto is_marked = [&](Value value) -> bool { return is_suspect[value.index()]; };
      if (std::ranges::none_of(node.outputs(), is_marked) ||
          likenesses_.at(index) == Likeness::same) {
        continue;
      }
      start = likenesses_.at(index) == Likeness::other ? fmt::format(", from '{}' on", node.name())
                                                       : start;
      for (const Value value : node.inputs()) {
        if (value) {
          is_suspect[value.index()] = true;
        }
      }
    }
    return fmt::format("the compiler's passes change output '{}' by {:.1e}{}", output.name, error,
                       start);
  }
  return {};
}

}  // namespace trivet
