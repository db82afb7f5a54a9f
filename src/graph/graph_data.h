// What a Graph stores, and its handles point into.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "trivet/graph.h"

namespace trivet {

struct ValueData {
  ValueType type;
  std::optional<Constant> constant;
  std::optional<Dims> contents;
  std::optional<Node> producer;
  std::vector<Node> consumers;
};

struct NodeData {
  Op op;
  Values inputs;
  Values outputs;
  Sources sources;
};

struct GraphData {
  Graph* owner = nullptr;
  // Deques, so that a reference to a shape or an operator outlives the adding of more.
  std::deque<ValueData> values;
  std::deque<NodeData> node_data;

  std::vector<Node> nodes;
  std::vector<GraphInput> inputs;
  std::vector<GraphOutput> outputs;
  std::vector<GraphState> states;
  Values constants;
  Metadata metadata;
  Sources current_sources;
  // These three are held against the limits.
  size_t nesting = 0;       // of its deepest subgraph
  size_t inner_nodes = 0;   // of its subgraphs
  size_t folded_bytes = 0;  // that folding has added to its constants

  std::unordered_map<const void*, Value> value_of_constant;
  std::unordered_set<std::string> input_names;  // and the states'
  std::unordered_set<std::string> output_names;
};

// Shape arithmetic is tracked symbolically for tensors of up to this many elements.
inline constexpr int64_t kMaxContents = 64;

}  // namespace trivet
