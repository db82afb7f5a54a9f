// Predicting a node's outputs, and `Graph::add`, which records the prediction.
#include "ops/prediction.h"

#include "base/limits.h"
#include "graph/graph_data.h"
#include "ops/contents.h"
#include "ops/moved.h"
#include "ops/require.h"
#include "trivet/operators/control.h"

namespace trivet {
namespace {

// The quantisation of the elements that an operator moves, if they agree on one for the whole
// tensor. Constants carry none, and are taken to agree.
std::shared_ptr<const Quantization> moved_quantization(const Op& op, const Values& inputs) {
  std::shared_ptr<const Quantization> shared;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && inputs[i].constant() == nullptr && moves_operand(op, i)) {
      const std::shared_ptr<const Quantization>& own = inputs[i].type().quantization;
      if (own == nullptr || !own->per_tensor() || (shared != nullptr && *shared != *own)) {
        return nullptr;
      }
      shared = own;
    }
  }
  return shared;
}

}  // namespace

std::vector<const Graph*> subgraphs_of(const Op& op) {
  if (const auto* choice = op.as<op::If>()) {
    return {choice->then_branch.get(), choice->else_branch.get()};
  }
  const auto* loop = op.as<op::Loop>();
  return loop != nullptr ? std::vector{loop->body.get()} : std::vector<const Graph*>();
}

Prediction predict(const Graph& graph, const Op& op, const Values& inputs) {
  size_t count = inputs.size();
  while (count > 0 && !inputs[count - 1]) {
    --count;
  }
  std::vector<Operand> operands(count);
  std::vector<Tensor> data;  // of shape operands that have no contents, such as float scales
  for (size_t i = 0; i < count; ++i) {
    const Value input = inputs[i];
    if (!input) {
      continue;
    }
    require(&input.graph() == &graph, "{}: operand {} belongs to another graph", op.name(), i);
    operands[i] = {.type = &input.type(), .contents = input.contents()};
    const Constant* constant = input.constant();
    if (op.kind().decides_shape(i) && input.contents() == nullptr && constant != nullptr &&
        constant->size() <= kMaxContents) {
      data.resize(count);
      data[i] = constant->read();
      operands[i].data = &data[i];
    }
  }
  Prediction prediction{.types = infer_types(op, operands)};
  if (moves_operand(op, 0) || moves_operand(op, 1)) {
    prediction.types.front().quantization = moved_quantization(op, inputs);
  }
  if (prediction.types.size() == 1) {
    prediction.contents = infer_contents(op, operands, prediction.types.front());
  }
  return prediction;
}

Node Graph::add(const Op& op, Values inputs) {
  Prediction prediction = predict(*this, op, inputs);
  while (!inputs.empty() && !inputs.back()) {
    inputs.pop_back();
  }
  size_t nesting = data_->nesting;
  size_t inner_nodes = data_->inner_nodes;
  for (const Graph* body : subgraphs_of(op)) {
    nesting = std::max(nesting, body->data_->nesting + 1);
    inner_nodes += body->nodes().size() + body->data_->inner_nodes;
  }
  expect_within(Limit::nesting, nesting, "a subgraph");
  expect_within(Limit::nodes, nodes().size() + inner_nodes + 1, "the model");
  data_->nesting = nesting;
  data_->inner_nodes = inner_nodes;

  const Node node(data_.get(), static_cast<uint32_t>(data_->nodes.size()));
  for (const Value input : inputs) {
    if (input) {
      data_->values[input.index()].consumers.push_back(node);
    }
  }
  Values outputs;
  for (ValueType& type : prediction.types) {
    outputs.push_back(new_value(std::move(type)));
    data_->values.back().producer = node;
  }
  if (prediction.contents) {
    data_->values.back().contents = std::move(prediction.contents);
  }
  data_->node_data.push_back({.op = op,
                              .inputs = std::move(inputs),
                              .outputs = std::move(outputs),
                              .sources = data_->current_sources});
  data_->nodes.push_back(node);
  return node;
}

}  // namespace trivet
