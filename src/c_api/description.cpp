#include "c_api/description.h"

namespace trivet::c_api {
namespace {

constexpr trivet_value kAbsent = {.id = -1};

template <class Record>
Record with_values(Record record, std::span<const trivet_value> inputs,
                   std::span<const trivet_value> outputs) {
  record.inputs = inputs.data();
  record.input_count = inputs.size();
  record.outputs = outputs.data();
  record.output_count = outputs.size();
  return record;
}

}  // namespace

trivet_value Description::value(const ValueType* type, size_t id) {
  if (type == nullptr) {
    return kAbsent;
  }
  Shape& shape = shapes_.emplace_back();
  for (const Dim& size : type->shape.value_or(Dims{})) {
    shape.push_back(size.is_known() ? size.value() : -1);
  }
  return {static_cast<int64_t>(id), static_cast<trivet_dtype>(type->dtype), type->shape.has_value(),
          shape.size(), shape.data()};
}

trivet_value Description::value(const Tensor* tensor, size_t id) {
  if (tensor == nullptr) {
    return kAbsent;
  }
  return {.id = static_cast<int64_t>(id),
          .dtype = static_cast<trivet_dtype>(tensor->dtype()),
          .has_rank = true,
          .rank = tensor->rank(),
          .shape = tensor->shape().data(),
          .data = const_cast<std::byte*>(tensor->data()),
          .bytes = tensor->byte_size()};
}

trivet_value Description::value(Value source) {
  if (!source) {
    return kAbsent;
  }
  if (source.constant() != nullptr && constants_ == Constants::read) {
    return value(tensors_.emplace_back(source.constant()->detached()).get(), source.index());
  }
  return value(&source.type(), source.index());
}

Description::List Description::values(const Values& sources) {
  std::vector<trivet_value>& list = lists_.emplace_back();
  for (const Value source : sources) {
    list.push_back(value(source));
  }
  return list;
}

Description::List Description::values(KernelOutputs outputs, size_t first_id) {
  std::vector<trivet_value>& list = lists_.emplace_back();
  for (const Tensor& output : outputs) {
    list.push_back(value(&output, first_id + list.size()));
  }
  return list;
}

template <class Item>
Description::List Description::values(std::span<const Item* const> inputs) {
  std::vector<trivet_value>& list = lists_.emplace_back();
  for (const Item* input : inputs) {
    list.push_back(value(input, list.size()));
  }
  return list;
}

trivet_node Description::node(const op::Custom& custom) {
  std::vector<trivet_attribute>& attributes = attributes_.emplace_back();
  for (const auto& [name, integers, floats, texts] : custom.attributes) {
    std::vector<const char*>& pointers = text_lists_.emplace_back();
    for (const std::string& text : texts) {
      pointers.push_back(text.c_str());
    }
    attributes.push_back({name.c_str(), integers.data(), integers.size(), floats.data(),
                          floats.size(), pointers.data(), pointers.size()});
  }
  return {custom.name.c_str(), custom.name.c_str(), attributes.data(), attributes.size()};
}

trivet_node Description::of(const op::Custom& custom, std::span<const ValueType* const> inputs) {
  return with_values(node(custom), values(inputs), {});
}

trivet_node Description::of(const op::Custom& custom, KernelInputs inputs, KernelOutputs outputs) {
  return with_values(node(custom), values(inputs), values(outputs, inputs.size()));
}

trivet_node Description::of(Node source) {
  const auto* custom = source.op().as<op::Custom>();
  trivet_node record = custom != nullptr ? node(*custom) : trivet_node{source.op().name()};
  record.description = texts_.emplace_back(to_string(source.op())).c_str();
  return with_values(record, values(source.inputs()), values(source.outputs()));
}

trivet_partition Description::of(const Graph& graph) {
  for (const Node source : graph.nodes()) {
    nodes_.push_back(of(source));
  }
  Values inputs;
  Values outputs;
  for (const GraphInput& input : graph.inputs()) {
    inputs.push_back(input.value);
  }
  for (const GraphOutput& output : graph.outputs()) {
    outputs.push_back(output.value);
  }
  return with_values(trivet_partition{nodes_.data(), nodes_.size()}, values(inputs),
                     values(outputs));
}

trivet_partition Description::of(KernelInputs inputs, KernelOutputs outputs) {
  return with_values(trivet_partition{}, values(inputs), values(outputs, inputs.size()));
}

}  // namespace trivet::c_api
