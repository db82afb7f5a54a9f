// A decoder's attention: rotating its heads, adding keys and values to a float16 cache, and
// attending to that. How full the cache is comes from an operand, so a new token binds nothing.
#pragma once

#include "kernels/attention_parts.h"

namespace trivet::kernels {

// The output may be the input.
struct Rotate {
  enum Operand { input, cosines, sines, output };

  Split tokens;
  int64_t heads = 0;
  int64_t depth = 0;
  int64_t pairs = 0;
  bool neighbours = false;

  int64_t tasks() const { return tokens.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// As op::CachedAttention lays it out.
struct CacheShape {
  static constexpr int64_t kPage = kKeysInAPage;

  int64_t pages = 0;
  int64_t groups = 0;
  int64_t depth = 0;

  int64_t half_page() const { return kPage * depth; }
  int64_t size() const { return pages * groups * 2 * half_page(); }
  int64_t keys_at(int64_t page, int64_t group) const {
    return ((page * groups) + group) * 2 * half_page();
  }
  int64_t values_at(int64_t page, int64_t group) const {
    return keys_at(page, group) + half_page();
  }

  // Of the position from which so many tokens are written.
  Fault check(int64_t position, int64_t tokens) const {
    return check_index(position, 0, (pages * kPage) - tokens + 1);
  }
};

// The later cache is the earlier one with the tokens added. They are copied only if they differ.
struct ExtendCache {
  enum Operand { key, value, earlier, position, later };

  CacheShape cache;
  Split groups;
  int64_t tokens = 0;

  int64_t tasks() const { return groups.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// Parts start at multiples of kPart.
struct Attending {
  static constexpr int64_t kPart = kKeysInAPart;

  CacheShape cache;
  int64_t heads = 0;  // of one group
  int64_t window = 0;
  PanelLayout layout;
  float scale = 1;

  int64_t partial_floats() const { return Partial::floats(cache.depth); }
  int64_t parts() const { return ceil_divide(cache.pages * CacheShape::kPage, kPart); }
  int64_t all_partial_floats() const { return parts() * cache.groups * heads * partial_floats(); }

  Span keys_seen_at(int64_t position) const {
    return {window > 0 ? greater<int64_t>(position + 1 - window, 0) : 0, position + 1};
  }
  static Span parts_of(Span keys) { return {keys.first / kPart, ceil_divide(keys.last, kPart)}; }
};

// A task takes some tokens of one group.
struct CachedAttention {
  enum Operand { query, cache, position, output };

  Attending shape;
  Split tokens;

  int64_t tasks() const { return shape.cache.groups * tokens.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// These two do the same for a single token, whose groups alone would not keep the threads busy. The
// first shares out the parts of every group.
struct AttendToParts {
  enum Operand { query, cache, position, partials };

  Attending shape;
  int64_t shares = 0;

  int64_t tasks() const { return shares; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

struct JoinParts {
  enum Operand { partials, position, output };

  Attending shape;

  static int64_t tasks() { return 1; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
