// trivet tokenize: a text's tokens, by a model's vocabulary.

#include "base/error.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/read.h"

namespace trivet::cli {

void tokenize(const CommonOptions& common, const TokenizeOptions& options) {
  const Tokenizer tokenizer = load_tokenizer(common.model);
  const Tokens tokens = tokenizer.encode(read_text(options.text), options.encode);
  if (common.json) {
    Json::object({{"ids", Json::array(tokens, [](Token token) { return int64_t{token}; })}})
        .print();
    return;
  }
  for (const Token token : tokens) {
    fmt::print("{:>6}  '{}'\n", token, printable(tokenizer.piece(token)));
  }
}

}  // namespace trivet::cli
