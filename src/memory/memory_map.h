// The buffers of one plan. While a plan is being bound, a temporary is a buffer of its own with a
// lifetime; `lay_out` then moves all of them into the arena, and `resolve` says where each went.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/command.h"
#include "memory/arena_planner.h"

namespace trivet {

using kernels::Location;

class MemoryMap {
 public:
  static constexpr uint32_t kArena = 0;

  // A buffer outside the arena. Null stands for an address that each run supplies.
  Location add_buffer(const std::byte* address = nullptr);

  Location add_temporary(const Block& block);

  // Makes a temporary live at least until `step`. Other buffers always do.
  void keep_until(Location location, uint32_t step);

  // Whether those bytes are the whole of a temporary that nothing reads after `step`.
  bool ends_at(Location location, int64_t bytes, uint32_t step) const;

  // Has a temporary live in `buffer` instead of the arena, if those bytes are the whole of it and
  // it has not been moved already.
  bool move_to(Location location, int64_t bytes, Location buffer);

  size_t temporary_count() const { return temporaries_.size(); }

  // Lays out the temporaries from number `first` on that end by the step `last`, within one new
  // temporary that lives until `until`. They share memory with each other, and with nothing else.
  void enclose(size_t first, uint32_t last, uint32_t until);

  const ArenaLayout& lay_out();

  // Adds to each step the bytes of the temporaries that live then.
  void add_live_bytes(std::span<int64_t> steps) const;

  Location resolve(Location location) const;

  // Indexed by a resolved location's buffer.
  const std::vector<std::byte*>& buffers() const { return buffers_; }

 private:
  bool is_whole_temporary(Location location, int64_t bytes) const;

  std::vector<std::byte*> buffers_ = {nullptr};
  std::vector<Block> temporaries_;
  std::vector<Location> moved_to_;  // for each temporary; absent while it is bound for the arena
  ArenaLayout layout_;
};

}  // namespace trivet
