// Which tiling the `opencl` backend takes after tuning, whichever was the fastest.
#include <gtest/gtest.h>

#include <set>

#include "backend/opencl/tuner.h"

namespace trivet::opencl {
namespace {

std::vector<Tiling> ranked(const Problem& problem, int64_t compute_units) {
  return rank_tilings(problem.size,
                      {.compute_units = compute_units, .group_items = 256, .local_bytes = 1 << 15});
}

Problem rows(int64_t count) {
  return {.size = {.rows = count, .columns = 128, .depth = 1024}, .channels = 1024};
}

// As loaded from a file that has the winner's program.
Tuner tuned(const Problem& problem, const Tiling& winner) {
  Tuner tuner(std::make_shared<const Findings>());
  for (const Tiling& tiling : ranked(problem, 8)) {
    tuner.note(problem, tiling, tiling.name() == winner.name() ? 1 : 2);
  }
  tuner.end_trials();
  Findings findings = tuner.findings();
  findings[Variant{"product.cl", winner.tile.options()}.key()] = "binary";
  return Tuner(std::make_shared<const Findings>(findings));
}

Tiling choice(const Tuner& tuner, const Problem& problem, int64_t compute_units = 8) {
  std::vector<Tiling> tilings = ranked(problem, compute_units);
  tuner.reorder(problem, {"product.cl"}, tilings);
  return tilings.front();
}

TEST(OpenClTuner, AWinnerServesItsNeighboursWhateverTheModelExpects) {
  for (const Tiling& winner : ranked(rows(40), 8)) {
    const Tuner tuner = tuned(rows(40), winner);
    EXPECT_EQ(choice(tuner, rows(40)).name(), winner.name());
    for (const int64_t count : {33, 40, 47, 64}) {
      for (const int64_t compute_units : {1, 8, 77}) {
        EXPECT_EQ(choice(tuner, rows(count), compute_units).tile.name(), winner.tile.name());
      }
    }
  }
}

TEST(OpenClTuner, FarAwayAKeptProgramServesOnlyIfItLosesLittle) {
  const Problem large{.size = {.rows = 4096, .columns = 4096, .depth = 1024}, .channels = 1024};
  const Tiling likeliest = ranked(large, 8).front();
  std::set<std::string> kept;
  for (const Tiling& winner : ranked(rows(1), 8)) {
    const Tiling chosen = choice(tuned(rows(1), winner), large);
    EXPECT_LE(chosen.cost, 2 * likeliest.cost);
    kept.insert(chosen.tile.name());
  }
  EXPECT_TRUE(kept.contains("64x64 4x4 16"));
  EXPECT_FALSE(kept.contains("4x256 4x4 8"));
}

}  // namespace
}  // namespace trivet::opencl
