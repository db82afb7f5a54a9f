// Compiles the demo's model into a .trivet file, then starts from that and classifies a picture.
//
//   ./compile_once fashion.onnx fashion.trivet t-shirt.raw
#include <algorithm>
#include <fstream>
#include <iostream>

#include "trivet/compile.h"
#include "trivet/error.h"
#include "trivet/executor.h"
#include "trivet/load.h"

int main(int argc, char** argv) try {
  trivet::Tensor picture(trivet::DataType::f32, {1, 1, 28, 28});
  if (argc != 4 || !std::ifstream(argv[3], std::ios::binary)
                        .read(reinterpret_cast<char*>(picture.data()), picture.byte_size())) {
    std::cerr << "Usage: compile_once MODEL OUT.trivet PICTURE.raw, which is 784 floats\n";
    return 1;
  }
  trivet::compile(argv[1]).save(argv[2]);

  // An application ships that file, and does only what follows.
  trivet::Executor executor(trivet::load(argv[2]));
  const trivet::NamedTensors outputs = executor.run({{"picture", picture}});
  const std::span<const float> scores = outputs[0].tensor.values<float>();
  std::cout << "class " << std::ranges::max_element(scores) - scores.begin() << '\n';
} catch (const trivet::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
