// trivet tokenize: a text's tokens, by a model's vocabulary.

#include "analysis/json.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/read.h"
#include "cli/text.h"

namespace trivet::cli {

void tokenize(const CommonOptions& common, const TokenizeOptions& options) {
  const Tokenizer tokenizer = load_tokenizer(common.model);
  const Tokens tokens = tokenizer.encode(read_text(options.text), options.encode);
  if (common.json) {
    print(Json::object({{"ids", Json::array(tokens, [](Token token) { return int64_t{token}; })}}));
    return;
  }
  for (const Token token : tokens) {
    fmt::print("{:>6}  '{}'\n", token, printable(tokenizer.piece(token)));
  }
}

}  // namespace trivet::cli
