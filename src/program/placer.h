// Chooses each node's backend, and keeps the record of why.
#pragma once

#include <vector>

#include "backend/backend.h"
#include "program/blueprint.h"

namespace trivet {

class Placer {
 public:
  // Throws on a name that no backend has.
  explicit Placer(const CompileOptions& options);

  // The record's backend if that still takes the node, or else the first listed one that does,
  // which the record then names. Throws, with their reasons, if none does.
  const Backend& place(Node node, NodeRecord& record);

  // How many records named a backend that no longer takes their node.
  size_t moved_count() const { return moved_count_; }

  std::vector<NodePlacement> take_placement() { return std::move(placement_); }

 private:
  const Backend& choose(Node node, NodeRecord& record) const;

  std::vector<const Backend*> backends_;
  std::vector<NodePlacement> placement_;
  size_t moved_count_ = 0;
};

}  // namespace trivet
