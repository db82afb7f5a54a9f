// Tells a model's format by its content, and hands it to that format's importer.
#include "trivet/import.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/failed_download.h"
#include "base/file.h"
#include "import/gguf/importer.h"
#include "import/onnx/importer.h"
#include "import/tflite/importer.h"

namespace trivet {
namespace {

// A kind of file that people take for a model that Trivet reads.
struct Lookalike {
  size_t offset;
  std::string_view signature;
  const char* description;
  ErrorCode code = ErrorCode::malformed;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack it or export it to ONNX"},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint; export it to ONNX"},
    {8, "{\"", "a safetensors file, which holds weights but no graph; export the model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; export it to ONNX"},
    {0, "\x1f\x8b", "a gzip archive; unpack it"},
    {0, "\x93NUMPY", "a NumPy array, not a model"},
    {0, "\x89PNG", "a picture, not a model"},
    {0, "\xff\xd8\xff", "a picture, not a model"},
    {4, "ORTM", "in ONNX Runtime's own format; use the .onnx file that it was made from",
     ErrorCode::unsupported},
    {0, "\x89TRIVET", "compiled already: `load` opens it, and `compile` takes it too",
     ErrorCode::bad_argument},
});

void refuse_lookalikes(std::string_view text) {
  if (text.empty()) {
    fail(ErrorCode::malformed, "the file is empty");
  }
  for (const Lookalike& kind : kLookalikes) {
    if (text.substr(std::min(kind.offset, text.size())).starts_with(kind.signature)) {
      fail(kind.code, "the file is {}", kind.description);
    }
  }
}

NamedGraphs import_bytes(const SharedBytes& file,
                         const std::optional<std::filesystem::path>& path) {
  if (tflite::is_model(file.bytes)) {
    return tflite::import_graphs(file);
  }
  NamedGraphs graphs;
  if (gguf::is_model(file.bytes)) {
    graphs.push_back({kMainEntryPoint, gguf::import_graph(file, path)});
    return graphs;
  }
  refuse_failed_download(file.bytes);
  refuse_lookalikes({reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()});
  // Links are not resolved: in a download cache, external data lies beside the link.
  const auto folder = path ? std::optional(path->parent_path()) : std::nullopt;
  graphs.push_back({kMainEntryPoint, onnx::import_graph(file, folder)});
  return graphs;
}

std::string describe(const std::vector<Blocker>& blockers) {
  std::string text = "the model needs what Trivet does not support";
  const char* separator = ": ";
  for (const Blocker& blocker : blockers) {
    text += separator + blocker.what;
    if (blocker.count > 1) {
      text += fmt::format(" ({} times, first at '{}')", blocker.count, blocker.first_node);
    } else if (!blocker.first_node.empty()) {
      text += fmt::format(" (at '{}')", blocker.first_node);
    }
    separator = "; ";
  }
  return printable(text);
}

}  // namespace

UnsupportedModel::UnsupportedModel(std::vector<Blocker> blockers)
    : Error(ErrorCode::unsupported, describe(blockers)), blockers_(std::move(blockers)) {}

NamedGraphs import_entry_points(const std::filesystem::path& path) {
  const SharedBytes file = map_file(path);
  try {
    return with_memory_limit([&] { return import_bytes(file, path); });
  } catch (const UnsupportedModel&) {
    throw;
  } catch (const Error& error) {
    fail(error.code(), "'{}': {}", path.string(), error.what());
  }
}

NamedGraphs import_entry_points(std::span<const std::byte> bytes) {
  return with_memory_limit([&] { return import_bytes({.bytes = bytes}, std::nullopt); });
}

Graph import_model(const std::filesystem::path& path) {
  return std::move(import_entry_points(path).front().graph);
}

Graph import_model(std::span<const std::byte> bytes) {
  return std::move(import_entry_points(bytes).front().graph);
}

}  // namespace trivet
