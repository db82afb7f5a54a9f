// What a routine's inputs were declared to be. The passes relied on it, so every call is checked.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ops/op_kind.h"
#include "trivet/graph.h"

namespace trivet {

// Throws, naming the tensor, unless it has that type, and those of the sizes that are known.
void expect_fit(const Tensor& tensor, DataType dtype, const std::optional<Dims>& shape,
                std::string_view name, const char* role = "input");

class Signature {
 public:
  Signature() = default;
  explicit Signature(const std::vector<GraphInput>& inputs);

  size_t size() const { return inputs_.size(); }

  // Throws, naming the input, unless types and sizes are as declared and each symbol has one size.
  // `given` says which inputs to look at; empty means all. It allocates nothing if all is well.
  void check(std::span<const Datum> inputs, const std::vector<bool>& given = {}) const;

 private:
  struct Input {
    std::string name;
    ValueType type;
  };

  struct Place {
    size_t input;
    size_t axis;
  };

  std::vector<Input> inputs_;
  std::vector<std::vector<Place>> symbols_;  // where each stands
};

}  // namespace trivet
