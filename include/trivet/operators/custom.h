// A node whose operator the application supplies: see trivet/custom.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// A single value is a list of one.
struct Attribute {
  std::string name;
  std::vector<int64_t> integers = {};
  std::vector<float> floats = {};
  std::vector<std::string> texts = {};
};

// (whatever its rule takes) -> whatever its rule gives
struct Custom {
  static const OpKind kind;
  std::string name;
  std::vector<Attribute> attributes = {};

  // Null if the node has none of that name.
  const Attribute* find(std::string_view attribute) const;
};

}  // namespace trivet::op
#pragma GCC visibility pop
