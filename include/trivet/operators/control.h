// Operators that decide what runs. A subgraph sees nothing but its inputs, and has no state.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet {
class Graph;
}

namespace trivet::op {

// (condition, arguments...) -> the outputs of one branch. Both take all the arguments.
struct If {
  static const OpKind kind;
  std::shared_ptr<const Graph> then_branch;
  std::shared_ptr<const Graph> else_branch;
};

// ([trip count], [condition], carried..., arguments...) -> (carried..., stacked...).
// The body is (int64 iteration [], condition [], carried..., arguments...) -> (condition,
// carried..., slices...), and each iteration's slices are stacked along a new first axis. A carried
// value may change its shape as far as the body's input allows. Without a first condition, the
// body's is ignored.
struct Loop {
  static const OpKind kind;
  std::shared_ptr<const Graph> body;
  int64_t carried = 0;
};

// (condition, x) -> x. A run in which the condition is false fails with the message.
struct Require {
  static const OpKind kind;
  std::string message;
};

}  // namespace trivet::op
#pragma GCC visibility pop
