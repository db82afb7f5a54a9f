#include "cli/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "backend/backend.h"
#include "cli/fallbacks.h"
#include "cli/text.h"
#include "program/formula.h"

namespace trivet::cli {
namespace {

// Nodes with the same key: how many, and the first of them.
struct Group {
  const NodePlacement* first = nullptr;
  size_t count = 0;
};

// The largest group comes first. Nodes whose key is empty are left out.
template <class Key>
std::vector<Group> group_nodes(const Program& program, const Key& key_of) {
  std::vector<Group> groups;
  std::map<std::string, size_t> indices;
  for (const NodePlacement& node : program.placement()) {
    if (const std::string& key = key_of(node); !key.empty()) {
      const auto [entry, is_new] = indices.emplace(key, groups.size());
      if (is_new) {
        groups.push_back({.first = &node});
      }
      ++groups[entry->second].count;
    }
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::count);
  return groups;
}

std::string name_of_group(const Group& group) {
  const std::string name = fmt::format("'{}'", group.first->node);
  return group.count == 1 ? name : fmt::format("{} and {} more", name, group.count - 1);
}

// A row for each backend, with its operators.
Table backend_table(const Program& program) {
  Table table;
  for (const Group& backend : group_nodes(program, std::mem_fn(&NodePlacement::backend))) {
    const auto own_op = [&](const NodePlacement& node) {
      return node.backend == backend.first->backend ? node.op : "";
    };
    std::vector<std::string> ops;
    for (const Group& op : group_nodes(program, own_op)) {
      ops.push_back(fmt::format("{} {}", op.count, op.first->op));
    }
    table.push_back({backend.first->backend, count_of(backend.count, "node"),
                     fmt::format("{}", fmt::join(ops, ", "))});
  }
  return table;
}

// A row for each reason why nodes are not on the first backend.
Table reason_table(const Program& program) {
  const auto cause = [](const NodePlacement& node) {
    return node.reason.empty() ? "" : node.op + node.reason;
  };
  Table table;
  for (const Group& group : group_nodes(program, cause)) {
    const NodePlacement& node = *group.first;
    table.push_back({node.op + " on " + node.backend, name_of_group(group), node.reason});
  }
  return table;
}

struct Totals {
  Group nodes;
  Dim bytes_in;
  Dim bytes_out;
};

std::vector<Totals> total_partitions(const Program& program, const Sizes& sizes) {
  std::vector<Totals> partitions;
  for (const NodePlacement& node : program.placement()) {
    if (node.partition == partitions.size()) {
      partitions.push_back({{&node}});
    }
    auto& [nodes, bytes_in, bytes_out] = partitions.back();
    ++nodes.count;
    bytes_in = bytes_in + substitute(node.bytes_in, sizes);
    bytes_out = bytes_out + substitute(node.bytes_out, sizes);
  }
  return partitions;
}

std::string describe_bytes(const Dim& bytes) {
  return bytes.is_known()       ? format_bytes(bytes.value())
         : bytes.is_anonymous() ? "a varying size"
                                : to_string(bytes) + " B";
}

// No rows unless a device takes part.
Table partition_table(const Program& program, const Sizes& sizes) {
  Table table;
  bool has_device = false;
  for (const auto& [nodes, bytes_in, bytes_out] : total_partitions(program, sizes)) {
    const NodePlacement& first = *nodes.first;
    const bool crosses = find_backend(first.backend).has_device();
    has_device = has_device || crosses;
    table.push_back(
        {std::to_string(first.partition), first.backend, name_of_group(nodes),
         crosses ? fmt::format("{} in, {} out", describe_bytes(bytes_in), describe_bytes(bytes_out))
                 : ""});
  }
  return has_device ? table : Table();
}

// Unlike a shape's size, it says something even where its symbols have no names.
Json formula_json(const Dim& bytes) {
  return bytes.is_known() || bytes.is_unknown() ? Json(bytes) : Json(readable_formula(bytes));
}

Json node_json(const NodePlacement& node) {
  return Json::object({{"node", node.node},
                       {"op", node.op},
                       {"sources", Json::array(node.sources)},
                       {"backend", node.backend},
                       {"reason", node.reason},
                       {"heavy", node.heavy},
                       {"pinned", node.pinned},
                       {"measured", node.measured},
                       {"partition", node.partition},
                       {"bytes_in", formula_json(node.bytes_in)},
                       {"bytes_out", formula_json(node.bytes_out)}});
}

}  // namespace

void print_placement(const Program& program, const Sizes& sizes) {
  print_section(fmt::format("Placement ({})", program.instruction_set()), backend_table(program));
  print_section("Partitions", partition_table(program, sizes));
  if (!program.measurement().empty()) {
    print_section("Measured", {{program.measurement()}});
  }
  print_section("Reasons", reason_table(program));
}

Json placement_json(const Program& program) {
  return Json::array(program.placement(), node_json);
}

Json partitions_json(const Program& program, const Sizes& sizes) {
  return Json::array(total_partitions(program, sizes), [](const Totals& partition) {
    return Json::object({{"backend", partition.nodes.first->backend},
                         {"nodes", partition.nodes.count},
                         {"bytes_in", partition.bytes_in},
                         {"bytes_out", partition.bytes_out}});
  });
}

std::vector<std::string> find_warnings(const Program& program) {
  const auto heavy_op = [](const NodePlacement& node) {
    return node.heavy && is_fallback(node) && node.backend == "reference" ? node.op : "";
  };
  std::vector<std::string> warnings;
  for (const Group& group : group_nodes(program, heavy_op)) {
    warnings.push_back(fmt::format("{} is heavy, and will be slow on the reference backend: {}",
                                   group.first->op, name_of_group(group)));
  }
  return warnings;
}

}  // namespace trivet::cli
