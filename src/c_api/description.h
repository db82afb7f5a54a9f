// Nodes and values in C's terms, for one call to an application's operator or backend.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "trivet/custom.h"
#include "trivet/trivet.h"

namespace trivet::c_api {

// It keeps what its records point to, beside what they were made from.
class Description {
 public:
  enum class Constants : uint8_t { left_out, read };

  explicit Description(Constants constants = Constants::left_out) : constants_(constants) {}

  trivet_node of(const op::Custom& custom, std::span<const ValueType* const> inputs);
  trivet_node of(const op::Custom& custom, KernelInputs inputs, KernelOutputs outputs);
  trivet_node of(Node source);
  trivet_partition of(const Graph& graph);
  trivet_partition of(KernelInputs inputs, KernelOutputs outputs);

 private:
  using List = std::span<const trivet_value>;

  trivet_node node(const op::Custom& custom);
  trivet_value value(const ValueType* type, size_t id);
  static trivet_value value(const Tensor* tensor, size_t id);
  trivet_value value(Value source);
  List values(const Values& sources);
  List values(KernelOutputs outputs, size_t first_id);
  template <class Item>
  List values(std::span<const Item* const> inputs);

  Constants constants_;
  std::deque<std::vector<trivet_value>> lists_;
  std::deque<std::vector<trivet_attribute>> attributes_;
  std::deque<std::vector<const char*>> text_lists_;
  std::deque<std::string> texts_;
  std::deque<Shape> shapes_;
  std::deque<std::shared_ptr<const Tensor>> tensors_;
  std::vector<trivet_node> nodes_;
};

}  // namespace trivet::c_api
