// The tokenizer of a model's file, without compiling the model.
#include "trivet/tokenizer.h"

#include "base/error.h"
#include "base/failed_download.h"
#include "import/gguf/file.h"
#include "program/file/reader.h"

namespace trivet {
namespace {

Metadata read_metadata(const SharedBytes& bytes, const std::filesystem::path& path) {
  if (gguf::is_model(bytes.bytes)) {
    return gguf::File(bytes, path).metadata();
  }
  if (file::is_program(bytes.bytes)) {
    return file::read(bytes, file::Check::structure).entries.front().graph->metadata();
  }
  refuse_failed_download(bytes.bytes);
  fail(ErrorCode::bad_argument,
       "only a GGUF file has a tokenizer, or a .trivet file made from one");
}

}  // namespace

Tokenizer load_tokenizer(const std::filesystem::path& model) {
  const SharedBytes bytes = map_file(model);
  return with_context(
      [&] { return fmt::format("'{}'", model.string()); },
      [&] { return with_memory_limit([&] { return Tokenizer(read_metadata(bytes, model)); }); });
}

}  // namespace trivet
