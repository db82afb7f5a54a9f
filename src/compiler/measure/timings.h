// What each node takes on each backend, and what it takes to reach those, from runs in which every
// node is a partition of its own.
#pragma once

#include <map>

#include "compiler/measure/finish_time.h"
#include "compiler/measure/samples.h"
#include "program/assemble.h"
#include "trivet/observer.h"

namespace trivet {

struct NodeTiming {
  std::map<std::string, double> seconds;  // in one run, by backend
  double calls = 1;                       // in one run, as far as devices tell
};

class Timings {
 public:
  // Adds those of the nodes where the blueprint has them. It must isolate them.
  void measure(Blueprint blueprint, const Samples& samples);

  // Null for a node that no backend runs.
  const NodeTiming* find(Node node) const;

  // False for a branch or a body that the samples never entered.
  bool has_run(const Graph& graph) const;

  // 0 for one that never crossed.
  double bytes_of(Value value) const;

  // The line that best fits the times of the backend's transfers.
  Transfer transfer_of(const std::string& backend) const;

 private:
  struct Crossing {
    double bytes;
    double seconds;
  };

  double note_bytes(Node node, const ObservedNode& observed);

  std::map<const Op*, NodeTiming> nodes_;
  std::map<std::pair<const Graph*, uint32_t>, double> bytes_;
  std::map<std::string, std::vector<Crossing>> crossings_;
};

}  // namespace trivet
