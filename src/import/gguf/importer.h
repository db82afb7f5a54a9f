// Turns a GGUF language model into a graph whose states are its cache.
#pragma once

#include "import/gguf/file.h"

namespace trivet::gguf {

// `path` is that of the file that the bytes map, if they do.
Graph import_graph(const SharedBytes& bytes, const std::optional<std::filesystem::path>& path);

}  // namespace trivet::gguf
