// Walks a Program's graph, and runs each command twice: on the reference's operands, and on its
// own.
#pragma once

#include <map>

#include "analysis/verify/difference.h"
#include "analysis/verify/live_values.h"
#include "analysis/verify/piece_runner.h"

namespace trivet {

// For nodes that run as one, by their places: all the places of their group, in order.
using Groups = std::map<size_t, std::vector<size_t>>;

class CommandCheck {
 public:
  // It calls `on_node` with the reference's results for each node of the outermost graph.
  using Visit = std::function<void(Node, std::span<const Datum>)>;

  struct Context {
    PieceRunner& runner;
    const Blueprint& blueprint;
    std::span<const Node> placed;  // by their places
    const Groups& groups;
    std::optional<double> tolerance;
    Visit on_node;
  };

  struct Outputs {
    std::vector<Datum> reference;
    std::vector<Datum> accumulated;
  };

  // It adds to the commands of `found`, and fills in what else they decide.
  CommandCheck(Context context, Verification& found)
      : context_(std::move(context)), found_(found) {}

  Outputs run(const Graph& graph, std::span<const Datum> operands);

 private:
  struct Scope {
    LiveValues reference;
    LiveValues accumulated;
  };

  Outputs walk(const Graph& graph, Scope scope, const Visit& on_node);
  void enter_branch(Node node, Scope& scope);
  Piece piece_ending_at(Node node) const;
  const NodeRecord* record_of(Node node) const;
  double tolerance_for(const Piece& piece) const;
  CheckedCommand check_alone(const Piece& piece, Scope& scope) const;
  void check(const Piece& piece, Scope& scope);
  double accumulate(const Piece& piece, Scope& scope) const;
  void add(CheckedCommand command, const Piece& piece, Scope& scope);

  Context context_;
  Verification& found_;
};

// The default for results of that type, where products may be rounded or not.
double usual_tolerance(DataType dtype, bool relaxed);

}  // namespace trivet
