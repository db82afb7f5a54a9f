// A Graph's storage and queries. `Graph::add` needs the operators' rules, so it is in ops/.
#include "trivet/graph.h"

#include <algorithm>

#include "base/elements.h"
#include "base/error.h"
#include "base/limits.h"
#include "graph/graph_data.h"

namespace trivet {
namespace {

ValueData& data_of(GraphData* graph, uint32_t index) {
  if (graph == nullptr) {
    fail(ErrorCode::bad_argument, "a value is needed here, but it is absent");
  }
  return graph->values[index];
}

bool fits(const Shape& sizes, const Dims& shape) {
  return std::ranges::equal(sizes, shape, [](int64_t a, const Dim& b) { return !differ(a, b); });
}

void expect_holds(const ValueType& type, const Constant& constant, const std::string& name) {
  if (type.dtype != constant.dtype() || (type.shape && !fits(constant.shape(), *type.shape))) {
    fail(ErrorCode::bad_argument, "'{}' is {}, but its value is {}{}", name, to_string(type),
         name_of(constant.dtype()), to_string(constant.shape()));
  }
}

void claim_name(std::unordered_set<std::string>& names, const std::string& name) {
  if (!names.insert(name).second) {
    fail(ErrorCode::bad_argument, "the name '{}' is already in use", name);
  }
}

}  // namespace

Graph& Value::graph() const {
  data_of(data_, index_);
  return *data_->owner;
}

const ValueType& Value::type() const {
  return data_of(data_, index_).type;
}

const Dims& Value::shape() const {
  const std::optional<Dims>& dims = type().shape;
  if (!dims) {
    fail(ErrorCode::unsupported, "a tensor's rank is needed, but is not known before a run");
  }
  return *dims;
}

const Constant* Value::constant() const {
  const std::optional<Constant>& constant = data_of(data_, index_).constant;
  return constant ? &*constant : nullptr;
}

const Dims* Value::contents() const {
  const std::optional<Dims>& contents = data_of(data_, index_).contents;
  return contents ? &*contents : nullptr;
}

std::optional<Node> Value::producer() const {
  return data_of(data_, index_).producer;
}

std::span<const Node> Value::consumers() const {
  return data_of(data_, index_).consumers;
}

const Op& Node::op() const {
  return data_->node_data[index_].op;
}

const Values& Node::inputs() const {
  return data_->node_data[index_].inputs;
}

const Values& Node::outputs() const {
  return data_->node_data[index_].outputs;
}

const Sources& Node::sources() const {
  return data_->node_data[index_].sources;
}

Graph::Graph() : data_(std::make_unique<GraphData>()) {
  data_->owner = this;
}

Graph::Graph(Graph&& other) noexcept {
  *this = std::move(other);
}

Graph& Graph::operator=(Graph&& other) noexcept {
  data_ = std::move(other.data_);
  if (data_ != nullptr) {
    data_->owner = this;
  }
  return *this;
}

Graph::~Graph() = default;

Value Graph::new_value(ValueType type) {
  const auto index = static_cast<uint32_t>(data_->values.size());
  if (type.shape && !type.sequence) {  // a sequence's tensors need not share their unknown sizes
    for (size_t axis = 0; Dim & dim : *type.shape) {
      if (dim.is_unknown()) {
        dim = Dim::symbol(fmt::format("?{}.{}", index, axis));
      }
      ++axis;
    }
  }
  data_->values.emplace_back().type = std::move(type);
  return {data_.get(), index};
}

void Graph::expect_own(Value value, const char* role) const {
  if (value.data_ != data_.get()) {
    fail(ErrorCode::bad_argument, "{} {}", role, value ? "belongs to another graph" : "is absent");
  }
}

Value Graph::input(const std::string& name, DataType dtype, Dims shape) {
  return input(name, ValueType{.dtype = dtype, .shape = std::move(shape)});
}

Value Graph::input(const std::string& name, ValueType type, std::optional<Constant> default_value) {
  if (type.shape) {
    expect_within(Limit::rank, type.shape->size(), "input '" + name + "'");
    for (Dim& dim : *type.shape) {
      if (dim.is_known() && dim.value() < 0) {
        fail(ErrorCode::bad_argument, "input '{}' has a negative size: {}", name, to_string(type));
      }
      if (dim.is_anonymous()) {
        dim = Dim::unknown();  // another graph's made-up symbols mean nothing here
      }
    }
  }
  if (default_value) {
    expect_holds(type, *default_value, name);
  }
  claim_name(data_->input_names, name);
  const Value value = new_value(std::move(type));
  data_->inputs.push_back(
      {.name = name, .value = value, .default_value = std::move(default_value)});
  return value;
}

Value Graph::constant(const Constant& constant) {
  if (const auto found = data_->value_of_constant.find(constant.identity());
      found != data_->value_of_constant.end()) {
    return found->second;
  }
  expect_within(Limit::rank, constant.shape().size(), "a constant");
  const DataType dtype = constant.dtype();
  std::optional<Dims> contents;
  if (!is_float(dtype) && dtype != DataType::u64 && constant.size() <= kMaxContents) {
    contents = to_dims(read_elements<int64_t>(constant.read()));
  }
  const Value value = new_value({.dtype = dtype, .shape = to_dims(constant.shape())});
  data_->values.back().constant = constant;
  data_->values.back().contents = std::move(contents);
  data_->constants.push_back(value);
  data_->value_of_constant.emplace(constant.identity(), value);
  return value;
}

Value Graph::state(const std::string& name, const Constant& initial) {
  return state(name, initial, to_dims(initial.shape()));
}

Value Graph::state(const std::string& name, const Constant& initial, Dims shape) {
  expect_within(Limit::rank, shape.size(), "state '" + name + "'");
  ValueType type{.dtype = initial.dtype(), .shape = std::move(shape)};
  expect_holds(type, initial, name);
  claim_name(data_->input_names, name);
  const Value value = new_value(std::move(type));
  data_->states.push_back({.name = name, .initial = initial, .value = value, .next = value});
  return value;
}

void Graph::assign(Value state, Value next) {
  expect_own(state, "the state");
  expect_own(next, "the state's next value");
  const auto found = std::ranges::find(data_->states, state, &GraphState::value);
  if (found == data_->states.end()) {
    fail(ErrorCode::bad_argument, "only a state can be assigned");
  }
  const ValueType& type = next.type();
  const auto agree = [](const Dim& a, const Dim& b) { return !differ(a, b); };
  if (type.dtype != state.dtype() || type.sequence ||
      (type.shape && !std::ranges::equal(state.shape(), *type.shape, agree))) {
    fail(ErrorCode::bad_argument, "state '{}' is {}, but is assigned {}", found->name,
         to_string(state.type()), to_string(type));
  }
  found->next = next;
}

void Graph::output(const std::string& name, Value value) {
  expect_own(value, "the output");
  claim_name(data_->output_names, name);
  data_->outputs.push_back({.name = name, .value = value});
}

void Graph::set_sources(Sources sources) {
  data_->current_sources = std::move(sources);
}

void Graph::set_source(const std::string& name) {
  set_sources(std::make_shared<const std::vector<std::string>>(1, name));
}

const std::vector<GraphInput>& Graph::inputs() const {
  return data_->inputs;
}

const std::vector<GraphOutput>& Graph::outputs() const {
  return data_->outputs;
}

const std::vector<GraphState>& Graph::states() const {
  return data_->states;
}

const Values& Graph::constants() const {
  return data_->constants;
}

const std::vector<Node>& Graph::nodes() const {
  return data_->nodes;
}

size_t Graph::value_count() const {
  return data_->values.size();
}

Metadata& Graph::metadata() {
  return data_->metadata;
}

const Metadata& Graph::metadata() const {
  return data_->metadata;
}

}  // namespace trivet
