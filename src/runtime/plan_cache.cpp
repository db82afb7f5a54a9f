#include "runtime/plan_cache.h"

#include <algorithm>

#include "base/integer.h"

namespace trivet {

void PlanCache::make_key(const Stage& stage, std::span<const Datum> slots, const Demand& demand) {
  key_.clear();
  for (const Stage::Input& input : stage.inputs) {
    const Tensor& tensor = slots[input.slot].tensor;
    key_.push_back(static_cast<int64_t>(tensor.rank()));
    key_.insert(key_.end(), tensor.shape().begin(), tensor.shape().end());
    if (input.decides_shapes) {
      const size_t start = key_.size();
      key_.resize(start + ceil_divide(tensor.byte_size(), sizeof(int64_t)));
      std::copy_n(tensor.data(), tensor.byte_size(),
                  reinterpret_cast<std::byte*>(key_.data() + start));
    }
  }
  for (const Stage::Output& output : stage.outputs) {
    if (!demand.needs(output.slot)) {
      key_.push_back(output.slot);
    }
  }
}

Plan& PlanCache::plan_for(const Stage& stage, std::span<const Datum> slots, const Demand& demand,
                          Workspace& workspace) {
  make_key(stage, slots, demand);
  auto found = std::ranges::find(entries_, key_, &Entry::key);
  if (found == entries_.end()) {
    const auto start = Interval::Clock::now();
    Entry entry{key_, std::make_unique<Plan>(stage, slots, demand, workspace)};
    ExecutorStatistics& statistics = workspace.statistics;
    if (entries_.size() < workspace.plans_per_stage) {
      entries_.push_back(std::move(entry));
      ++statistics.cached_plans;
    } else {
      entries_.back() = std::move(entry);
    }
    found = entries_.end() - 1;
    ++statistics.binds;
    const Interval time{start, Interval::Clock::now()};
    statistics.bind_seconds += time.seconds();
    if (workspace.observer != nullptr) {
      workspace.observer->on_bind(time);
    }
  }
  std::rotate(entries_.begin(), found, found + 1);
  return *entries_.front().plan;
}

}  // namespace trivet
