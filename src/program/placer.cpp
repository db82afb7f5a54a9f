#include "program/placer.h"

#include <algorithm>

#include "base/error.h"
#include "ops/op_kind.h"

namespace trivet {

Placer::Placer(const CompileOptions& options) {
  if (options.backends.empty()) {
    fail(ErrorCode::bad_argument, "the list of backends is empty");
  }
  for (const std::string& name : options.backends) {
    backends_.push_back(&find_backend(name));
  }
  if (!options.strict) {
    backends_.push_back(&reference_backend());
  }
}

const Backend& Placer::place(Node node, NodeRecord& record) {
  const auto recorded = std::ranges::find(backends_, record.backend, &Backend::name);
  const bool holds = recorded != backends_.end() && (*recorded)->decline(node).empty();
  moved_count_ += holds || record.backend.empty() ? 0 : 1;
  const Backend& backend = holds ? **recorded : choose(node, record);
  placement_.push_back({.node = node.name(),
                        .op = node.op().name(),
                        .sources = node.sources() ? *node.sources() : std::vector<std::string>{},
                        .backend = record.backend,
                        .reason = record.reason,
                        .heavy = node.op().kind().traits.heavy});
  return backend;
}

const Backend& Placer::choose(Node node, NodeRecord& record) const {
  std::string reasons;
  for (const Backend* backend : backends_) {
    const std::string reason = backend->decline(node);
    if (reason.empty()) {
      record = {.backend = backend->name(), .reason = std::move(reasons)};
      return *backend;
    }
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", backend->name(), reason);
  }
  fail(ErrorCode::unsupported, "no listed backend takes node '{}', and placement is strict ({})",
       node.name(), reasons);
}

}  // namespace trivet
