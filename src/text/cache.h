// The cache of a language model: its Program's states, whose first axis counts pages of positions.
#pragma once

#include <cstddef>

#include "trivet/executor.h"

namespace trivet::text {

// A model that rotates its keys may go past its trained length, and one with a table may not.
size_t longest_context(const Program& program);

// The default if `asked` is 0. Throws if it is too long.
size_t choose_context(const Program& program, size_t asked = 0);

// An empty one, in place of what the executor held.
void make_cache(Executor& executor, size_t context);

// If the executor is a language model's, which cannot run without: the default one, or one that
// holds these inputs.
void make_cache_if_needed(Executor& executor, const NamedTensors& inputs);

}  // namespace trivet::text
