// What a model or a file may ask of this process. Going beyond a limit is an Error with the code
// `limit`, before the memory is taken. docs/limits.md has the defaults, and the variables of the
// environment that replace them.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
namespace trivet {

enum class Limit : uint8_t {
  rank,          // a tensor's axes
  nesting,       // subgraphs and functions within one another
  nodes,         // of a graph and its subgraphs, once functions are expanded
  folded_bytes,  // what a model's constants grow by as it compiles. Past it, nodes wait for a run
  pixels,        // of a picture's file
  memory,        // the bytes of all tensors, packed weights and arenas, but for mapped files
};

// Such as "folded_bytes".
const char* name_of(Limit limit);

// Any thread may call these.
size_t get_limit(Limit limit);
void set_limit(Limit limit, size_t value);

}  // namespace trivet
#pragma GCC visibility pop
