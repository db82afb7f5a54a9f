// Compares a graph after the passes with its source, both on `reference`. Their values differ in
// layout, so those inside are compared by their summaries, and only to say where the two part.
#pragma once

#include <map>

#include "analysis/verify/difference.h"
#include "analysis/verify/piece_runner.h"

namespace trivet {

class PassCheck {
 public:
  // Runs the source, and calls `on_node` after each of its nodes.
  PassCheck(const Graph& source, std::span<const Datum> operands, PieceRunner& runner,
            const std::function<void()>& on_node);

  const std::vector<Datum>& source_outputs() const { return outputs_; }

  // For each node of the other graph, in order.
  void note(Node node, std::span<const Datum> results);

  // One line on what the passes have changed, or nothing. `slack` is the largest error that a
  // command was allowed.
  std::string find_fault(const Graph& graph, std::span<const Datum> outputs, double slack) const;

 private:
  enum class Likeness : uint8_t { unknown, same, other };

  double tolerance_;
  std::string first_overflow_;  // the node of the source that first has an infinite 16-bit float
  std::vector<Datum> outputs_;
  std::multimap<std::string, Summary> summaries_;  // by the names of the model's nodes
  std::map<uint32_t, Likeness> likenesses_;        // by the other graph's nodes
};

}  // namespace trivet
