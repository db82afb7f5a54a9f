#include "program/file/writer.h"

#include <algorithm>
#include <map>

#include "file/schema_generated.h"
#include "program/file/attributes.h"
#include "trivet/version.h"

namespace trivet::file {
namespace {

using flatbuffers::Offset;

// For each value's index, its number in the file.
std::vector<int32_t> number_values(const Graph& graph, const Values& constants) {
  std::vector<int32_t> numbers(graph.value_count());
  int32_t count = 0;
  const auto number = [&](Value value) { numbers[value.index()] = count++; };
  std::ranges::for_each(graph.inputs(), number, &GraphInput::value);
  std::ranges::for_each(graph.states(), number, &GraphState::value);
  std::ranges::for_each(constants, number);
  for (const Node node : graph.nodes()) {
    std::ranges::for_each(node.outputs(), number);
  }
  return numbers;
}

// C++ evaluates a call's arguments in any order, and FlatBuffers appends as it is called. So each
// part has a statement of its own, or the bytes would depend on the compiler.
class Writer {
 public:
  Writer(const Blueprint& blueprint, const Weights& weights)
      : blueprint_(blueprint), weights_(weights) {}

  Image write() &&;

 private:
  // An empty one is left out.
  template <class Item>
  Offset<flatbuffers::Vector<Item>> numbers(const std::vector<Item>& items) {
    return items.empty() ? 0 : builder_.CreateVector(items);
  }

  template <class Items, class Write>
  auto list(const Items& items, const Write& write_one) {
    std::vector<std::invoke_result_t<Write, Writer*, const typename Items::value_type&>> written;
    written.reserve(items.size());
    for (const auto& item : items) {
      written.push_back(std::invoke(write_one, this, item));
    }
    return builder_.CreateVector(written);
  }

  Offset<flatbuffers::String> text(const std::string& string) {
    return string.empty() ? 0 : builder_.CreateSharedString(string);
  }

  uint32_t tensor_number(const std::shared_ptr<const Tensor>& tensor) {
    const auto [entry, is_new] = tensor_numbers_.emplace(tensor.get(), tensors_.size());
    if (is_new) {
      tensors_.push_back(tensor);
    }
    return entry->second;
  }

  // The small ones, then the others that runs read, then the originals that only packing does.
  Offset<flatbuffers::Vector<Offset<schema::Tensor>>> lay_out_tensors() {
    image_.tensors = tensors_;
    std::ranges::stable_sort(image_.tensors, {}, [&](const auto& tensor) {
      return tensor->byte_size() <= kSmallTensorBytes ? 0
             : weights_.is_read_at_run(*tensor)       ? 1
                                                      : 2;
    });
    std::vector<Offset<schema::Tensor>> tables(tensors_.size());
    uint64_t offset = 0;
    for (const auto& tensor : image_.tensors) {
      tables[tensor_numbers_[tensor.get()]] =
          schema::CreateTensor(builder_, encode(tensor->dtype()), numbers(tensor->shape()), offset);
      offset += padded(tensor->byte_size());
    }
    return builder_.CreateVector(tables);
  }

  Offset<schema::Reordering> reordering(const Reordering& order) {
    const auto view = numbers(order.view);
    const auto axes = numbers(order.axes);
    return schema::CreateReordering(builder_, view, axes, order.matrices, order.runs, order.run,
                                    order.columns, order.width, order.lanes, order.group,
                                    order.offset, order.matrix_stride, order.flipped);
  }

  uint32_t constant_number(const Constant& constant) {
    const Form original = weights_.original(constant);
    const uint32_t tensor = tensor_number(original.tensor);
    const auto [entry, is_new] = constant_numbers_.emplace(tensor, constants_.size());
    if (is_new) {
      const auto shape = numbers(constant.shape());
      const auto order = original.reordering ? reordering(*original.reordering) : 0;
      constants_.push_back(
          schema::CreateConstant(builder_, encode(constant.dtype()), shape, tensor, order));
    }
    return entry->second;
  }

  Offset<schema::Size> size(const Dim& dim) {
    if (dim.is_known()) {
      return schema::CreateSize(builder_, 0, dim.value());
    }
    return schema::CreateSize(builder_, text(dim.is_anonymous() ? "?" : to_string(dim)));
  }

  Offset<schema::Quantization> quantization(const Quantization& scheme) {
    const auto scales = numbers(scheme.scales);
    const auto zero_points = numbers(scheme.zero_points);
    return schema::CreateQuantization(builder_, scales, zero_points, scheme.axis);
  }

  Offset<schema::Type> type(const ValueType& value) {
    const auto shape = value.shape ? list(*value.shape, &Writer::size) : 0;
    const auto scheme = value.quantization ? quantization(*value.quantization) : 0;
    return schema::CreateType(builder_, encode(value.dtype), shape, value.sequence, scheme);
  }

  Offset<schema::Type> output_type(const TensorInfo& info) {
    const auto shape = info.shape ? list(*info.shape, &Writer::size) : 0;
    const auto scheme = info.quantization ? quantization(*info.quantization) : 0;
    return schema::CreateType(builder_, encode(info.dtype), shape, false, scheme);
  }

  Offset<schema::Attribute> attribute(const Attribute& value) {
    const auto integers = numbers(value.integers);
    const auto floats = numbers(value.floats);
    const auto string = text(value.text);
    const auto members = value.members.empty() ? 0 : list(value.members, &Writer::attribute);
    const auto subgraph = value.graph ? graph(*value.graph) : 0;
    return schema::CreateAttribute(builder_, value.number, integers, floats, string, members,
                                   subgraph);
  }

  Offset<schema::Placement> placement(const NodeRecord& record) {
    const auto backend = text(record.backend);
    const auto reason = text(record.reason);
    const auto key = text(record.form.key);
    const int64_t form = record.form.tensor ? int64_t{tensor_number(record.form.tensor)} : -1;
    return schema::CreatePlacement(builder_, backend, reason, key, static_cast<int32_t>(form),
                                   record.seconds.value_or(-1));
  }

  Offset<schema::Node> node(Node source, const std::vector<int32_t>& value_numbers) {
    std::vector<int32_t> inputs;
    for (const Value input : source.inputs()) {
      inputs.push_back(input ? value_numbers[input.index()] : -1);
    }
    const Attribute op = encode(source.op());
    const auto attributes = op.members.empty() ? 0 : list(op.members, &Writer::attribute);
    const auto operands = numbers(inputs);
    const auto name = [](Writer* self, const std::string& string) {
      return self->builder_.CreateSharedString(string);
    };
    const auto sources = source.sources() ? list(*source.sources(), name) : 0;
    const auto record = blueprint_.records.find(&source.op());
    const auto placed = record != blueprint_.records.end() ? placement(record->second) : 0;
    return schema::CreateNode(builder_, op.number, attributes, operands, source.outputs().size(),
                              sources, placed);
  }

  Offset<schema::Input> input(const GraphInput& source) {
    const auto name = text(source.name);
    const auto declared = type(source.value.type());
    const int64_t fallback =
        source.default_value ? int64_t{constant_number(*source.default_value)} : -1;
    return schema::CreateInput(builder_, name, declared, static_cast<int32_t>(fallback));
  }

  Offset<schema::Pair> pair(const Metadata::value_type& entry) {
    const auto key = text(entry.first);
    const auto value = text(entry.second);
    return schema::CreatePair(builder_, key, value);
  }

  Offset<schema::Graph> graph(const Graph& source) {
    const std::vector<bool> is_used = find_used_values(source);
    Values used = source.constants();
    std::erase_if(used, [&](Value constant) { return !is_used[constant.index()]; });
    const std::vector<int32_t> values = number_values(source, used);
    const auto inputs = list(source.inputs(), &Writer::input);
    const auto states = list(source.states(), [&](Writer*, const GraphState& state) {
      const uint32_t initial = constant_number(state.initial);
      const auto declared = to_shape(state.value.shape()) ? 0 : type(state.value.type());
      return schema::CreateState(builder_, text(state.name), initial, values[state.next.index()],
                                 declared);
    });
    const auto constants =
        list(used, [&](Writer*, Value value) { return constant_number(*value.constant()); });
    const auto nodes = list(source.nodes(), [&](Writer*, Node each) { return node(each, values); });
    const auto outputs = list(source.outputs(), [&](Writer*, const GraphOutput& output) {
      return schema::CreateOutput(builder_, text(output.name), values[output.value.index()]);
    });
    const auto metadata = list(source.metadata(), &Writer::pair);
    return schema::CreateGraph(builder_, inputs, states, constants, nodes, outputs, metadata);
  }

  Offset<schema::EntryPoint> entry_point(const Blueprint::Entry& entry) {
    const auto name = text(entry.name);
    const auto body = graph(*entry.graph);
    const auto output_types = list(entry.outputs, &Writer::output_type);
    return schema::CreateEntryPoint(builder_, name, body, output_types);
  }

  Offset<schema::Tuning> tuning(const Tunings::value_type& entry) {
    const auto device = text(entry.first);
    const auto findings = list(entry.second, &Writer::pair);
    return schema::CreateTuning(builder_, device, findings);
  }

  const Blueprint& blueprint_;
  const Weights& weights_;
  flatbuffers::FlatBufferBuilder builder_;
  Image image_;
  std::vector<std::shared_ptr<const Tensor>> tensors_;  // by their numbers
  std::map<const Tensor*, uint32_t> tensor_numbers_;
  std::vector<Offset<schema::Constant>> constants_;
  std::map<uint32_t, uint32_t> constant_numbers_;  // by their tensors'
};

Image Writer::write() && {
  const CompileOptions& options = blueprint_.options;
  const auto entry_points = list(blueprint_.entries, &Writer::entry_point);
  const auto constants = builder_.CreateVector(constants_);
  const auto tensors = lay_out_tensors();
  const auto producer = text(std::string("Trivet ") + version());
  const auto target = text(options.target);
  const auto backends = list(options.backends, &Writer::text);
  const auto pin = [](Writer* self, const Pin& each) {
    return self->pair({each.nodes, each.backend});
  };
  const auto pins = options.pins.empty() ? 0 : list(options.pins, pin);
  const auto tunings = blueprint_.tunings ? list(*blueprint_.tunings, &Writer::tuning) : 0;
  const auto measurement = text(blueprint_.measurement);
  const auto exact =
      options.full_precision.empty() ? 0 : list(options.full_precision, &Writer::text);
  builder_.Finish(schema::CreateProgram(
      builder_, producer, target, options.precision == Precision::relaxed, backends, options.strict,
      tensors, constants, entry_points, pins, tunings, measurement, exact));
  const auto* bytes = reinterpret_cast<const std::byte*>(builder_.GetBufferPointer());
  image_.structure.assign(bytes, bytes + builder_.GetSize());
  return std::move(image_);
}

}  // namespace

Image write(const Blueprint& blueprint, const Weights& weights) {
  return Writer(blueprint, weights).write();
}

}  // namespace trivet::file
