// The parts of ONNX's messages that the importer reads. Every text and payload is a view of the
// file's bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace trivet::onnx {

using Properties = std::map<std::string_view, std::string_view>;
// By domain, the default one being "".
using Opsets = std::map<std::string_view, int64_t>;

struct TensorProto {
  std::string_view name;
  std::vector<int64_t> dims;
  int64_t data_type = 0;
  std::optional<std::string_view> raw_data;
  bool is_external = false;
  Properties external_data;
  std::string_view message;  // all of it: typed fields are decoded only for tensors in use
};

// A dense tensor is its `values`. A sparse one also has indices and dims.
struct Initializer {
  TensorProto values;
  std::optional<TensorProto> indices;
  std::vector<int64_t> dims;
};

struct Dimension {
  int64_t value = -1;
  std::string_view name;
};

struct ValueInfo {
  std::string_view name;
  // Empty for a tensor; otherwise "a sequence", "a map" and so on.
  std::string_view container;
  int64_t element_type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphProto;

// A single value is a list of one.
struct Attribute {
  std::string_view name;
  std::string_view reference;  // the enclosing function's attribute that this one stands for
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::vector<std::string_view> texts;
  std::unique_ptr<Initializer> tensor;
  std::unique_ptr<GraphProto> graph;
};

struct NodeProto {
  std::string_view name;
  std::string_view domain;
  std::string_view op_type;
  std::string_view overload;
  std::vector<std::string_view> inputs;  // "" where an optional one is left out
  std::vector<std::string_view> outputs;
  std::vector<Attribute> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;  // in an order in which they can run
  std::vector<Initializer> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  // The names that its nodes, subgraphs and outputs read, and those of them that it does not
  // define.
  std::unordered_set<std::string_view> used_names;
  std::vector<std::string_view> outer_names;
};

struct FunctionProto {
  std::string_view domain;
  std::string_view name;
  std::string_view overload;
  Opsets opsets;
  std::vector<Attribute> defaults;
  GraphProto body;
};

struct ModelProto {
  Opsets opsets;
  GraphProto graph;
  std::vector<FunctionProto> functions;
  Properties metadata;
};

// What a model says of itself, beside its metadata.
struct Header {
  std::string_view producer;
  std::string_view domain;
  std::string_view description;
  std::string_view graph_name;
  std::string_view graph_description;
  int64_t version = 0;
};

// Empty for bytes that are not a model.
Header parse_header(std::span<const std::byte> bytes);

// Both throw `malformed` for bytes that are not a whole message of that kind.
ModelProto parse_model(std::span<const std::byte> bytes);
TensorProto parse_tensor(std::span<const std::byte> bytes);

// A tensor's typed fields as `raw_data` would hold them, with `width` bytes for each integer.
// The result views the message where it can, and `buffer` otherwise.
std::string_view typed_data(const TensorProto& tensor, size_t width, std::vector<char>& buffer);

}  // namespace trivet::onnx
