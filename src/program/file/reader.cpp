#include "program/file/reader.h"

#include <algorithm>

#include "base/allocate.h"
#include "base/error.h"
#include "file/schema_generated.h"
#include "program/file/attributes.h"
#include "program/file/copier.h"
#include "trivet/limits.h"

namespace trivet::file {
namespace {

template <class T>
const T& pick(const std::vector<T>& list, int64_t number, const char* what) {
  if (number < 0 || number >= std::ssize(list)) {
    fail(ErrorCode::malformed, "there is no {} number {}", what, number);
  }
  return list[number];
}

class Reader : Copier {
 public:
  Reader(size_t structure_bytes, SharedBytes data)
      : Copier(structure_bytes), data_(std::move(data)) {}

  Blueprint read(const schema::Program& program) && {
    blueprint_.options = {.backends = texts(program.backends()),
                          .strict = program.strict(),
                          .precision = program.relaxed() ? Precision::relaxed : Precision::full,
                          .target = text(program.target()),
                          .full_precision = texts(program.full_precision())};
    for (const schema::Pair* pin : items(program.pins())) {
      blueprint_.options.pins.push_back({text(pin->key()), text(pin->value())});
    }
    blueprint_.tunings = read_tunings(program);
    blueprint_.measurement = text(program.measurement());
    for (const schema::Tensor* tensor : items(program.tensors())) {
      tensors_.push_back(std::make_shared<const Tensor>(read_tensor(*tensor)));
    }
    for (const schema::Constant* constant : items(program.constants())) {
      constants_.push_back(read_constant(*constant));
    }
    for (const schema::EntryPoint* entry_point : items(program.entry_points())) {
      blueprint_.entries.push_back(read_entry_point(*entry_point));
    }
    if (blueprint_.entries.empty()) {
      fail(ErrorCode::malformed, "it has no entry points");
    }
    return std::move(blueprint_);
  }

 private:
  Reordering read_reordering(const schema::Reordering& order) {
    return {.view = integers(order.view()),
            .axes = integers(order.axes()),
            .matrices = order.matrices(),
            .runs = order.runs(),
            .run = order.run(),
            .columns = order.columns(),
            .width = order.width(),
            .lanes = order.lanes(),
            .group = order.group(),
            .offset = order.offset(),
            .matrix_stride = order.matrix_stride(),
            .flipped = order.flipped()};
  }

  ValueType read_type(const schema::Type& stored) {
    ValueType type{.dtype = decode_dtype(stored.dtype()), .sequence = stored.sequence()};
    if (stored.shape() != nullptr) {
      type.shape.emplace();
      for (const schema::Size* size : items(stored.shape())) {
        const std::string name = text(size->name());
        type.shape->push_back(name.empty() ? size->number() : Dim::symbol(name == "?" ? "" : name));
      }
    }
    if (const schema::Quantization* scheme = stored.quantization()) {
      type.quantization = std::make_shared<const Quantization>(
          Quantization{items(scheme->scales()), items(scheme->zero_points()), scheme->axis()});
      if (type.quantization->scales.size() != type.quantization->zero_points.size()) {
        fail(ErrorCode::malformed, "a quantisation has not as many zero points as scales");
      }
    }
    return type;
  }

  // As it was stored, but with the formulas behind those sizes that read the same.
  TensorInfo describe_output(const GraphOutput& output, const schema::Type& stored) {
    ValueType type = read_type(stored);
    const ValueType& inferred = output.value.type();
    if (type.dtype != inferred.dtype || type.sequence != inferred.sequence) {
      fail(ErrorCode::malformed, "output '{}' is said to be {}, but is {}", output.name,
           to_string(type), to_string(inferred));
    }
    if (type.shape && inferred.shape && type.shape->size() == inferred.shape->size()) {
      std::ranges::transform(*type.shape, *inferred.shape, type.shape->begin(),
                             [](const Dim& said, const Dim& found) {
                               return to_string(said) == to_string(found) ? found : said;
                             });
    }
    return describe(output.name, type);
  }

  std::shared_ptr<const Tunings> read_tunings(const schema::Program& program) {
    Tunings tunings;
    for (const schema::Tuning* tuning : items(program.tunings())) {
      Findings& findings = tunings[text(tuning->device())];
      for (const schema::Pair* pair : items(tuning->findings())) {
        findings[text(pair->key())] = text(pair->value());
      }
    }
    return tunings.empty() ? nullptr : std::make_shared<const Tunings>(std::move(tunings));
  }

  Tensor read_tensor(const schema::Tensor& stored) {
    const size_t offset = std::min<uint64_t>(stored.offset(), data_.bytes.size());
    Tensor tensor = Tensor::borrow(decode_dtype(stored.dtype()), integers(stored.shape()),
                                   data_.bytes.data() + offset, data_.owner);
    if (!is_aligned(tensor.data()) || tensor.byte_size() > data_.bytes.size() - offset) {
      fail(ErrorCode::malformed, "a tensor of {} bytes cannot lie at {}", tensor.byte_size(),
           stored.offset());
    }
    return tensor;
  }

  Constant read_constant(const schema::Constant& stored) {
    const Tensor& tensor = *pick(tensors_, stored.tensor(), "tensor");
    const DataType dtype = decode_dtype(stored.dtype());
    const Shape shape = integers(stored.shape());
    if (stored.reordering() != nullptr) {
      return restore(dtype, shape, read_reordering(*stored.reordering()), tensor);
    }
    if (dtype != tensor.dtype() || shape != tensor.shape()) {
      fail(ErrorCode::malformed, "a constant {}{} has a tensor of another kind", name_of(dtype),
           to_string(shape));
    }
    return Constant(tensor);
  }

  std::vector<Attribute> read_attributes(
      const flatbuffers::Vector<flatbuffers::Offset<schema::Attribute>>* list) {
    std::vector<Attribute> attributes;
    for (const schema::Attribute* stored : items(list)) {
      attributes.push_back({.number = stored->number(),
                            .integers = integers(stored->integers()),
                            .floats = items(stored->floats()),
                            .text = text(stored->text()),
                            .members = read_attributes(stored->members()),
                            .graph = stored->graph() ? read_graph(*stored->graph()) : nullptr});
    }
    return attributes;
  }

  void add_node(const schema::Node& stored, Graph& graph, Values& values) {
    Values operands;
    for (const int32_t number : items(stored.operands())) {
      operands.push_back(number == -1 ? Value() : pick(values, number, "value"));
    }
    const Op op =
        decode_operator({.number = stored.op(), .members = read_attributes(stored.attributes())});
    graph.set_sources(
        stored.sources() ? std::make_shared<const std::vector<std::string>>(texts(stored.sources()))
                         : nullptr);
    const Node node = graph.add(op, std::move(operands));
    if (node.outputs().size() != stored.result_count()) {
      fail(ErrorCode::malformed, "node '{}' is said to have {} results, but has {}", node.name(),
           stored.result_count(), node.outputs().size());
    }
    values.insert(values.end(), node.outputs().begin(), node.outputs().end());
    if (const schema::Placement* placed = stored.placement()) {
      blueprint_.records[&node.op()] = {
          .backend = text(placed->backend()),
          .reason = text(placed->reason()),
          .form = {text(placed->form_key()),
                   placed->form() == -1 ? nullptr : pick(tensors_, placed->form(), "tensor")},
          .seconds = placed->seconds() >= 0 ? std::optional(placed->seconds()) : std::nullopt};
    }
  }

  std::shared_ptr<const Graph> read_graph(const schema::Graph& stored) {
    const auto graph = std::make_shared<Graph>();
    const auto constant = [&](int64_t number) { return pick(constants_, number, "constant"); };
    Values values;
    for (const schema::Input* input : items(stored.inputs())) {
      const int32_t fallback = input->fallback();
      values.push_back(
          graph->input(text(input->name()), read_type(*input->type()),
                       fallback == -1 ? std::nullopt : std::optional(constant(fallback))));
    }
    const std::vector<const schema::State*> states = items(stored.states());
    for (const schema::State* state : states) {
      const Constant initial = constant(state->initial());
      const std::optional<Dims> free =
          state->type() ? read_type(*state->type()).shape : std::nullopt;
      values.push_back(
          graph->state(text(state->name()), initial, free.value_or(to_dims(initial.shape()))));
    }
    for (const uint32_t number : items(stored.constants())) {
      values.push_back(graph->constant(constant(number)));
    }
    for (const schema::Node* node : items(stored.nodes())) {
      add_node(*node, *graph, values);
    }
    for (size_t i = 0; i < states.size(); ++i) {
      graph->assign(graph->states()[i].value, pick(values, states[i]->next(), "value"));
    }
    for (const schema::Output* output : items(stored.outputs())) {
      graph->output(text(output->name()), pick(values, output->value(), "value"));
    }
    for (const schema::Pair* pair : items(stored.metadata())) {
      graph->metadata()[text(pair->key())] = text(pair->value());
    }
    return graph;
  }

  Blueprint::Entry read_entry_point(const schema::EntryPoint& stored) {
    Blueprint::Entry entry{.name = text(stored.name()), .graph = read_graph(*stored.graph())};
    const std::vector<const schema::Type*> types = items(stored.output_types());
    for (const GraphOutput& output : entry.graph->outputs()) {
      entry.outputs.push_back(
          describe_output(output, *pick(types, std::ssize(entry.outputs), "output type")));
    }
    return entry;
  }

  SharedBytes data_;
  Blueprint blueprint_;
  std::vector<std::shared_ptr<const Tensor>> tensors_;
  std::vector<Constant> constants_;
};

const schema::Program& verified(std::span<const std::byte> structure) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(structure.data());
  // No table is shared, so their count is bounded by the size, and so is the work of reading them.
  const auto most_tables = static_cast<uint32_t>(structure.size() / 4);
  if (structure.size() < FLATBUFFERS_MAX_BUFFER_SIZE) {
    // A subgraph lies three tables below its graph. There is room to name the limit that is broken.
    const auto deepest = std::min<size_t>(most_tables, 4 * (get_limit(Limit::nesting) + 64));
    flatbuffers::Verifier verifier(bytes, structure.size(), deepest, most_tables);
    if (schema::VerifyProgramBuffer(verifier)) {
      return *schema::GetProgram(bytes);
    }
  }
  fail(ErrorCode::malformed, "the file is damaged: its structure cannot be read");
}

}  // namespace

Blueprint read(const SharedBytes& file, Check check) {
  if (!is_aligned(file.bytes.data())) {
    return read(aligned_copy(file.bytes), check);
  }
  const Parts parts = split(file.bytes, check);
  const schema::Program& program = verified(parts.structure);
  try {
    return Reader(parts.structure.size(), {parts.data, file.owner}).read(program);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unsupported || error.code() == ErrorCode::limit) {
      fail(error.code(), "{} (the file is from {})", error.what(),
           flatbuffers::GetString(program.producer()));
    }
    fail(ErrorCode::malformed, "the file is damaged: {}", error.what());
  }
}

}  // namespace trivet::file
