// The operators that the application has registered.
#include "import/onnx/table.h"

namespace trivet::onnx {

Items lower_custom(Call& call) {
  op::Custom custom{.name = operator_name(call.node())};
  for (const auto& [name, attribute] : call.attributes()) {
    if (attribute->tensor != nullptr || attribute->graph != nullptr) {
      fail(ErrorCode::unsupported, "a tensor or a graph as attribute {}", name);
    }
    custom.attributes.push_back({.name = std::string(name),
                                 .integers = attribute->integers,
                                 .floats = attribute->reals,
                                 .texts = {attribute->texts.begin(), attribute->texts.end()}});
  }
  Terms inputs;
  for (size_t i = 0; i < call.input_count(); ++i) {
    inputs.push_back(call.optional_input(i));
  }
  return emit_all(call.graph(), custom, inputs);
}

}  // namespace trivet::onnx
