#include "text/transcript.h"

#include <algorithm>

#include "base/error.h"
#include "base/utf8.h"

namespace trivet::text {
namespace {

constexpr size_t kLongPiece = 256;

}  // namespace

Transcript::Transcript(std::vector<std::string> stops, size_t capacity) : stops_(std::move(stops)) {
  for (const std::string& stop : stops_) {
    if (stop.empty() || valid_length(stop) != stop.size()) {
      fail(ErrorCode::bad_argument, "a stop string must be UTF-8 and not empty, but one is '{}'",
           stop);
    }
  }
  text_.reserve(capacity);
  unfinished_.reserve(kLongPiece);
}

bool Transcript::append(std::string_view bytes) {
  unfinished_ += bytes;
  const size_t whole = unfinished_.size() - unfinished_length(unfinished_);
  append_valid_utf8(text_, {unfinished_.data(), whole});
  unfinished_.erase(0, whole);
  if (cut_at_stop()) {
    return true;
  }
  while (settled_ < text_.size() && !may_begin_stop(std::string_view(text_).substr(settled_))) {
    ++settled_;
  }
  return false;
}

void Transcript::close() {
  append_valid_utf8(text_, unfinished_);
  unfinished_.clear();
  settled_ = text_.size();
}

// At the one that ends first, so that it does not matter how tokens split the text.
bool Transcript::cut_at_stop() {
  constexpr size_t kNone = std::string::npos;
  std::pair<size_t, size_t> first = {kNone, kNone};  // its end, and its start
  for (const std::string& stop : stops_) {
    if (const size_t start = text_.find(stop, settled_); start != kNone) {
      first = std::min(first, {start + stop.size(), start});
    }
  }
  const size_t start = first.second;
  if (start == kNone) {
    return false;
  }
  text_.resize(start);
  unfinished_.clear();
  settled_ = start;
  return true;
}

bool Transcript::may_begin_stop(std::string_view end) const {
  return std::ranges::any_of(stops_,
                             [&](const std::string& stop) { return stop.starts_with(end); });
}

}  // namespace trivet::text
