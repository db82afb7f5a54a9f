// Runs some of a Program's nodes by themselves, with the backend and the packed weights that they
// have in it, or on `reference`.
#pragma once

#include "ops/op_kind.h"
#include "program/assemble.h"
#include "runtime/workspace.h"
#include "trivet/verify.h"

namespace trivet {

// Some nodes of one graph, in order.
struct Piece {
  std::vector<Node> nodes;

  // All results of a single node. Of several, those whose elements others read.
  Values results() const;
};

class PieceRunner {
 public:
  // Gives what a value holds. It is asked only for those that are not constants.
  using Reader = std::function<const Datum&(Value)>;

  // Both must outlive it.
  PieceRunner(Blueprint& blueprint, const ProgramData& data, const Threads& threads);

  // These give the piece's results.
  std::vector<Datum> run(const Piece& piece, const Reader& read);
  std::vector<Datum> run_on_reference(const Piece& piece, const Reader& read);

  // Absent if it takes or gives a sequence.
  std::optional<Reproducer> make_reproducer(const Piece& piece, const Reader& read) const;

 private:
  Blueprint& blueprint_;
  const ProgramData& data_;
  Workspace workspace_;
};

}  // namespace trivet
