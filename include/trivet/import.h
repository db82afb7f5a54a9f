// Reads a model into a Graph. The format is told by the content.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "trivet/error.h"
#include "trivet/graph.h"
#include "trivet/named_graph.h"

#pragma GCC visibility push(default)
namespace trivet {

// Something in a model that Trivet does not run.
struct Blocker {
  std::string what;        // such as "operator ai.onnx.ml.TreeEnsemble"
  size_t count = 0;        // how many nodes or values have it, subgraphs included
  std::string first_node;  // the name of one of them
};

// Thrown, with the code `unsupported`, for a model with blockers. The message lists them all too.
class UnsupportedModel : public Error {
 public:
  explicit UnsupportedModel(std::vector<Blocker> blockers);

  const std::vector<Blocker>& blockers() const { return blockers_; }

 private:
  std::vector<Blocker> blockers_;
};

// Weights are read in place, so the file must stay as it is for as long as the graphs are used.
NamedGraphs import_entry_points(const std::filesystem::path& path);

// Likewise, the bytes must outlive the graphs.
NamedGraphs import_entry_points(std::span<const std::byte> bytes);

// Just the default entry point.
Graph import_model(const std::filesystem::path& path);
Graph import_model(std::span<const std::byte> bytes);

}  // namespace trivet
#pragma GCC visibility pop
