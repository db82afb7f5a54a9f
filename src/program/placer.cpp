#include "program/placer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "graph/sources.h"
#include "ops/op_kind.h"

namespace trivet {

void add_reason(std::string& reasons, const Backend& backend, std::string_view reason) {
  reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", backend.name(), reason);
}

Placer::Placer(const CompileOptions& options)
    : strict_(options.strict),
      relaxed_(options.precision == Precision::relaxed),
      full_precision_(options.full_precision.begin(), options.full_precision.end()) {
  if (options.backends.empty()) {
    fail(ErrorCode::bad_argument, "the list of backends is empty");
  }
  for (const std::string& name : options.backends) {
    backends_.push_back(&find_backend(name));
  }
  if (!options.strict) {
    backends_.push_back(&reference_backend());
  }
  for (const auto& [nodes, name] : options.pins) {
    const Backend* backend = &find_backend(name);
    if (pins_.try_emplace(nodes, backend).first->second.backend != backend) {
      fail(ErrorCode::bad_argument, "'{}' is pinned to two backends", nodes);
    }
  }
}

const Backend& Placer::place(Node node, NodeRecord& record) {
  if (const Backend* pinned = follow_pins(node, record)) {
    return *pinned;
  }
  const auto recorded = std::ranges::find(backends_, record.backend, &Backend::name);
  const bool holds = recorded != backends_.end() && (*recorded)->decline(node).empty();
  moved_count_ += holds || record.backend.empty() ? 0 : 1;
  return holds ? **recorded : choose(node, record);
}

// Its own name comes first, then those of the other nodes that it stands for, then its operator.
const Backend* Placer::follow_pins(Node node, NodeRecord& record) {
  if (pins_.empty()) {
    return nullptr;
  }
  auto chosen = pins_.end();
  for (const std::string& name : node.sources() ? *node.sources() : std::vector{node.name()}) {
    const auto found = pins_.find(name);
    if (found == pins_.end()) {
      continue;
    }
    chosen = chosen != pins_.end() ? chosen : found;
    if (chosen->second.backend == found->second.backend) {
      found->second.matched = true;
    } else {
      found->second.overruled_by = chosen->first;
    }
  }
  if (const auto found = pins_.find(node.op().name()); found != pins_.end()) {
    found->second.matched = true;
    chosen = chosen != pins_.end() ? chosen : found;
  }
  if (chosen == pins_.end()) {
    return nullptr;
  }
  const Backend& backend = *chosen->second.backend;
  if (const std::string reason = backend.decline(node); !reason.empty()) {
    fail(ErrorCode::unsupported, "node '{}' is pinned to {}, which declines it: {}", node.name(),
         backend.name(), reason);
  }
  record.backend = backend.name();
  record.reason = fmt::format("pinned by '{}'", chosen->first);
  record.pinned = true;
  record.seconds.reset();
  return &backend;
}

const Backend& Placer::choose(Node node, NodeRecord& record) const {
  std::string reasons;
  for (const Backend* backend : backends_) {
    const std::string reason = backend->decline(node);
    if (reason.empty()) {
      record = {.backend = backend->name(), .reason = std::move(reasons)};
      return *backend;
    }
    add_reason(reasons, *backend, reason);
  }
  fail(ErrorCode::unsupported, "no listed backend takes node '{}', and placement is strict ({})",
       node.name(), reasons);
}

const Backend* Placer::find_host(Node node, const NodeRecord& record) const {
  const auto is_host = [&](const Backend* backend) {
    return !backend->has_device() && backend != &reference_backend() &&
           backend->decline(node).empty();
  };
  const auto found = std::ranges::find_if(backends_, is_host);
  return strict_ || record.pinned || record.seconds || found == backends_.end() ? nullptr : *found;
}

bool Placer::is_relaxed(Node node) const {
  const auto is_named = [&](std::string_view name) { return full_precision_.contains(name); };
  return relaxed_ && !is_named(node.op().name()) &&
         !(node.sources() ? std::ranges::any_of(*node.sources(), is_named) : is_named(node.name()));
}

void Placer::note(Node node, NodeRecord& record, size_t partition) {
  record.place = placement_.size();
  placement_.push_back({.node = node.name(),
                        .op = node.op().name(),
                        .sources = source_names(node),
                        .backend = record.backend,
                        .reason = record.reason,
                        .heavy = node.op().kind().traits.heavy,
                        .pinned = record.pinned,
                        .partition = partition,
                        .measured = record.seconds.has_value()});
}

std::vector<const Backend*> Placer::named_backends() const {
  std::vector<const Backend*> named = backends_;
  for (const auto& [nodes, pin] : pins_) {
    named.push_back(pin.backend);
  }
  return named;
}

std::vector<NodePlacement> Placer::take_placement() {
  for (const auto& [nodes, pin] : pins_) {
    if (!pin.matched && !pin.overruled_by.empty()) {
      fail(ErrorCode::bad_argument, "'{}' and '{}' are fused, but pinned to different backends",
           pin.overruled_by, nodes);
    }
    if (!pin.matched) {
      std::set<std::string_view> operators;
      for (const NodePlacement& node : placement_) {
        operators.insert(node.op);
      }
      fail(ErrorCode::bad_argument,
           "'{}' is pinned, but after the passes no node that a backend runs has that name or "
           "operator; the operators are: {}",
           nodes, fmt::join(operators, ", "));
    }
  }
  for (const std::string& name : full_precision_) {
    const auto has_it = [&](const NodePlacement& node) {
      return node.op == name || node.node == name || std::ranges::count(node.sources, name) > 0;
    };
    if (std::ranges::none_of(placement_, has_it)) {
      fail(ErrorCode::bad_argument,
           "'{}' is to keep full precision, but after the passes no node has that name or operator",
           name);
    }
  }
  return std::move(placement_);
}

}  // namespace trivet
