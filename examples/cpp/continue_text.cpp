// Prints a language model's continuation of a text, as it comes.
//
//   ./continue_text model.gguf "Once upon a time"
#include <iostream>

#include "trivet/compile.h"
#include "trivet/error.h"
#include "trivet/generation.h"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: continue_text MODEL TEXT\n";
    return 1;
  }
  trivet::LanguageModel model(trivet::compile(argv[1]));
  trivet::Generation generation(model, argv[2], {.max_tokens = 100});
  std::cout << argv[2];
  while (!generation.finish()) {
    std::cout << generation.step() << std::flush;
  }
  std::cout << '\n';
} catch (const trivet::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
