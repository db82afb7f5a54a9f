// Operators as a file has them: a number, and those attributes that are not at their defaults.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trivet/graph.h"

namespace trivet::file {

// An operator, one of its attributes or a member of that. Its type says which field holds its
// value.
struct Attribute {
  uint16_t number = 0;
  std::vector<int64_t> integers;
  std::vector<float> floats;
  std::string text;
  std::vector<Attribute> members;
  std::shared_ptr<const Graph> graph;
};

Attribute encode(const Op& op);
uint16_t encode(DataType dtype);

// These throw `unsupported` on a number that only a later release could know, and `malformed` on a
// value of the wrong kind.
Op decode_operator(const Attribute& stored);
DataType decode_dtype(uint16_t number);

}  // namespace trivet::file
