// The text of a generation, as its tokens' bytes arrive. It holds back an unfinished character, and
// whatever may yet turn out to begin a stop string.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace trivet::text {

class Transcript {
 public:
  // It allocates nothing until it has about `capacity` bytes.
  Transcript(std::vector<std::string> stops, size_t capacity);

  // Returns whether that completed a stop string, before which the text then ends.
  bool append(std::string_view bytes);

  // Lets go of what is held back.
  void close();

  // Valid UTF-8, which only ever grows. Bytes that are no character have become U+FFFD.
  std::string_view settled() const { return {text_.data(), settled_}; }

 private:
  bool cut_at_stop();
  bool may_begin_stop(std::string_view end) const;

  std::vector<std::string> stops_;
  std::string text_;
  size_t settled_ = 0;
  std::string unfinished_;  // bytes after `text_`
};

}  // namespace trivet::text
