#include "import/tflite/scope.h"

#include <algorithm>

#include "base/limits.h"
#include "import/tflite/table.h"

namespace trivet::tflite {
namespace {

// So many operands count as a node.
constexpr size_t kOperandsInANode = 4;

Items apply_lowering(const Lowering& lowering, Call& call) {
  Items results = lowering.lower(call);
  if (const std::optional<size_t> unread = call.unread_input()) {
    fail(ErrorCode::unsupported, "input {}", *unread);
  }
  if (results.size() < call.output_count()) {
    fail(ErrorCode::unsupported, "output {}", results.size());
  }
  for (size_t i = 0; i < call.output_count(); ++i) {
    if (Item& result = results[i]; result.term && !result.imaginary) {
      result.term = call.store(result.term, i);
    }
  }
  return results;
}

}  // namespace

Scope::Scope(Import& import, int64_t subgraph, Region& region, const Scope* caller)
    : import_(import),
      index_(subgraph),
      subgraph_(import.file.subgraph(subgraph)),
      region_(region),
      caller_(caller),
      variables_(caller != nullptr ? caller->variables_
                                   : std::make_shared<Variables>(import, region.graph())) {
  int depth = 0;
  for (const Scope* outer = caller; outer != nullptr; outer = outer->caller_) {
    if (outer->index_ == subgraph) {
      fail(ErrorCode::malformed, "subgraph {} calls itself", subgraph);
    }
    expect_within(Limit::nesting, ++depth, "a subgraph");
  }
  import.subgraphs_lowered.insert(subgraph);
}

Items Scope::lower(const Items& inputs) {
  expect(inputs.size() == length(subgraph_.inputs()), "subgraph {} takes {} inputs, not {}", index_,
         length(subgraph_.inputs()), inputs.size());
  count_operands(inputs.size() + length(subgraph_.outputs()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    Item own = inputs[i];
    own.term = region_.capture(own.term);
    own.imaginary = region_.capture(own.imaginary);
    bind(subgraph_.inputs()->Get(i), std::move(own));
  }
  const std::string source = region_.source();
  for (size_t i = 0; i < length(subgraph_.operators()); ++i) {
    lower_node(*subgraph_.operators()->Get(i), i);
  }
  region_.set_source(source);
  Items outputs;
  for (const int64_t tensor : integers_of(subgraph_.outputs())) {
    outputs.push_back(find(tensor));
  }
  return outputs;
}

Items Scope::run(int64_t subgraph, Region& region, const Items& inputs) const {
  Items outputs = Scope(import_, subgraph, region, this).lower(inputs);
  if (std::ranges::any_of(outputs, &Item::is_blocked)) {
    throw Blocked();
  }
  return outputs;
}

const schema::Tensor& Scope::declared(int64_t tensor) const {
  return entry(subgraph_.tensors(), tensor, "tensor");
}

Item Scope::find(int64_t tensor) {
  if (const auto found = items_.find(tensor); found != items_.end()) {
    return found->second;
  }
  if (const std::string* name = import_.variables.name_of(index_, tensor)) {
    return {variables_->read(*name, region_)};
  }
  const std::optional<Constant> constant = import_.weights.read(declared(tensor));
  if (!constant) {
    fail(ErrorCode::malformed, "tensor {} ('{}') is used, but nothing defines it", tensor,
         name_from(declared(tensor).name()));
  }
  return items_[tensor] = {Term(region_.graph().constant(*constant))};
}

void Scope::bind(int64_t tensor, Item item) {
  declared(tensor);
  const std::string* name = import_.variables.name_of(index_, tensor);
  if (name != nullptr && item.term) {
    variables_->write(*name, item.term);
  } else {
    items_[tensor] = std::move(item);
  }
}

// Subgraphs that call others can make a small file stand for any number of nodes.
void Scope::count_operands(size_t count) {
  import_.operands_lowered += count + 1;
  expect_within(Limit::nodes, import_.operands_lowered / kOperandsInANode, "the model");
}

void Scope::lower_node(const schema::Operator& node, size_t position) {
  count_operands(length(node.inputs()) + length(node.outputs()));
  Call call(*this, node);
  const std::string op = import_.file.operator_name(node);
  // Operators have no names, and go by their first result's.
  std::string name = call.output_count() > 0 ? name_from(call.declared_output().name()) : "";
  if (name.empty()) {
    name = fmt::format("{}_{}", op, position);
  }
  region_.set_source(name);

  Items results(call.output_count(), Item{.is_blocked = true});
  if (const Lowering* lowering = find_lowering(op)) {
    import_.blockers.try_node(op, name, [&] { results = apply_lowering(*lowering, call); });
  } else {
    import_.blockers.add("operator " + op, name);
  }
  for (size_t i = 0; i < call.output_count(); ++i) {
    bind(node.outputs()->Get(i), std::move(results[i]));
  }
}

}  // namespace trivet::tflite
