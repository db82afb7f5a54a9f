// Chooses each node's backend, and keeps the record of why.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "backend/backend.h"
#include "program/blueprint.h"

namespace trivet {

class Placer {
 public:
  // Throws on a name that no backend has.
  explicit Placer(const CompileOptions& options);

  // The backend that the node is pinned to; or the record's, if that still takes it; or else the
  // first listed one that does. The record then names it. Throws, with the reasons, if none does.
  const Backend& place(Node node, NodeRecord& record);

  // The first listed backend in this process that could take the node from its device, if any. It
  // is never `reference`, which would cost more than any transfer.
  const Backend* find_host(Node node, const NodeRecord& record) const;

  // Whether its products may be rounded.
  bool is_relaxed(Node node) const;

  // Adds the node, where it finally runs, to the placement.
  void note(Node node, NodeRecord& record, size_t partition);

  // The listed ones, and then those that only pins name.
  std::vector<const Backend*> named_backends() const;

  // How many records named a backend that no longer takes their node.
  size_t moved_count() const { return moved_count_; }

  // Throws if a pin, or a name for full precision, has matched no node.
  std::vector<NodePlacement> take_placement();

 private:
  struct PinUse {
    const Backend* backend;
    bool matched = false;
    std::string overruled_by = {};  // the pin of another name of some node
  };

  const Backend* follow_pins(Node node, NodeRecord& record);
  const Backend& choose(Node node, NodeRecord& record) const;

  std::vector<const Backend*> backends_;
  bool strict_;
  bool relaxed_;
  std::set<std::string, std::less<>> full_precision_;
  std::map<std::string, PinUse> pins_;
  std::vector<NodePlacement> placement_;
  size_t moved_count_ = 0;
};

// Adds a backend's reason to those of the backends before it.
void add_reason(std::string& reasons, const Backend& backend, std::string_view reason);

}  // namespace trivet
