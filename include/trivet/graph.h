// A model as typed values and the nodes that compute them. Nodes are only ever appended, so they
// stand in an order in which they can run. trivet/builder.h has a function for each common node.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trivet/constant.h"
#include "trivet/dim.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet {

class Graph;
class Node;
struct GraphData;

// A handle on a value, valid while its Graph lives, through moves too.
class Value {
 public:
  // An absent optional operand. It answers no question but `operator bool`.
  Value() = default;

  explicit operator bool() const { return data_ != nullptr; }
  bool operator==(const Value&) const = default;

  Graph& graph() const;
  // Dense, from 0 to the graph's `value_count`.
  uint32_t index() const { return index_; }

  const ValueType& type() const;
  DataType dtype() const { return type().dtype; }
  bool has_rank() const { return type().shape.has_value(); }
  // Both throw where the rank is unknown.
  const Dims& shape() const;
  size_t rank() const { return shape().size(); }

  // Null unless the value is a constant.
  const Constant* constant() const;
  // Internal. The elements of a small integer tensor that shapes and constants give, or null.
  const Dims* contents() const;

  // Absent for inputs, states and constants.
  std::optional<Node> producer() const;
  // A node appears once for each of its operands that is this value.
  std::span<const Node> consumers() const;

 private:
  friend class Graph;
  Value(GraphData* data, uint32_t index) : data_(data), index_(index) {}

  GraphData* data_ = nullptr;
  uint32_t index_ = 0;
};

using Values = std::vector<Value>;

// The names of the model's nodes that a node stands for: several, after fusion.
using Sources = std::shared_ptr<const std::vector<std::string>>;

// A handle on a node, valid while its Graph lives.
class Node {
 public:
  bool operator==(const Node&) const = default;

  // The node's place in `Graph::nodes`.
  uint32_t index() const { return index_; }

  const Op& op() const;
  // Absent operands at the end are dropped.
  const Values& inputs() const;
  const Values& outputs() const;
  // Absent if the operand is.
  Value input(size_t i) const { return i < inputs().size() ? inputs()[i] : Value(); }
  Value output(size_t i = 0) const { return outputs().at(i); }

  // Null if nobody named the node.
  const Sources& sources() const;
  // The first source, or else the operator and the index, as in "Conv_3".
  std::string name() const;

 private:
  friend class Graph;
  friend class Value;
  Node(GraphData* data, uint32_t index) : data_(data), index_(index) {}

  GraphData* data_;
  uint32_t index_;
};

struct GraphInput {
  std::string name;
  Value value;
  std::optional<Constant> default_value;  // used when a run leaves the input out
};

struct GraphOutput {
  std::string name;
  Value value;
};

struct GraphState {
  std::string name;
  Constant initial;
  Value value;  // as a run finds it
  Value next;   // as a run leaves it: `value` until it is assigned
};

using Metadata = std::map<std::string, std::string>;

// A call that fails throws, and leaves the graph as it was.
class Graph {
 public:
  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Value input(const std::string& name, DataType dtype, Dims shape);
  Value input(const std::string& name, ValueType type,
              std::optional<Constant> default_value = std::nullopt);

  // Adding one Constant twice gives one value.
  Value constant(const Constant& constant);
  Value constant(Tensor tensor) { return constant(Constant(std::move(tensor))); }

  // A tensor that each Executor keeps between runs, starting as `initial`.
  Value state(const std::string& name, const Constant& initial);
  // The same, with free sizes that Executor::resize_state and set_state may change.
  Value state(const std::string& name, const Constant& initial, Dims shape);
  // Makes `next` what the following run finds in `state`.
  void assign(Value state, Value next);

  // Appends a node, once its operator's rule has accepted the operands' types and shapes.
  Node add(const Op& op, Values inputs);

  void output(const std::string& name, Value value);

  // The nodes added from now on stand for these.
  void set_sources(Sources sources);
  void set_source(const std::string& name);

  const std::vector<GraphInput>& inputs() const;
  const std::vector<GraphOutput>& outputs() const;
  const std::vector<GraphState>& states() const;
  const Values& constants() const;
  const std::vector<Node>& nodes() const;
  size_t value_count() const;

  Metadata& metadata();
  const Metadata& metadata() const;

  // Internal.
  GraphData& data() const { return *data_; }

 private:
  Value new_value(ValueType type);
  void expect_own(Value value, const char* role) const;

  std::unique_ptr<GraphData> data_;
};

// One line for each input, constant, node and output.
std::string to_string(const Graph& graph);

}  // namespace trivet
#pragma GCC visibility pop
