#include "fuzz/targets.h"

#include "trivet/limits.h"

namespace trivet::fuzz {

void lower_limits() {
  set_limit(Limit::nodes, 5'000);
  set_limit(Limit::folded_bytes, size_t{1} << 20);
  set_limit(Limit::memory, size_t{16} << 20);
}

}  // namespace trivet::fuzz
