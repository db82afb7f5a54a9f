// A node as a Program keeps it: free of its Graph, and so of the model's file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trivet/op.h"

namespace trivet {

using ValueId = uint32_t;

inline constexpr ValueId kAbsentValue = 0xffffffff;

struct Instruction {
  Op op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::string name;
  std::shared_ptr<const std::vector<std::string>> sources;  // as the node's; may be null
  uint32_t step = 0;  // its place among its stage's instructions, by which lifetimes are told
  std::optional<size_t> place = {};  // in the Program's placement

  // For the front of an error's message.
  std::string describe() const { return "node '" + name + "'"; }
};

}  // namespace trivet
