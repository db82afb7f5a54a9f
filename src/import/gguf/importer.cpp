#include "import/gguf/importer.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "import/gguf/architectures.h"
#include "trivet/import.h"

namespace trivet::gguf {
namespace {

[[noreturn]] void refuse(const std::string& what) {
  throw UnsupportedModel({{printable(what), 1}});
}

const Architecture& architecture_of(const File& file) {
  const std::optional<std::string> name = file.text("general.architecture");
  if (!name) {
    fail(ErrorCode::malformed, "the key 'general.architecture' is missing");
  }
  const auto found = std::ranges::find(architectures(), *name, &Architecture::name);
  if (found == architectures().end()) {
    refuse(
        fmt::format("the architecture '{}' (there are: {})", *name,
                    fmt::join(architectures() | std::views::transform(&Architecture::name), ", ")));
  }
  return *found;
}

// What goes by a known architecture's name, but is no decoder of that kind.
void refuse_relatives(const File& file, const Settings& settings) {
  if (const std::string type = file.text("general.type").value_or("model"); type != "model") {
    refuse(fmt::format("a file of the type '{}', which is not a whole model", type));
  }
  if (file.tensors().empty()) {
    fail(ErrorCode::bad_argument,
         "the file holds no weights; a vocabulary alone can only tokenize");
  }
  const auto is_expert = [](const TensorEntry& tensor) {
    return tensor.name.ends_with("ffn_gate_inp.weight");
  };
  if (const auto router = std::ranges::find_if(file.tensors(), is_expert);
      router != file.tensors().end()) {
    throw UnsupportedModel({{"a mixture of experts, such as Mixtral", 1, router->name}});
  }
  if (settings.count("expert_count", 0) > 0) {
    refuse("a mixture of experts, such as Mixtral");
  }
  if (file.has("prism.hadamard.version")) {
    refuse("weights that are folded with a Hadamard transform");
  }
  if (settings.list("attention.causal", 1) == std::vector<int64_t>{0}) {
    refuse("attention that is not causal, as in an embedding model");
  }
}

}  // namespace

Graph import_graph(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path) {
  const File file(bytes, path);
  const Architecture& architecture = architecture_of(file);
  const Settings settings(file, architecture.name);
  refuse_relatives(file, settings);
  Weights weights(file, path.has_value());
  Graph graph;
  Decoder decoder(graph, settings, weights);
  graph.output("logits", architecture.build(decoder));
  weights.expect_all_used();
  graph.metadata() = file.metadata();
  return graph;
}

}  // namespace trivet::gguf
