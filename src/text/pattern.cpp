#include "text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

#include "base/error.h"
#include "base/utf8.h"

namespace trivet::text {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* made, void (*release)(T*)) {
  if (made == nullptr) {
    throw std::bad_alloc();
  }
  return {made, release};
}

[[noreturn]] void fail_with(int error) {
  std::array<PCRE2_UCHAR, 128> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  fail(ErrorCode::limit, "cannot cut the text into words: {}",
       reinterpret_cast<const char*>(message.data()));
}

Owned<pcre2_code> compile(const char* expression) {
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression), PCRE2_ZERO_TERMINATED,
                                   PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr);
  if (code == nullptr) {
    fail_with(error);
  }
  return own(code, pcre2_code_free);
}

}  // namespace

struct Pattern::Compiled {
  explicit Compiled(const char* expression) : code(compile(expression)) {
    // Giving back a long run of spaces takes a step for each.
    pcre2_set_match_limit(limits.get(), UINT32_MAX);
  }

  // PCRE2 would check the whole text again for each match, so it must be UTF-8.
  void split(std::string_view text, pcre2_match_data* match,
             std::vector<std::string_view>& parts) const {
    const size_t* bounds = pcre2_get_ovector_pointer(match);
    size_t done = 0;
    const auto cut_at = [&](size_t end) {
      if (end > done) {
        parts.push_back(text.substr(done, end - done));
        done = end;
      }
    };
    while (done < text.size()) {
      const int result = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                     text.size(), done, PCRE2_NO_UTF_CHECK, match, limits.get());
      if (result == PCRE2_ERROR_NOMATCH) {
        return cut_at(text.size());
      }
      if (result < 0) {
        fail_with(result);
      }
      cut_at(bounds[0]);
      cut_at(bounds[1]);
    }
  }

  Owned<pcre2_code> code;
  Owned<pcre2_match_context> limits =
      own(pcre2_match_context_create(nullptr), pcre2_match_context_free);
};

Pattern::Pattern(const char* expression) : compiled_(std::make_shared<Compiled>(expression)) {}

std::vector<std::string_view> Pattern::split(std::span<const std::string_view> texts) const {
  const auto match = own(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  std::vector<std::string_view> parts;
  for (std::string_view text : texts) {
    while (!text.empty()) {
      const size_t length = valid_length(text);
      if (length > 0) {
        compiled_->split(text.substr(0, length), match.get(), parts);
      } else {
        parts.push_back(text.substr(0, 1));
      }
      text.remove_prefix(std::max<size_t>(length, 1));
    }
  }
  return parts;
}

}  // namespace trivet::text
