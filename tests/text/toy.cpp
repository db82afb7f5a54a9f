#include "text/toy.h"

#include <fmt/core.h>

#include "text/list.h"
#include "trivet/builder.h"
#include "trivet/compile.h"

namespace trivet::test {

Metadata toy_vocabulary(const std::vector<std::string>& words) {
  Metadata metadata = {{"tokenizer.ggml.model", "llama"}};
  int score = 0;
  const auto add = [&](const std::string& spelling, const char* type) {
    text::append_element(metadata["tokenizer.ggml.tokens"], spelling);
    text::append_element(metadata["tokenizer.ggml.token_type"], type);
    text::append_element(metadata["tokenizer.ggml.scores"], std::to_string(score--));
  };
  add("<unk>", "2");
  add("<s>", "3");
  add("</s>", "3");
  for (int byte = 0; byte < 256; ++byte) {
    add(fmt::format("<0x{:02X}>", byte), "6");
  }
  for (const std::string& word : words) {
    add(word, "1");
  }
  return metadata;
}

Program toy_program(const std::vector<std::string>& words) {
  const int64_t size = kFirstWord + std::ssize(words);
  Tensor table = Tensor::zeros(DataType::f32, {size, size});
  for (int64_t token = 0; token < size; ++token) {
    const int64_t next = token >= kFirstWord && token + 1 < size ? token + 1 : kFirstWord;
    table.values<float>()[(token * size) + next] = 10;
  }
  Graph graph;
  const Value tokens = graph.input("tokens", DataType::i32, {Dim::symbol("count")});
  graph.input("position", DataType::i32, {});
  const Value wanted = graph.input("wanted", DataType::i32, {Dim::symbol("rows")});
  graph.output("logits", gather(graph.constant(Constant(table)), gather(tokens, wanted)));
  graph.metadata() = toy_vocabulary(words);
  return compile(graph);
}

}  // namespace trivet::test
