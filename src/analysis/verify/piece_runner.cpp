#include "analysis/verify/piece_runner.h"

#include <algorithm>
#include <map>

#include "base/ctrl_c.h"
#include "program/routine_builder.h"
#include "runtime/frame.h"
#include "trivet/operators/shape.h"

namespace trivet {
namespace {

// A piece as a graph. It keeps its free sizes, since backends choose kernels by what is known.
struct CutOut {
  CutOut(const Piece& piece, const PieceRunner::Reader& read) {
    std::map<uint32_t, Value> copies;
    for (const Node node : piece.nodes) {
      Values operands;
      for (const Value value : node.inputs()) {
        const bool decides_shape = node.op().kind().decides_shape(operands.size());
        if (!value || value.constant() != nullptr) {
          operands.push_back(value ? graph.constant(*value.constant()) : value);
        } else if (Value& copy = copies[value.index()]; !copy && decides_shape) {
          operands.push_back(graph.constant(read(value).tensor));
        } else {
          if (!copy) {
            copy = graph.input("input_" + std::to_string(inputs.size()), value.type());
            inputs.push_back(read(value));
          }
          operands.push_back(copy);
        }
      }
      node.sources() ? graph.set_sources(node.sources()) : graph.set_source(node.name());
      const Node added = graph.add(node.op(), std::move(operands));
      for (size_t i = 0; i < added.outputs().size(); ++i) {
        copies[node.output(i).index()] = added.output(i);
      }
    }
    for (const Value value : piece.results()) {
      graph.output("output_" + std::to_string(graph.outputs().size()), copies[value.index()]);
    }
  }

  std::vector<Datum> run(Compilation compilation, Workspace& workspace) const {
    const Routine routine = build_routine(graph, Role::body, compilation);
    Frame frame(routine);
    Frame::Call call(frame);
    for (size_t i = 0; i < inputs.size(); ++i) {
      call.input(i) = inputs[i];
    }
    call.run(workspace);
    std::vector<Datum> results;
    results.reserve(graph.outputs().size());
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      results.push_back(call.output(i));
    }
    return results;
  }

  Graph graph;
  std::vector<Datum> inputs;
};

// The records of a cut-out's nodes, for as long as those live.
class Loan {
 public:
  Loan(NodeRecords& records, const Piece& piece, const Graph& graph)
      : records_(records), graph_(graph) {
    for (const Node node : graph.nodes()) {
      if (const auto found = records.find(&piece.nodes[node.index()].op());
          found != records.end()) {
        records[&node.op()] = NodeRecord(found->second);
      }
    }
  }

  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    for (const Node node : graph_.nodes()) {
      records_.erase(&node.op());
    }
  }

 private:
  NodeRecords& records_;
  const Graph& graph_;
};

}  // namespace

Values Piece::results() const {
  const auto reads_it_outside = [&](Node reader) {
    return !reader.op().is<op::ShapeOf>() && std::ranges::count(nodes, reader) == 0;
  };
  Values values;
  for (const Node node : nodes) {
    std::ranges::copy_if(node.outputs(), std::back_inserter(values), [&](Value value) {
      return node == nodes.back() || std::ranges::any_of(value.consumers(), reads_it_outside) ||
             count_exits(value.graph(), value) > 0;
    });
  }
  return values;
}

PieceRunner::PieceRunner(Blueprint& blueprint, const ProgramData& data, const Threads& threads)
    : blueprint_(blueprint), data_(data), workspace_({.shared_threads = threads}, data.devices) {
  workspace_.interruption.stop = CtrlC::token_of_this_thread();
}

std::vector<Datum> PieceRunner::run(const Piece& piece, const Reader& read) {
  const CutOut cut(piece, read);
  const Loan loan(blueprint_.records, piece, cut.graph);
  Weights weights(Weights::Source::lasting);
  return cut.run({.target = data_.target,
                  .placer = Placer(blueprint_.options),
                  .records = blueprint_.records,
                  .weights = weights,
                  .isolates_nodes = false,
                  .devices = data_.devices},
                 workspace_);
}

std::vector<Datum> PieceRunner::run_on_reference(const Piece& piece, const Reader& read) {
  NodeRecords records;
  Weights weights(Weights::Source::transient);
  return CutOut(piece, read)
      .run({.target = data_.target,
            .placer = Placer({.backends = {reference_backend().name()}}),
            .records = records,
            .weights = weights,
            .isolates_nodes = false},
           workspace_);
}

std::optional<Reproducer> PieceRunner::make_reproducer(const Piece& piece,
                                                       const Reader& read) const {
  const CutOut cut(piece, read);
  const auto is_sequence = [](const auto& end) { return end.value.type().sequence; };
  if (std::ranges::any_of(cut.graph.inputs(), is_sequence) ||
      std::ranges::any_of(cut.graph.outputs(), is_sequence)) {
    return std::nullopt;
  }
  CompileOptions options{.backends = blueprint_.options.backends,
                         .precision = blueprint_.options.precision,
                         .optimize = false,
                         .target = blueprint_.options.target,
                         .opencl_device = data_.opencl_device};
  if (const auto found = blueprint_.records.find(&piece.nodes.front().op());
      found != blueprint_.records.end()) {
    options.backends = {found->second.backend};
    options.precision = Placer(blueprint_.options).is_relaxed(piece.nodes.front())
                            ? Precision::relaxed
                            : Precision::full;
  }
  for (const DeviceChoice& device : data_.devices) {
    if (!device.command.empty() &&
        std::ranges::count(options.backends, device.backend->name()) > 0) {
      options.device_command = device.command;
    }
  }
  Reproducer reproducer{compile(cut.graph, options)};
  for (size_t i = 0; i < cut.inputs.size(); ++i) {
    reproducer.inputs.push_back({cut.graph.inputs()[i].name, cut.inputs[i].tensor.clone()});
  }
  for (const Value result : piece.results()) {
    reproducer.expected.push_back(
        {cut.graph.outputs()[reproducer.expected.size()].name, read(result).tensor.clone()});
  }
  return reproducer;
}

}  // namespace trivet
