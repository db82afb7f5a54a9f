#include "import/onnx/proto.h"

#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "import/onnx/order.h"

namespace trivet::onnx {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

// A field's number with its wire type. A field of another wire type is skipped as unknown.
constexpr uint32_t varint(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::varint);
}
constexpr uint32_t fixed32(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::fixed32);
}
constexpr uint32_t fixed64(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::fixed64);
}
constexpr uint32_t delimited(uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}

// The fields of a message, in the file's order.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() {
    if (!reader_.next()) {
      return false;
    }
    key_ = reader_.tag_and_type();
    const char* start = reader_.data().data();
    if (reader_.wire_type() == pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader_.get_view();
      payload_ = {view.data(), view.size()};
    } else {
      reader_.skip();
      payload_ = {start, reader_.data().data()};
    }
    return true;
  }

  uint32_t key() const { return key_; }
  // Without key and length, so that one number reads as a packed list of one does.
  std::string_view bytes() const { return payload_; }

  int64_t integer() const {
    const char* cursor = payload_.data();
    return static_cast<int64_t>(protozero::decode_varint(&cursor, cursor + payload_.size()));
  }

  void append_to(std::vector<int64_t>& integers) const {
    const char* end = payload_.data() + payload_.size();
    for (const char* cursor = payload_.data(); cursor != end;) {
      integers.push_back(static_cast<int64_t>(protozero::decode_varint(&cursor, end)));
    }
  }

  void append_to(std::vector<float>& reals) const {
    for (size_t at = 0; at + sizeof(float) <= payload_.size(); at += sizeof(float)) {
      std::memcpy(&reals.emplace_back(), payload_.data() + at, sizeof(float));
    }
  }

 private:
  pbf_reader reader_;
  uint32_t key_ = 0;
  std::string_view payload_;
};

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string_view plain_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

std::optional<Fields> find_field(std::string_view message, uint32_t key) {
  std::optional<Fields> last;
  for (Fields field(message); field.next();) {
    if (field.key() == key) {
      last = field;
    }
  }
  return last;
}

std::string_view text_field(std::string_view message, uint32_t number) {
  const std::optional<Fields> field = find_field(message, delimited(number));
  return field ? field->bytes() : "";
}

int64_t integer_field(std::string_view message, uint32_t number, int64_t fallback) {
  const std::optional<Fields> field = find_field(message, varint(number));
  return field ? field->integer() : fallback;
}

void read_property(std::string_view message, Properties& properties) {
  properties[text_field(message, 1)] = text_field(message, 2);
}

void read_opset(std::string_view message, Opsets& opsets) {
  opsets[plain_domain(text_field(message, 1))] = integer_field(message, 2, 0);
}

TensorProto read_tensor(std::string_view message) {
  TensorProto tensor{.message = message};
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case varint(1):
      case delimited(1):
        field.append_to(tensor.dims);
        break;
      case varint(2):
        tensor.data_type = field.integer();
        break;
      case delimited(8):
        tensor.name = field.bytes();
        break;
      case delimited(9):
        tensor.raw_data = field.bytes();
        break;
      case delimited(13):
        read_property(field.bytes(), tensor.external_data);
        break;
      case varint(14):
        tensor.is_external = field.integer() == 1;
        break;
      default:
        break;
    }
  }
  return tensor;
}

Initializer read_sparse_tensor(std::string_view message) {
  Initializer sparse{.values = read_tensor(text_field(message, 1)),
                     .indices = read_tensor(text_field(message, 2))};
  for (Fields field(message); field.next();) {
    if (field.key() == varint(3) || field.key() == delimited(3)) {
      field.append_to(sparse.dims);
    }
  }
  return sparse;
}

std::vector<Dimension> read_shape(std::string_view message) {
  std::vector<Dimension> shape;
  for (Fields field(message); field.next();) {
    if (field.key() == delimited(1)) {
      shape.push_back({integer_field(field.bytes(), 1, -1), text_field(field.bytes(), 2)});
    }
  }
  return shape;
}

ValueInfo read_value_info(std::string_view message) {
  ValueInfo info{.name = text_field(message, 1)};
  for (Fields field(text_field(message, 2)); field.next();) {
    switch (field.key()) {
      case delimited(1):
        info.element_type = integer_field(field.bytes(), 1, 0);
        if (const std::optional<Fields> shape = find_field(field.bytes(), delimited(2))) {
          info.shape = read_shape(shape->bytes());
        }
        break;
      case delimited(4):
        info.container = "a sequence";
        break;
      case delimited(5):
        info.container = "a map";
        break;
      case delimited(7):
        info.container = "an opaque value";
        break;
      case delimited(8):
        info.container = "a sparse tensor";
        break;
      case delimited(9):
        info.container = "an optional";
        break;
      default:
        break;
    }
  }
  return info;
}

GraphProto read_graph(std::string_view message, int depth);

// Writers that follow proto3 leave out a single value that is zero or empty.
void restore_default(int64_t type, Attribute& attribute) {
  enum : uint8_t { real = 1, integer = 2, text = 3 };
  if (type == real) {
    attribute.reals.resize(1);
  } else if (type == integer) {
    attribute.integers.resize(1);
  } else if (type == text) {
    attribute.texts.resize(1);
  }
}

Attribute read_attribute(std::string_view message, int depth) {
  Attribute attribute{.name = text_field(message, 1), .reference = text_field(message, 21)};
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case fixed32(2):
      case fixed32(7):
      case delimited(7):
        field.append_to(attribute.reals);
        break;
      case varint(3):
      case varint(8):
      case delimited(8):
        field.append_to(attribute.integers);
        break;
      case delimited(4):
      case delimited(9):
        attribute.texts.push_back(field.bytes());
        break;
      case delimited(5):
        attribute.tensor = std::make_unique<Initializer>();
        attribute.tensor->values = read_tensor(field.bytes());
        break;
      case delimited(6):
        attribute.graph = std::make_unique<GraphProto>(read_graph(field.bytes(), depth + 1));
        break;
      case delimited(22):
        attribute.tensor = std::make_unique<Initializer>(read_sparse_tensor(field.bytes()));
        break;
      default:
        break;
    }
  }
  restore_default(integer_field(message, 20, 0), attribute);
  return attribute;
}

NodeProto read_node(std::string_view message, int depth) {
  NodeProto node;
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case delimited(1):
        node.inputs.push_back(field.bytes());
        break;
      case delimited(2):
        node.outputs.push_back(field.bytes());
        break;
      case delimited(3):
        node.name = field.bytes();
        break;
      case delimited(4):
        node.op_type = field.bytes();
        break;
      case delimited(5):
        node.attributes.push_back(read_attribute(field.bytes(), depth));
        break;
      case delimited(7):
        node.domain = plain_domain(field.bytes());
        break;
      case delimited(8):
        node.overload = field.bytes();
        break;
      default:
        break;
    }
  }
  return node;
}

GraphProto read_graph(std::string_view message, int depth) {
  expect_within(Limit::nesting, depth, "a subgraph");
  GraphProto graph;
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case delimited(1):
        expect_within(Limit::nodes, graph.nodes.size() + 1, "the model");
        graph.nodes.push_back(read_node(field.bytes(), depth));
        break;
      case delimited(5):
        graph.initializers.push_back({.values = read_tensor(field.bytes())});
        break;
      case delimited(11):
        graph.inputs.push_back(read_value_info(field.bytes()));
        break;
      case delimited(12):
        graph.outputs.push_back(read_value_info(field.bytes()));
        break;
      case delimited(15):
        graph.initializers.push_back(read_sparse_tensor(field.bytes()));
        break;
      default:
        break;
    }
  }
  order_nodes(graph);
  return graph;
}

FunctionProto read_function(std::string_view message) {
  FunctionProto function{.domain = plain_domain(text_field(message, 10)),
                         .name = text_field(message, 1),
                         .overload = text_field(message, 13)};
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case delimited(4):
        function.body.inputs.push_back({.name = field.bytes()});
        break;
      case delimited(5):
        function.body.outputs.push_back({.name = field.bytes()});
        break;
      case delimited(7):
        function.body.nodes.push_back(read_node(field.bytes(), 0));
        break;
      case delimited(9):
        read_opset(field.bytes(), function.opsets);
        break;
      case delimited(11):
        function.defaults.push_back(read_attribute(field.bytes(), 0));
        break;
      default:
        break;
    }
  }
  order_nodes(function.body);
  return function;
}

ModelProto read_model(std::string_view message, std::string_view graph) {
  ModelProto model{.graph = read_graph(graph, 0)};
  for (Fields field(message); field.next();) {
    switch (field.key()) {
      case delimited(8):
        read_opset(field.bytes(), model.opsets);
        break;
      case delimited(14):
        read_property(field.bytes(), model.metadata);
        break;
      case delimited(25):
        model.functions.push_back(read_function(field.bytes()));
        break;
      default:
        break;
    }
  }
  return model;
}

}  // namespace

ModelProto parse_model(std::span<const std::byte> bytes) {
  const std::string_view message = as_text(bytes);
  try {
    if (const std::optional<Fields> graph = find_field(message, delimited(7))) {
      ModelProto model = read_model(message, graph->bytes());
      if (!model.opsets.empty()) {
        return model;
      }
    }
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  // The format has no signature, but every writer starts with the IR version.
  const bool starts_as_onnx = message.starts_with(static_cast<char>(varint(1)));
  fail(ErrorCode::malformed, "{}",
       starts_as_onnx ? "the file starts as an ONNX model does, but is cut short or damaged"
                      : "the file is not an ONNX model");
}

Header parse_header(std::span<const std::byte> bytes) {
  const auto text = [](std::string_view message, uint32_t number) {
    const std::optional<Fields> field = find_field(message, delimited(number));
    return field ? field->bytes() : "";
  };
  try {
    const std::string_view model = as_text(bytes);
    const std::string_view graph = text(model, 7);
    return {text(model, 2), text(model, 4),  text(model, 6),
            text(graph, 2), text(graph, 10), integer_field(model, 5, 0)};
  } catch (const protozero::exception&) {
    return {};
  }
}

TensorProto parse_tensor(std::span<const std::byte> bytes) {
  try {
    TensorProto tensor = read_tensor(as_text(bytes));
    if (tensor.data_type != 0) {
      return tensor;
    }
  } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  fail(ErrorCode::malformed, "the file is not an ONNX tensor, or is cut short");
}

std::string_view typed_data(const TensorProto& tensor, size_t width, std::vector<char>& buffer) {
  std::vector<std::string_view> float_runs;
  std::vector<int64_t> integers;
  try {
    for (Fields field(tensor.message); field.next();) {
      switch (field.key()) {
        case fixed32(4):
        case delimited(4):
        case fixed64(10):
        case delimited(10):
          float_runs.push_back(field.bytes());
          break;
        case varint(5):
        case delimited(5):
        case varint(7):
        case delimited(7):
        case varint(11):
        case delimited(11):
          field.append_to(integers);
          break;
        default:
          break;
      }
    }
  } catch (const protozero::exception&) {
    fail(ErrorCode::malformed, "its elements are damaged");
  }
  if (float_runs.size() == 1) {
    return float_runs[0];
  }
  for (const std::string_view run : float_runs) {
    buffer.insert(buffer.end(), run.begin(), run.end());
  }
  for (const int64_t& integer : integers) {
    const auto* low_bytes = reinterpret_cast<const char*>(&integer);
    buffer.insert(buffer.end(), low_bytes, low_bytes + width);
  }
  return {buffer.data(), buffer.size()};
}

}  // namespace trivet::onnx
