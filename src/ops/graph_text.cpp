// Graphs and their nodes as text.
#include <string>

#include "base/error.h"
#include "trivet/builder.h"

namespace trivet {
namespace {

// Longer constants show only their type.
constexpr size_t kMostElementsShown = 8;

std::string reference(Value value) {
  return value ? fmt::format("%{}", value.index()) : "none";
}

// " (0.5, 128)": the scale and the zero point.
std::string quantization_text(const Quantization* quantization) {
  if (quantization == nullptr || quantization->zero_points.empty()) {
    return "";
  }
  return quantization->per_tensor()
             ? fmt::format(" ({}, {})", quantization->scales[0], quantization->zero_points[0])
             : fmt::format(" (along axis {})", quantization->axis);
}

std::string declaration(Value value) {
  return fmt::format("{}: {}{}", reference(value), to_string(value.type()),
                     quantization_text(value.type().quantization.get()));
}

std::string listed(const Values& values, std::string (*text_of)(Value)) {
  std::string text;
  for (const Value value : values) {
    text += (text.empty() ? "" : ", ") + text_of(value);
  }
  return text;
}

std::string constant_line(Value value) {
  std::string line = declaration(value) + " = constant";
  if (const std::optional<double> scalar = known_scalar(value); is_float(value.dtype()) && scalar) {
    line += fmt::format(" {:g}", *scalar);
  } else if (value.contents() != nullptr && value.contents()->size() <= kMostElementsShown) {
    line += " " + to_string(*value.contents());
  }
  return line;
}

std::string node_line(Node node) {
  std::string line = fmt::format("{} = {}({})", listed(node.outputs(), declaration),
                                 to_string(node.op()), listed(node.inputs(), reference));
  if (node.sources() != nullptr) {
    for (const char* separator = "  # "; const std::string& source : *node.sources()) {
      line += separator + source;
      separator = ", ";
    }
  }
  return line;
}

void append_graph(const Graph& graph, size_t indent, std::string& text) {
  const auto append = [&](const std::string& line) {
    text.append(indent, ' ').append(printable(line)).push_back('\n');
  };
  const auto append_subgraph = [&](const char* title, const Graph& subgraph) {
    append(fmt::format("  {}:", title));
    append_graph(subgraph, indent + 4, text);
  };
  for (const GraphInput& input : graph.inputs()) {
    append(fmt::format("{} = {}input '{}'", declaration(input.value),
                       input.default_value ? "optional " : "", input.name));
  }
  for (const GraphState& state : graph.states()) {
    append(fmt::format("{} = state '{}'", declaration(state.value), state.name));
  }
  for (const Value constant : graph.constants()) {
    append(constant_line(constant));
  }
  for (const Node node : graph.nodes()) {
    append(node_line(node));
    if (const auto* branches = node.op().as<op::If>()) {
      append_subgraph("then", *branches->then_branch);
      append_subgraph("else", *branches->else_branch);
    } else if (const auto* loop = node.op().as<op::Loop>()) {
      append_subgraph("body", *loop->body);
    }
  }
  for (const GraphState& state : graph.states()) {
    append(fmt::format("next '{}' = {}", state.name, reference(state.next)));
  }
  for (const GraphOutput& output : graph.outputs()) {
    append(fmt::format("output '{}' = {}", output.name, reference(output.value)));
  }
}

}  // namespace

std::string Node::name() const {
  const Sources& names = sources();
  return names != nullptr && !names->empty() ? names->front()
                                             : fmt::format("{}_{}", op().name(), index());
}

std::string to_string(const Graph& graph) {
  std::string text;
  append_graph(graph, 0, text);
  return text;
}

}  // namespace trivet
