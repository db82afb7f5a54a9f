#include "backend/opencl/tuner.h"

#include <algorithm>

namespace trivet::opencl {
namespace {

constexpr double kMostLossForNoBuild = 2;

}  // namespace

void Tuner::reorder(const std::string& problem, const Variant& variant,
                    std::vector<Tiling>& tilings) const {
  const auto has_binary = [&](const Tiling& tiling) {
    return tiling.cost <= kMostLossForNoBuild * tilings.front().cost &&
           findings_->contains(
               Variant{variant.file, variant.options + tiling.tile.options()}.key());
  };
  auto chosen = tilings.end();
  if (trial_) {
    chosen = tilings.begin() + static_cast<ptrdiff_t>(*trial_ % tilings.size());
  } else if (const auto winner = findings_->find(problem); winner != findings_->end()) {
    chosen = std::ranges::find(tilings, winner->second, &Tiling::name);
  }
  if (chosen == tilings.end() && !findings_->empty()) {
    chosen = std::ranges::find_if(tilings, has_binary);  // so that a new shape builds nothing
  }
  if (chosen != tilings.end()) {
    std::rotate(tilings.begin(), chosen, chosen + 1);
  }
}

void Tuner::note(const std::string& problem, const std::string& tiling, double seconds) {
  if (Best& best = best_.try_emplace(problem, tiling, seconds).first->second;
      seconds < best.seconds) {
    best = {tiling, seconds};
  }
}

void Tuner::end_trials() {
  Findings winners = *findings_;
  std::erase_if(winners, [](const auto& entry) { return is_outdated(entry.first); });
  for (const auto& [problem, best] : best_) {
    winners[problem] = best.tiling;
  }
  findings_ = std::make_shared<const Findings>(std::move(winners));
  trial_.reset();
}

}  // namespace trivet::opencl
