#include "cli/fallbacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "cli/text.h"

namespace trivet::cli {
namespace {

// Empty if there are none.
std::string describe_fallbacks(const Program& program) {
  size_t count = 0;
  std::set<std::string> backends;
  for (const NodePlacement& node : program.placement()) {
    if (is_fallback(node)) {
      ++count;
      backends.insert(node.backend == "reference" ? "the slow reference backend" : node.backend);
    }
  }
  return count == 0 ? ""
                    : fmt::format("{} of {} fell to {}", count,
                                  count_of(program.placement().size(), "node"),
                                  fmt::join(backends, " and "));
}

}  // namespace

bool is_fallback(const NodePlacement& node) {
  return !node.reason.empty() && !node.pinned && !node.measured;
}

void warn_of_fallbacks(const Program& program) {
  if (const std::string text = describe_fallbacks(program); !text.empty()) {
    complain(text + "; `trivet inspect` says why");
  }
}

void refuse_fallbacks(const Program& program) {
  const std::vector<NodePlacement>& nodes = program.placement();
  if (const auto first = std::ranges::find_if(nodes, is_fallback); first != nodes.end()) {
    fail(ErrorCode::unsupported, "{}, and placement is strict; the first is '{}' ({})",
         describe_fallbacks(program), first->node, first->reason);
  }
}

}  // namespace trivet::cli
