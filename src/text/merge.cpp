#include "text/merge.h"

#include <numeric>
#include <queue>
#include <tuple>

namespace trivet::text {
namespace {

struct Pair {
  float rank;
  size_t left;
  size_t right;
  size_t length;  // of both, when they were ranked

  bool operator>(const Pair& other) const {
    return std::tie(rank, left) > std::tie(other.rank, other.left);
  }
};

}  // namespace

void merge(std::vector<std::string_view>& symbols, const RankPair& rank_of) {
  // A symbol that has joined its left neighbour is empty. A neighbour past either end is no index.
  const size_t count = symbols.size();
  std::vector<size_t> before(count);
  std::vector<size_t> after(count);
  std::iota(before.begin(), before.end(), SIZE_MAX);
  std::iota(after.begin(), after.end(), size_t{1});

  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> pairs;
  const auto offer = [&](size_t left, size_t right) {
    if (left < count && right < count) {
      const std::string_view joined(symbols[left].begin(), symbols[right].end());
      if (const std::optional<float> rank = rank_of(joined, symbols[left].size())) {
        pairs.push({*rank, left, right, joined.size()});
      }
    }
  };
  for (size_t left = 0; left < count; ++left) {
    offer(left, left + 1);
  }
  while (!pairs.empty()) {
    const auto [rank, left, right, length] = pairs.top();
    pairs.pop();
    const bool is_stale = symbols[left].empty() || after[left] != right ||
                          symbols[left].size() + symbols[right].size() != length;
    if (is_stale) {
      continue;
    }
    symbols[left] = {symbols[left].begin(), symbols[right].end()};
    symbols[right] = {};
    after[left] = after[right];
    if (after[left] < count) {
      before[after[left]] = left;
    }
    offer(before[left], left);
    offer(left, after[left]);
  }
  std::erase(symbols, std::string_view());
}

}  // namespace trivet::text
