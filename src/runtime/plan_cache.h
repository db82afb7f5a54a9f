// One stage's plans, kept by key: the inputs' shapes, the elements of those that decide shapes, and
// the outputs that are left out.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/plan.h"

namespace trivet {

class PlanCache {
 public:
  // The plan for what is in `slots`, bound now if it is not at hand. When the cache is full, the
  // plan unused for longest goes.
  Plan& plan_for(const Stage& stage, std::span<const Datum> slots, const Demand& demand,
                 Workspace& workspace);

 private:
  using Key = std::vector<int64_t>;

  struct Entry {
    Key key;
    std::unique_ptr<Plan> plan;
  };

  void make_key(const Stage& stage, std::span<const Datum> slots, const Demand& demand);

  Key key_;
  std::vector<Entry> entries_;  // the latest used first, so a repeated shape takes one comparison
};

}  // namespace trivet
