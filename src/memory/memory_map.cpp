#include "memory/memory_map.h"

#include <algorithm>

namespace trivet {
namespace {

constexpr uint32_t kFirstTemporary = uint32_t{1} << 31;

bool is_temporary(Location location) {
  return location.present() && location.buffer >= kFirstTemporary;
}

size_t index_of(Location temporary) {
  return temporary.buffer - kFirstTemporary;
}

}  // namespace

Location MemoryMap::add_buffer(const std::byte* address) {
  buffers_.push_back(const_cast<std::byte*>(address));
  return {.buffer = static_cast<uint32_t>(buffers_.size() - 1)};
}

Location MemoryMap::add_temporary(const Block& block) {
  temporaries_.push_back(block);
  moved_to_.emplace_back();
  return {.buffer = kFirstTemporary + static_cast<uint32_t>(temporaries_.size() - 1)};
}

void MemoryMap::keep_until(Location location, uint32_t step) {
  if (is_temporary(location)) {
    uint32_t& last = temporaries_[index_of(location)].last;
    last = std::max(last, step);
  }
}

bool MemoryMap::is_whole_temporary(Location location, int64_t bytes) const {
  return is_temporary(location) && location.offset == 0 &&
         temporaries_[index_of(location)].bytes == bytes &&
         !moved_to_[index_of(location)].present();
}

bool MemoryMap::ends_at(Location location, int64_t bytes, uint32_t step) const {
  return is_whole_temporary(location, bytes) && temporaries_[index_of(location)].last == step;
}

bool MemoryMap::move_to(Location location, int64_t bytes, Location buffer) {
  if (!is_whole_temporary(location, bytes)) {
    return false;
  }
  moved_to_[index_of(location)] = buffer;
  temporaries_[index_of(location)].bytes = 0;
  return true;
}

void MemoryMap::enclose(size_t first, uint32_t last, uint32_t until) {
  std::vector<size_t> members;
  std::vector<Block> blocks;
  Block whole{.first = last, .last = until};
  for (size_t index = first; index < temporaries_.size(); ++index) {
    if (temporaries_[index].last <= last && !moved_to_[index].present()) {
      members.push_back(index);
      blocks.push_back(temporaries_[index]);
      whole.first = std::min(whole.first, blocks.back().first);
    }
  }
  const ArenaLayout layout = plan_arena(blocks);
  whole.bytes = layout.bytes;
  const Location start = add_temporary(whole);
  for (size_t i = 0; i < members.size(); ++i) {
    moved_to_[members[i]] = start + layout.offsets[i];
    temporaries_[members[i]].bytes = 0;
  }
}

const ArenaLayout& MemoryMap::lay_out() {
  layout_ = plan_arena(temporaries_);
  return layout_;
}

void MemoryMap::add_live_bytes(std::span<int64_t> steps) const {
  std::vector<int64_t> changes(steps.size() + 1);
  for (const Block& block : temporaries_) {
    changes[block.first] += block.bytes;
    changes[std::min<size_t>(size_t{block.last} + 1, steps.size())] -= block.bytes;
  }
  int64_t live = 0;
  for (size_t step = 0; step < steps.size(); ++step) {
    live += changes[step];
    steps[step] += live;
  }
}

Location MemoryMap::resolve(Location location) const {
  if (!is_temporary(location)) {
    return location;
  }
  const size_t index = index_of(location);
  const Location arena{.buffer = kArena, .offset = layout_.offsets[index]};
  return (moved_to_[index].present() ? resolve(moved_to_[index]) : arena) + location.offset;
}

}  // namespace trivet
