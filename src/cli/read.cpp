#include "cli/read.h"

#include <iostream>
#include <iterator>

#include "base/error.h"
#include "io/encoding.h"

namespace trivet::cli {

SharedBytes read_file_or_input(const std::string& path) {
  if (path != "-") {
    return map_file(path);
  }
  const auto typed = std::make_shared<const std::string>(std::istreambuf_iterator(std::cin),
                                                         std::istreambuf_iterator<char>());
  return {as_bytes(std::span(*typed)), typed};
}

std::string read_text(const TextOptions& options) {
  if (!options.file) {
    return options.text;
  }
  const SharedBytes file = read_file_or_input(*options.file);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
  return with_context(
      [&] { return fmt::format("'{}'", *options.file); },
      [&] { return io::has_byte_order_mark(bytes) ? io::to_utf8(bytes) : std::string(bytes); });
}

std::string read_prompt(const TextOptions& options) {
  const std::string text = read_text(options);
  std::string prompt;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!options.file || text.compare(i, 2, "\r\n") != 0) {
      prompt += text[i];
    }
  }
  return prompt;
}

}  // namespace trivet::cli
