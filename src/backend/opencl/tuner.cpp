#include "backend/opencl/tuner.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace trivet::opencl {
namespace {

constexpr double kMostLossForNoBuild = 2;

}  // namespace

std::string Problem::key() const {
  return fmt::format("tiling {} of {}x{}x{} by {}, arithmetic {}", size.batch, size.rows,
                     size.columns, size.depth, channels, arithmetic);
}

std::string Problem::neighbourhood() const {
  const auto up = [](int64_t count) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
  };
  const ProductSize rounded{up(size.batch), up(size.rows), up(size.columns), up(size.depth)};
  return "near " + Problem{rounded, up(channels), arithmetic}.key();
}

// What was measured, here or nearby, comes before what the model expects.
void Tuner::reorder(const Problem& problem, const Variant& variant,
                    std::vector<Tiling>& tilings) const {
  const auto found = [&](const std::string& key, const std::string& value) {
    const auto entry = findings_->find(key);
    return entry != findings_->end() && entry->second == value;
  };
  const auto has_binary = [&](const Tiling& tiling) {
    return findings_->contains(
        Variant{variant.file, variant.options + tiling.tile.options()}.key());
  };
  const auto prefer = [&](const auto& suits) {
    const auto chosen = std::ranges::find_if(tilings, suits);
    if (chosen != tilings.end()) {
      std::rotate(tilings.begin(), chosen, chosen + 1);
    }
    return chosen != tilings.end();
  };
  const auto has_won = [&](const Tiling& tiling) { return found(problem.key(), tiling.name()); };
  const auto has_won_nearby = [&](const Tiling& tiling) {
    return found(problem.neighbourhood(), tiling.tile.name()) && has_binary(tiling);
  };
  const auto saves_a_build = [&](const Tiling& tiling) {
    return tiling.cost <= kMostLossForNoBuild * tilings.front().cost && has_binary(tiling);
  };
  if (trial_) {
    prefer([&](const Tiling& tiling) { return &tiling == &tilings[*trial_ % tilings.size()]; });
  } else if (!findings_->empty() && !prefer(has_won) && !prefer(has_won_nearby)) {
    prefer(saves_a_build);
  }
}

void Tuner::note(const Problem& problem, const Tiling& tiling, double seconds) {
  const Best tried{problem, tiling, seconds};
  if (Best& best = best_.try_emplace(problem.key(), tried).first->second; seconds < best.seconds) {
    best = tried;
  }
}

void Tuner::end_trials() {
  Findings winners = *findings_;
  std::erase_if(winners, [](const auto& entry) { return is_outdated(entry.first); });
  for (const auto& [key, best] : best_) {
    winners[key] = best.tiling.name();
    winners[best.problem.neighbourhood()] = best.tiling.tile.name();
  }
  findings_ = std::make_shared<const Findings>(std::move(winners));
  trial_.reset();
}

}  // namespace trivet::opencl
