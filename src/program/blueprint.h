// What a Program is assembled from: graphs that the passes have finished with, and what is decided
// about their nodes. The compiler makes one, and so does reading a file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/form.h"
#include "backend/tuning.h"
#include "trivet/compile.h"

namespace trivet {

struct NodeRecord {
  std::string backend;
  std::string reason;  // as in NodePlacement
  Form form;
  std::optional<float> seconds = {};  // that it takes there, if it was placed by measurement
  // No file keeps these two.
  bool pinned = false;
  std::optional<size_t> place = {};  // in the Program's placement
};

// By the address of a node's operator, which no other node shares.
using NodeRecords = std::unordered_map<const Op*, NodeRecord>;

struct Blueprint {
  struct Entry {
    std::string name;
    std::shared_ptr<const Graph> graph;
    std::vector<TensorInfo> outputs;  // the passes keep their integers, but not their quantisation
  };

  std::vector<Entry> entries;
  CompileOptions options;
  // Assembling a Program keeps to those that still hold, and leaves one for each node that a
  // backend runs.
  NodeRecords records;
  std::shared_ptr<const Tunings> tunings = {};  // null if there are none
  std::string measurement = {};                 // as Program gives it
  // Each node is a partition, and none overlaps another, so that each can be timed.
  bool isolates_nodes = false;
};

// Throws on a sequence, which no model takes or gives.
TensorInfo describe(const std::string& name, const ValueType& type);

// By their indices: those that a node reads, or that leave the graph.
std::vector<bool> find_used_values(const Graph& graph);

// How many of the graph's outputs and next states it is.
int64_t count_exits(const Graph& graph, Value value);

// Whether nothing reads the state's elements but the node that changes a few, to give its next.
bool is_updated_in_place(const Graph& graph, const GraphState& state);

}  // namespace trivet
