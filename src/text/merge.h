// The heart of both kinds of tokenizer: neighbouring symbols join, the best pair first.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace trivet::text {

// The rank of two neighbours, given as their joined bytes and the length of the left one, or
// nothing if they do not join. The lowest rank goes first, and among equals the leftmost pair.
using RankPair = std::function<std::optional<float>(std::string_view joined, size_t left_length)>;

// Joins `symbols`, which lie end to end in one text, until no pair is left. Each is looked at a
// bounded number of times, and passes through a heap.
void merge(std::vector<std::string_view>& symbols, const RankPair& rank_of);

}  // namespace trivet::text
