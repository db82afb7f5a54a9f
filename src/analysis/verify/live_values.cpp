#include "analysis/verify/live_values.h"

namespace trivet {

LiveValues::LiveValues(const Graph& graph, std::span<const Datum> operands)
    : graph_(graph), uses_(graph), data_(graph.value_count()), reads_(graph.value_count()) {
  auto next = operands.begin();
  for (const GraphInput& input : graph.inputs()) {
    data_[input.value.index()] = *next++;
  }
  for (const GraphState& state : graph.states()) {
    data_[state.value.index()] = *next++;
  }
}

const Datum& LiveValues::operator()(Value value) {
  std::optional<Datum>& datum = data_[value.index()];
  if (!datum) {
    datum = Datum{*value.constant()->detached()};
  }
  return *datum;
}

void LiveValues::set(const Values& values, std::vector<Datum> data) {
  for (size_t i = 0; i < values.size(); ++i) {
    data_[values[i].index()] = std::move(data[i]);
  }
}

void LiveValues::release_operands(Node node) {
  for (const Value value : node.inputs()) {
    if (value && ++reads_[value.index()] == uses_.count(value)) {
      data_[value.index()].reset();
    }
  }
}

std::vector<Datum> LiveValues::read(const Values& values) {
  std::vector<Datum> data;
  data.reserve(values.size());
  for (const Value value : values) {
    data.push_back((*this)(value));
  }
  return data;
}

std::vector<Datum> LiveValues::outputs() {
  Values values = passes::results_of(graph_);
  values.resize(graph_.outputs().size());
  return read(values);
}

}  // namespace trivet
