#include "program/partitioner.h"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <set>

#include "program/offload_cost.h"
#include "program/overlap.h"

namespace trivet {
namespace {

// A change between `cpu` and `reference` costs nothing, and the passes' order is best for memory
// and for fusion.
bool order_matters(std::span<const PlacedNode> nodes) {
  std::set<const Backend*> used;
  for (const PlacedNode& node : nodes) {
    used.insert(lane_of(node.backend));
  }
  used.erase(nullptr);
  return used.size() > 1;
}

// Nodes are numbered as they were given.
class Partitioner {
 public:
  Partitioner(std::vector<PlacedNode> nodes, Placer& placer, NodeRecords& records)
      : nodes_(std::move(nodes)),
        placer_(placer),
        records_(records),
        producers_(nodes_.size()),
        consumers_(nodes_.size()) {
    std::unordered_map<uint32_t, size_t> numbers;
    for (size_t number = 0; number < nodes_.size(); ++number) {
      numbers[nodes_[number].node.index()] = number;
      for (const Value input : nodes_[number].node.inputs()) {
        const std::optional<Node> producer = input ? input.producer() : std::nullopt;
        if (const auto found = producer ? numbers.find(producer->index()) : numbers.end();
            found != numbers.end()) {
          producers_[number].push_back(found->second);
          consumers_[found->second].push_back(number);
        }
      }
    }
  }

  // An island that leaves its device joins its neighbours, which may make other partitions larger.
  std::vector<PlacedNode> run() {
    while (order_matters(nodes_)) {
      if (const Order order = best_order(); !send_islands_home(order)) {
        std::vector<PlacedNode> ordered;
        ordered.reserve(nodes_.size());
        for (const size_t number : order.numbers) {
          ordered.push_back(nodes_[number]);
        }
        cut_for_overlap(ordered, records_);
        return ordered;
      }
    }
    return nodes_;
  }

 private:
  struct Order {
    std::vector<size_t> numbers;
    std::vector<size_t> partitions;  // for each node
    size_t partition_count = 0;
  };

  const Backend* backend_of(size_t number) const { return nodes_[number].backend; }

  // Stays on a backend for as long as one of its nodes is ready, and otherwise keeps the graph's
  // order. Between two backends, no order from that start changes less often.
  Order order_from(const Backend* current) const {
    using Queue = std::priority_queue<size_t, std::vector<size_t>, std::greater<>>;
    std::map<const Backend*, Queue> ready;
    std::vector<size_t> waits(nodes_.size());
    for (size_t number = 0; number < nodes_.size(); ++number) {
      if (waits[number] = producers_[number].size(); waits[number] == 0) {
        ready[backend_of(number)].push(number);
      }
    }
    const auto earliest = [&](const auto& entry) {
      return entry.second.empty() ? nodes_.size() : entry.second.top();
    };
    Order order{.partitions = std::vector<size_t>(nodes_.size())};
    for (const Backend* last = nullptr; order.numbers.size() < nodes_.size();) {
      if (ready[nullptr].empty() && ready[current].empty()) {
        current = std::ranges::min_element(ready, {}, earliest)->first;
      }
      const Backend* backend = ready[nullptr].empty() ? current : nullptr;
      const size_t number = ready[backend].top();
      ready[backend].pop();
      order.partition_count +=
          backend != nullptr && std::exchange(last, backend) != backend ? 1 : 0;
      order.partitions[number] = order.partition_count;
      order.numbers.push_back(number);
      for (const size_t consumer : consumers_[number]) {
        if (--waits[consumer] == 0) {
          ready[backend_of(consumer)].push(consumer);
        }
      }
    }
    return order;
  }

  Order best_order() const {
    std::optional<Order> best;
    std::set<const Backend*> tried = {nullptr};
    for (const PlacedNode& start : nodes_) {
      if (tried.insert(start.backend).second) {
        Order order = order_from(start.backend);
        if (!best || order.partition_count < best->partition_count) {
          best = std::move(order);
        }
      }
    }
    return std::move(best).value();
  }

  // The nodes of its partition that it is connected to within that.
  std::vector<size_t> piece_around(size_t start, const Order& order,
                                   std::vector<bool>& seen) const {
    std::vector<size_t> piece = {start};
    seen[start] = true;
    for (size_t i = 0; i < piece.size(); ++i) {
      for (const auto* neighbours : {&producers_[piece[i]], &consumers_[piece[i]]}) {
        for (const size_t other : *neighbours) {
          if (!seen[other] && backend_of(other) == backend_of(start) &&
              order.partitions[other] == order.partitions[start]) {
            seen[other] = true;
            piece.push_back(other);
          }
        }
      }
    }
    return piece;
  }

  // An island both waits for the host and is waited for by it. What starts or ends a model would
  // have to cross anyway.
  bool is_island(std::span<const size_t> piece) const {
    const auto is_on_host = [&](size_t number) {
      return backend_of(number) != nullptr && !backend_of(number)->has_device();
    };
    const auto meets_host = [&](const std::vector<std::vector<size_t>>& neighbours) {
      return std::ranges::any_of(piece, [&](size_t number) {
        return std::ranges::any_of(neighbours[number], is_on_host);
      });
    };
    return meets_host(producers_) && meets_host(consumers_);
  }

  bool send_home(std::span<const size_t> island) {
    std::vector<Node> nodes;
    std::vector<const Backend*> hosts;
    for (const size_t number : island) {
      nodes.push_back(nodes_[number].node);
      hosts.push_back(placer_.find_host(nodes.back(), records_[&nodes.back().op()]));
    }
    if (std::ranges::count(hosts, nullptr) > 0 || is_worth_offloading(nodes)) {
      return false;
    }
    const std::string reason =
        nodes.size() == 1 ? "alone between the host's nodes, it would cost more in transfers than "
                            "it saves"
                          : fmt::format(
                                "its island of {} nodes would cost more in transfers than "
                                "it saves",
                                nodes.size());
    for (size_t i = 0; i < island.size(); ++i) {
      NodeRecord& record = records_[&nodes[i].op()];
      add_reason(record.reason, *backend_of(island[i]), reason);
      record.backend = hosts[i]->name();
      nodes_[island[i]].backend = hosts[i];
    }
    return true;
  }

  bool send_islands_home(const Order& order) {
    bool moved = false;
    std::vector<bool> seen(nodes_.size());
    for (size_t number = 0; number < nodes_.size(); ++number) {
      if (!seen[number] && backend_of(number) != nullptr && backend_of(number)->has_device()) {
        const std::vector<size_t> piece = piece_around(number, order, seen);
        moved = (is_island(piece) && send_home(piece)) || moved;
      }
    }
    return moved;
  }

  std::vector<PlacedNode> nodes_;
  Placer& placer_;
  NodeRecords& records_;
  std::vector<std::vector<size_t>> producers_;  // within the stage
  std::vector<std::vector<size_t>> consumers_;
};

}  // namespace

std::vector<PlacedNode> partition(std::span<const Node> nodes, const Schedule& schedule,
                                  Placer& placer, NodeRecords& records) {
  std::vector<PlacedNode> placed;
  for (const Node node : nodes) {
    const bool settled = schedule.settled[node.index()];
    placed.push_back({node, settled ? nullptr : &placer.place(node, records[&node.op()])});
  }
  return order_matters(placed) ? Partitioner(std::move(placed), placer, records).run() : placed;
}

}  // namespace trivet
