// A model's boundary: its signatures, with their inputs and outputs.
#include "import/tflite/importer.h"

#include <map>
#include <unordered_set>

#include "import/tflite/metadata.h"
#include "import/tflite/scope.h"

namespace trivet::tflite {
namespace {

using TensorMaps = flatbuffers::Vector<flatbuffers::Offset<schema::TensorMap>>;

// Gives each input, output or entry point a name of its own, though files repeat and omit them.
class Names {
 public:
  explicit Names(const char* role) : role_(role) {}

  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (size_t n = taken_.size(); name.empty() || taken_.contains(name); ++n) {
      name = fmt::format("{}_{}", wanted.empty() ? role_ : wanted, n);
    }
    taken_.insert(name);
    return name;
  }

 private:
  const char* role_;
  std::unordered_set<std::string> taken_;
};

struct Port {
  std::string name;
  int64_t tensor = 0;
};

// The subgraph's inputs or outputs in its own order, then any others that the signature names.
std::vector<Port> ports_of(const Scope& scope, const flatbuffers::Vector<int32_t>* tensors,
                           const TensorMaps* signature, const char* role) {
  std::multimap<int64_t, std::string> given;
  for (size_t i = 0; i < length(signature); ++i) {
    given.emplace(signature->Get(i)->tensor_index(), name_from(signature->Get(i)->name()));
  }
  Names names(role);
  std::vector<Port> ports;
  for (const int64_t tensor : integers_of(tensors)) {
    const auto alias = given.lower_bound(tensor);
    const bool is_named = alias != given.end() && alias->first == tensor;
    ports.push_back({names.claim(is_named ? given.extract(alias).mapped()
                                          : name_from(scope.declared(tensor).name())),
                     tensor});
  }
  for (const auto& [tensor, name] : given) {
    ports.push_back({names.claim(name), tensor});
  }
  return ports;
}

// Users hold what crosses the boundary, so it must have a type of theirs.
DataType boundary_type(const schema::Tensor& tensor) {
  if (stored_bits(tensor) < 8) {
    fail(ErrorCode::unsupported, "type {}", schema::EnumNameTensorType(tensor.type()));
  }
  return data_type(tensor);
}

Item add_input(const Scope& scope, const Port& port, bool ranks_are_marked) {
  const schema::Tensor& tensor = scope.declared(port.tensor);
  Item item{.is_blocked = true};
  scope.import().blockers.try_boundary("input", port.name, [&] {
    ValueType type{.dtype = boundary_type(tensor), .shape = declared_dims(tensor)};
    if (ranks_are_marked && !tensor.has_rank() && length(tensor.shape()) == 0) {
      type.shape.reset();
    }
    if (const std::optional<Quantization> quantization = quantization_of(tensor)) {
      type.quantization = std::make_shared<const Quantization>(*quantization);
    }
    item = {Term(scope.region().graph().input(port.name, type))};
  });
  return item;
}

// The same elements, with the declared quantisation in their type. The compiler sees that nothing
// needs computing.
Term labelled(Term term, const std::optional<Quantization>& declared) {
  const Quantization* own = term.value().type().quantization.get();
  if (!declared || size_of(term.dtype()) > 2 || (own != nullptr && *own == *declared)) {
    return term;
  }
  return quantized(Stored{term, declared}.real(), term.dtype(), *declared);
}

void add_output(Scope& scope, const Port& port) {
  const schema::Tensor& tensor = scope.declared(port.tensor);
  scope.import().blockers.try_boundary("output", port.name, [&] {
    boundary_type(tensor);
    if (const Item item = scope.find(port.tensor); !item.is_blocked) {
      expect(static_cast<bool>(item.term), "output '{}' must be a tensor", port.name);
      scope.region().set_source(port.name);
      scope.region().graph().output(port.name,
                                    labelled(item.term, quantization_of(tensor)).value());
    }
  });
}

// `signature` may be null.
Graph lower_entry_point(Import& import, const schema::SignatureDef* signature) {
  const bool named = signature != nullptr;
  const int64_t index = named ? signature->subgraph_index() : 0;
  const schema::SubGraph& subgraph = import.file.subgraph(index);
  Region region;
  Scope scope(import, index, region);

  const bool ranks_are_marked = marks_ranks(subgraph);
  Items inputs;
  for (const Port& port :
       ports_of(scope, subgraph.inputs(), named ? signature->inputs() : nullptr, "input")) {
    expect(inputs.size() < length(subgraph.inputs()),
           "a signature's input '{}' is not one of its subgraph's", port.name);
    inputs.push_back(add_input(scope, port, ranks_are_marked));
  }
  scope.lower(inputs);
  for (const Port& port :
       ports_of(scope, subgraph.outputs(), named ? signature->outputs() : nullptr, "output")) {
    add_output(scope, port);
  }
  scope.variables().assign_states();
  region.graph().set_sources(nullptr);
  return std::move(region.graph());
}

// Finds the blockers in the subgraphs that blocked nodes would have run.
void survey_remaining_subgraphs(Import& import) {
  for (int64_t i = 0; std::cmp_less(i, length(import.file.model().subgraphs())); ++i) {
    if (!import.subgraphs_lowered.contains(i)) {
      Region discarded;
      Scope(import, i, discarded)
          .lower(Items(length(import.file.subgraph(i).inputs()), Item{.is_blocked = true}));
    }
  }
}

}  // namespace

bool is_model(std::span<const std::byte> bytes) {
  return bytes.size() >= sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength &&
         schema::ModelBufferHasIdentifier(bytes.data());
}

NamedGraphs import_graphs(const SharedBytes& file) {
  Import import(file);
  initialize_variables(import);
  const auto* signatures = import.file.model().signature_defs();
  Names names("signature");
  NamedGraphs graphs;
  for (size_t i = 0; i < length(signatures); ++i) {
    const schema::SignatureDef* signature = signatures->Get(i);
    graphs.push_back(
        {names.claim(name_from(signature->signature_key())), lower_entry_point(import, signature)});
  }
  if (graphs.empty()) {
    graphs.push_back({kMainEntryPoint, lower_entry_point(import, nullptr)});
  }
  if (import.blockers.total() > 0) {
    survey_remaining_subgraphs(import);
    throw UnsupportedModel(import.blockers.all());
  }
  add_metadata(import.file, graphs);
  return graphs;
}

}  // namespace trivet::tflite
