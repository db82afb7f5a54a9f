#include "analysis/verify/command_check.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/verify/sensitivity.h"
#include "base/elements.h"
#include "base/error.h"
#include "graph/sources.h"
#include "program/placer.h"
#include "trivet/operators/control.h"
#include "trivet/operators/language.h"
#include "trivet/operators/spatial.h"

namespace trivet {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// In Winograd's convolution, a NaN or an infinity in the data spoils all of its tile.
void forgive_spoiled_tiles(const Tensor& data, Tensor& found, const Tensor& expected) {
  if (const Summary summary = summarize(data); summary.has_nan || summary.has_infinity) {
    std::vector<double> numbers = read_elements<double>(found);
    const std::vector<double> right = read_elements<double>(expected);
    for (size_t i = 0; i < std::min(numbers.size(), right.size()); ++i) {
      numbers[i] = std::isfinite(numbers[i]) && std::isfinite(right[i]) ? numbers[i] : right[i];
    }
    found = make_tensor(found.dtype(), found.shape(), numbers);
  }
}

}  // namespace

double usual_tolerance(DataType dtype, bool relaxed) {
  const double step = dtype == DataType::bf16 ? 0x1p-7 : dtype == DataType::f16 ? 0x1p-10 : 0;
  return std::max(step, relaxed ? 2e-2 : 1e-4);
}

CommandCheck::Outputs CommandCheck::run(const Graph& graph, std::span<const Datum> operands) {
  return walk(graph, {{graph, operands}, {graph, operands}}, context_.on_node);
}

CommandCheck::Outputs CommandCheck::walk(const Graph& graph, Scope scope, const Visit& on_node) {
  for (const Node node : graph.nodes()) {
    if (!scope.reference.is_needed(node)) {
      continue;
    }
    if (node.op().is<op::If>()) {
      enter_branch(node, scope);
    } else {
      scope.reference.set(node.outputs(),
                          context_.runner.run_on_reference({{node}}, std::ref(scope.reference)));
    }
    if (on_node) {
      on_node(node, scope.reference.read(node.outputs()));
    }
    const Piece piece = piece_ending_at(node);
    if (!piece.nodes.empty() && !node.op().is<op::If>()) {
      check(piece, scope);
    }
    for (const Node member : piece.nodes) {
      scope.reference.release_operands(member);
      scope.accumulated.release_operands(member);
    }
    if (piece.nodes.empty()) {  // until its group has run, and for whoever reads only its shape
      scope.accumulated.set(node.outputs(), scope.reference.read(node.outputs()));
    }
  }
  return {scope.reference.outputs(), scope.accumulated.outputs()};
}

// Both follow the reference's choice.
void CommandCheck::enter_branch(Node node, Scope& scope) {
  const op::If& choice = *node.op().as<op::If>();
  const Tensor& condition = scope.reference(node.input(0)).tensor;
  if (condition.size() != 1) {
    context_.runner.run_on_reference({{node}}, std::ref(scope.reference));  // which says so
  }
  const Graph& branch =
      *condition.data() != std::byte{0} ? *choice.then_branch : *choice.else_branch;
  const Values arguments(node.inputs().begin() + 1, node.inputs().end());
  auto [reference, accumulated] = walk(
      branch,
      {{branch, scope.reference.read(arguments)}, {branch, scope.accumulated.read(arguments)}}, {});
  scope.reference.set(node.outputs(), std::move(reference));
  scope.accumulated.set(node.outputs(), std::move(accumulated));
}

const NodeRecord* CommandCheck::record_of(Node node) const {
  const auto found = context_.blueprint.records.find(&node.op());
  return found != context_.blueprint.records.end() ? &found->second : nullptr;
}

// Without nodes if it is in a group that a later one ends.
Piece CommandCheck::piece_ending_at(Node node) const {
  const NodeRecord* record = record_of(node);
  const auto group =
      record != nullptr ? context_.groups.find(*record->place) : context_.groups.end();
  if (group == context_.groups.end()) {
    return {{node}};
  }
  Piece piece;
  for (const size_t place : group->second) {
    piece.nodes.push_back(context_.placed[place]);
  }
  return std::ranges::max(piece.nodes, {}, &Node::index) == node ? piece : Piece();
}

// Integers that one node makes are exact. A float that is rounded within a piece may fall either
// way.
double CommandCheck::tolerance_for(const Piece& piece) const {
  const Placer placer(context_.blueprint.options);
  const bool is_loop = piece.nodes.front().op().is<op::Loop>();
  const auto rounds = [&](Node node) {
    return (placer.is_relaxed(node) && (is_loop || node.op().kind().traits.heavy)) ||
           (piece.nodes.size() > 1 && node.op().is<op::BlockMatMul>());
  };
  const bool relaxed = std::ranges::any_of(piece.nodes, rounds);
  double tolerance = 0;
  for (const Value result : piece.results()) {
    if (is_float(result.dtype())) {
      tolerance = std::max(tolerance,
                           context_.tolerance.value_or(usual_tolerance(result.dtype(), relaxed)));
    }
  }
  return tolerance;
}

CheckedCommand CommandCheck::check_alone(const Piece& piece, Scope& scope) const {
  CheckedCommand command{.node = piece.nodes.front().name(), .tolerance = tolerance_for(piece)};
  for (const Node node : piece.nodes) {
    command.op += (command.op.empty() ? "" : "+") + std::string(node.op().name());
    for (const std::string& name : source_names(node)) {
      if (std::ranges::count(command.sources, name) == 0) {
        command.sources.push_back(name);
      }
    }
    if (const NodeRecord* record = record_of(node)) {
      command.places.push_back(*record->place);
      command.backend = record->backend;
    }
  }
  try {
    if (command.backend != reference_backend().name()) {
      std::vector<Datum> found = context_.runner.run(piece, std::ref(scope.reference));
      const std::vector<Datum> expected = scope.reference.read(piece.results());
      if (piece.nodes.front().op().is<op::Conv>()) {
        forgive_spoiled_tiles(scope.reference(piece.nodes.front().input(0)).tensor,
                              found.back().tensor, expected.back().tensor);
      }
      command.own_error = worst_error(found, expected);
    }
    if (command.faulty() && command.tolerance > 0 && !context_.tolerance) {
      command.tolerance =
          std::max(command.tolerance,
                   sensitivity_of(piece, command.tolerance, scope.reference, context_.runner));
    }
  } catch (const Error& error) {
    command.own_error = kInfinity;
    command.failure = error.what();
  }
  return command;
}

// A group that is at fault is taken apart, if one of its nodes is at fault by itself.
void CommandCheck::check(const Piece& piece, Scope& scope) {
  const Node first = piece.nodes.front();
  if (record_of(first) == nullptr && !first.op().is<op::Loop>()) {
    accumulate(piece, scope);  // the executor's own, with the reference's loop
    return;
  }
  CheckedCommand whole = check_alone(piece, scope);
  std::vector<CheckedCommand> parts;
  for (size_t i = 0; whole.faulty() && piece.nodes.size() > 1 && i < piece.nodes.size(); ++i) {
    parts.push_back(check_alone({{piece.nodes[i]}}, scope));
  }
  if (std::ranges::none_of(parts, &CheckedCommand::faulty)) {
    return add(std::move(whole), piece, scope);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    add(std::move(parts[i]), {{piece.nodes[i]}}, scope);
  }
}

// Where its operands have gone so wrong that it cannot run, the walk goes on from the reference.
double CommandCheck::accumulate(const Piece& piece, Scope& scope) const {
  const Values results = piece.results();
  std::vector<Datum> expected = scope.reference.read(results);
  try {
    scope.accumulated.set(results, context_.runner.run(piece, std::ref(scope.accumulated)));
    return worst_error(scope.accumulated.read(results), expected);
  } catch (const Error&) {
    scope.accumulated.set(results, std::move(expected));
    return kInfinity;
  }
}

void CommandCheck::add(CheckedCommand command, const Piece& piece, Scope& scope) {
  const size_t number = found_.commands.size();
  command.accumulated_error = accumulate(piece, scope);
  for (const Value result : piece.results()) {
    const Summary summary = summarize(scope.accumulated(result).tensor);
    if (summary.has_nan && !found_.first_nan) {
      found_.first_nan = {number, summarize(scope.reference(result).tensor).has_nan};
    }
    if (summary.has_infinity && !found_.first_infinity) {
      found_.first_infinity = {number, summarize(scope.reference(result).tensor).has_infinity};
    }
  }
  if (command.faulty() && !found_.first_faulty) {
    found_.first_faulty = number;
    try {
      found_.reproducer = context_.runner.make_reproducer(piece, std::ref(scope.reference));
    } catch (const Error&) {
      found_.reproducer.reset();  // the fault may be that it does not compile
    }
  }
  found_.commands.push_back(std::move(command));
}

}  // namespace trivet
