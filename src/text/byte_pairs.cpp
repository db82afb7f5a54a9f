// Byte-level BPE: a text is cut into words, whose bytes join in the order of a list of merges.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/utf8.h"
#include "text/list.h"
#include "text/merge.h"
#include "text/pre_tokenizer.h"
#include "text/scheme.h"

namespace trivet::text {
namespace {

// A byte that is a visible character of Latin-1 is spelled as that character. The other 68 take
// the characters from U+0100 on, in their order.
constexpr char32_t kFirstStandIn = 0x100;
constexpr auto kHiddenBytes = [] {
  std::array<char, 68> hidden{};
  size_t count = 0;
  for (int byte = 0; byte < 256; ++byte) {
    if (byte <= ' ' || (byte >= 0x7f && byte <= 0xa0) || byte == 0xad) {
      hidden[count++] = static_cast<char>(byte);
    }
  }
  return hidden;
}();

std::string bytes_spelled(std::string_view spelling) {
  std::string bytes;
  while (!spelling.empty()) {
    const auto [code, length] = first_character(spelling);
    const std::string_view character = spelling.substr(0, std::max<size_t>(length, 1));
    if (length == 0 || code >= kFirstStandIn + kHiddenBytes.size()) {
      bytes += character;
    } else {
      bytes += code < kFirstStandIn ? static_cast<char>(code) : kHiddenBytes[code - kFirstStandIn];
    }
    spelling.remove_prefix(character.size());
  }
  return bytes;
}

// A pair is known by the token that it makes, and by where that is split.
struct Merge {
  uint64_t pair;
  float rank;
};

uint64_t pair_of(Token joined, size_t left_length) {
  return (static_cast<uint64_t>(joined) << 32) | left_length;
}

// Sorted by pair.
std::vector<Merge> read_merges(const Keys& keys, const Vocabulary& vocabulary) {
  std::string_view list = keys.text("tokenizer.ggml.merges");
  std::vector<Merge> merges;
  merges.reserve(std::ranges::count(list, '\n'));
  while (!list.empty()) {
    const std::string line = take_element(list);
    const std::string_view both = line;
    const size_t space = both.find(' ', 1);
    if (space == std::string_view::npos) {
      fail(ErrorCode::malformed, "tokenizer.ggml.merges holds '{:.40}', which is no pair", both);
    }
    const std::string left = bytes_spelled(both.substr(0, space));
    if (const auto joined = vocabulary.find(left + bytes_spelled(both.substr(space + 1)))) {
      merges.push_back({pair_of(*joined, left.size()), static_cast<float>(merges.size())});
    }
  }
  std::sort(merges.begin(), merges.end(), [](const Merge& a, const Merge& b) {
    return a.pair != b.pair ? a.pair < b.pair : a.rank < b.rank;
  });
  return merges;
}

class BytePairs final : public Encoder {
 public:
  BytePairs(const Keys& keys, const Vocabulary& vocabulary)
      : vocabulary_(vocabulary),
        pre_tokenizer_(keys.text("tokenizer.ggml.pre")),
        merges_(read_merges(keys, vocabulary)) {
    if (keys.text("tokenizer.ggml.merges").empty()) {
      fail(ErrorCode::malformed, "tokenizer.ggml.merges is missing or empty");
    }
  }

  void encode(std::string_view text, Tokens& tokens) const override {
    const RankPair rank_of = std::bind_front(&BytePairs::rank, this);
    std::vector<std::string_view> symbols;
    for (const std::string_view word : pre_tokenizer_.split(text)) {
      symbols.clear();
      if (pre_tokenizer_.takes_whole_words() && vocabulary_.find(word)) {
        symbols.push_back(word);
      } else {
        for (const char& byte : word) {
          symbols.emplace_back(&byte, 1);
        }
        merge(symbols, rank_of);
      }
      for (const std::string_view symbol : symbols) {
        vocabulary_.append(symbol, tokens);
      }
    }
  }

  bool adds_bos() const override { return pre_tokenizer_.adds_bos(); }

 private:
  std::optional<float> rank(std::string_view joined, size_t left_length) const {
    const std::optional<Token> token = vocabulary_.find(joined);
    if (!token) {
      return std::nullopt;
    }
    const uint64_t pair = pair_of(*token, left_length);
    const auto found = std::ranges::lower_bound(merges_, pair, {}, &Merge::pair);
    return found != merges_.end() && found->pair == pair ? std::optional(found->rank)
                                                         : std::nullopt;
  }

  const Vocabulary& vocabulary_;
  PreTokenizer pre_tokenizer_;
  std::vector<Merge> merges_;
};

}  // namespace

const Scheme kBytePairs = {
    .unspell =
        [](std::string_view spelling, TokenType type) {
          return type == TokenType::normal ? bytes_spelled(spelling) : std::string(spelling);
        },
    .make_encoder = [](const Keys& keys, const Vocabulary& vocabulary) -> std::unique_ptr<Encoder> {
      return std::make_unique<BytePairs>(keys, vocabulary);
    },
};

}  // namespace trivet::text
