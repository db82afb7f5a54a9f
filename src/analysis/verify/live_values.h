// What a graph's values hold during a walk over its nodes, for as long as they have readers.
#pragma once

#include <optional>
#include <vector>

#include "compiler/passes/uses.h"
#include "ops/op_kind.h"

namespace trivet {

class LiveValues {
 public:
  // `operands` are its inputs, and then its states.
  LiveValues(const Graph& graph, std::span<const Datum> operands);

  bool is_needed(Node node) const { return uses_.is_live(node); }

  // A constant is read when it is first asked for.
  const Datum& operator()(Value value);

  void set(const Values& values, std::vector<Datum> data);

  // The node will read no more.
  void release_operands(Node node);

  std::vector<Datum> read(const Values& values);
  std::vector<Datum> outputs();

 private:
  const Graph& graph_;
  passes::Uses uses_;
  std::vector<std::optional<Datum>> data_;
  std::vector<uint32_t> reads_;
};

}  // namespace trivet
