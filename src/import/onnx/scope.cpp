#include "import/onnx/scope.h"

#include "base/limits.h"
#include "import/onnx/table.h"
#include "import/onnx/types.h"
#include "ops/custom.h"

namespace trivet::onnx {
namespace {

std::string_view node_name(const NodeProto& node) {
  if (!node.name.empty()) {
    return node.name;
  }
  return node.outputs.empty() || node.outputs[0].empty() ? node.op_type : node.outputs[0];
}

// Null, with the reasons added to the blockers, if the table does not cover the node.
const Lowering* choose_lowering(const Call& call, const std::string& name, BlockerList& blockers) {
  const std::string op = operator_name(call.node());
  if (is_registered_operator(op)) {
    static constexpr Lowering kCustom = {.lower = lower_custom};
    return &kCustom;
  }
  const Lowering* lowering = find_lowering(op, call.opset());
  if (lowering == nullptr) {
    const bool known = find_lowering(op, kEnd) != nullptr;
    blockers.add(known ? fmt::format("operator {} at opset {}", op, call.opset())
                       : fmt::format("operator {}", op),
                 name);
    return nullptr;
  }
  const size_t before = blockers.total();
  for (const auto& [attribute, value] : call.attributes()) {
    // The specification leaves names that start with two underscores to tools.
    if (!attribute.starts_with("__") && !lowering->takes(attribute)) {
      blockers.add(fmt::format("attribute {} in {}", attribute, op), name);
    }
  }
  return blockers.total() == before ? lowering : nullptr;
}

Items apply_lowering(const Lowering& lowering, Call& call) {
  Items results = lowering.lower(call);
  if (const std::optional<size_t> unread = call.unread_input()) {
    fail(ErrorCode::unsupported, "input {}", *unread);
  }
  for (size_t i = results.size(); i < call.output_count(); ++i) {
    if (call.wants(i)) {
      fail(ErrorCode::unsupported, "output {}", i);
    }
  }
  return results;
}

}  // namespace

Scope::Scope(Import& import, const Frame& frame, const GraphProto& graph, Region& region,
             const Scope* outer, int depth)
    : import_(import), frame_(frame), graph_(graph), region_(region), outer_(outer), depth_(depth) {
  expect_within(Limit::nesting, depth, "a subgraph or a function");
}

Items Scope::lower(const Items& inputs) {
  expect(inputs.size() <= graph_.inputs.size(), "its graph takes {} inputs, not {}",
         graph_.inputs.size(), inputs.size());
  define_initializers();
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    Item& item = items_[graph_.inputs[i].name];
    if (i < inputs.size() && inputs[i].is_present()) {
      item = inputs[i];
    }
  }
  const std::string source = region_.source();
  for (const NodeProto& node : graph_.nodes) {
    lower_node(node);
  }
  region_.set_source(source);
  Items outputs;
  for (const ValueInfo& output : graph_.outputs) {
    outputs.push_back(find(output.name));
  }
  return outputs;
}

Item Scope::find(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->items_.find(name); found != scope->items_.end()) {
      return found->second.captured_by(region_);
    }
  }
  fail(ErrorCode::malformed, "'{}' is used, but nothing defines it", name);
}

Item Scope::constant(const Initializer& initializer) const {
  Item item = Term(region_.graph().constant(import_.weights.read(initializer)));
  item.narrow_bits = element_type(initializer.values.data_type).narrow_bits;
  return item;
}

Items Scope::run_subgraph(const GraphProto& subgraph, Region& region, const Items& inputs) const {
  const size_t before = import_.blockers.total();
  Items outputs = Scope(import_, frame_, subgraph, region, this, depth_ + 1).lower(inputs);
  if (import_.blockers.total() != before) {
    throw Blocked();
  }
  return outputs;
}

void Scope::survey(const GraphProto& subgraph) const {
  Region discarded(&region_);
  Scope(import_, frame_, subgraph, discarded, this, depth_ + 1)
      .lower(Items(subgraph.inputs.size(), Item::blocked()));
}

void Scope::define_initializers() {
  for (const Initializer& initializer : graph_.initializers) {
    const std::string_view name = initializer.values.name;
    if (!is_used(name)) {
      continue;
    }
    try {
      items_[name] = constant(initializer);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unsupported) {
        throw;
      }
      import_.blockers.add(fmt::format("{} in an initialiser", error.what()), name);
      items_[name] = Item::blocked();
    }
  }
}

void Scope::lower_node(const NodeProto& node) {
  // Functions that call others can make a small file stand for any number of nodes.
  expect_within(Limit::nodes, ++import_.nodes_lowered, "the model");
  const std::string name = frame_.prefix + std::string(node_name(node));
  region_.set_source(name);
  Call call(*this, node);
  std::optional<Items> results = try_lowering(call, name);
  if (!results) {
    call.survey_subgraphs();
    results = Items(node.outputs.size(), Item::blocked());
  }
  results->resize(node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    items_[node.outputs[i]] = std::move((*results)[i]);
  }
}

std::optional<Items> Scope::try_lowering(Call& call, const std::string& name) {
  const NodeProto& node = call.node();
  const auto function = import_.functions.find({node.domain, node.op_type, node.overload});
  if (function != import_.functions.end() && !is_registered_operator(operator_name(node))) {
    return call_function(*function->second, call, name);
  }
  const Lowering* lowering = choose_lowering(call, name, import_.blockers);
  std::optional<Items> results;
  if (lowering != nullptr) {
    import_.blockers.try_node(operator_name(node), name,
                              [&] { results = apply_lowering(*lowering, call); });
  }
  return results;
}

Items Scope::call_function(const FunctionProto& function, Call& call, const std::string& name) {
  Frame frame{.opsets = function.opsets, .attributes = call.attributes(), .prefix = name + "/"};
  frame.opsets.insert(frame_.opsets.begin(), frame_.opsets.end());
  for (const Attribute& fallback : function.defaults) {
    frame.attributes.emplace(fallback.name, &fallback);
  }
  for (const auto& [key, attribute] : call.attributes()) {
    if (attribute->graph != nullptr && !attribute->graph->outer_names.empty()) {
      import_.blockers.add("a subgraph with outer values as a function's attribute", name);
      return Items(call.output_count(), Item::blocked());
    }
  }
  return Scope(import_, frame, function.body, region_, nullptr, depth_ + 1)
      .lower(call.take_inputs());
}

}  // namespace trivet::onnx
