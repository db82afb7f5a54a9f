// Chooses a product's tiling: by the model, by what a file has kept, or as a trial's turn has it.
#pragma once

#include <optional>

#include "backend/opencl/sources.h"
#include "backend/opencl/tiles.h"
#include "backend/tuning.h"

namespace trivet::opencl {

// A product, as far as the speed of its tilings goes.
struct Problem {
  ProductSize size;
  int64_t channels = 0;
  int arithmetic = 0;

  std::string key() const;

  // Shared by those whose sizes round up to the same powers of two.
  std::string neighbourhood() const;
};

class Tuner {
 public:
  // In each trial, every product takes the next of its tilings in the model's order.
  static constexpr size_t kTrials = 10;

  explicit Tuner(std::shared_ptr<const Findings> findings) : findings_(std::move(findings)) {}

  const Findings& findings() const { return *findings_; }

  // Moves the one to use to the front; the rest follow, in case the driver cannot run that.
  // The variant lacks only a tile's options.
  void reorder(const Problem& problem, const Variant& variant, std::vector<Tiling>& tilings) const;

  bool is_timing() const { return trial_.has_value(); }
  void begin_trial(size_t trial) { trial_ = trial; }
  void note(const Problem& problem, const Tiling& tiling, double seconds);

  // From now on, the findings have the fastest that were noted.
  void end_trials();

 private:
  struct Best {
    Problem problem;
    Tiling tiling;
    double seconds;
  };

  std::shared_ptr<const Findings> findings_;
  std::optional<size_t> trial_;
  std::map<std::string, Best> best_;
};

}  // namespace trivet::opencl
