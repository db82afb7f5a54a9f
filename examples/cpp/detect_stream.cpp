// Streams video through an SSD detector with int8 scores, and prints each frame's best detection.
// Nothing is allocated after the first frame.
//
//   ffmpeg -i film.mp4 -s 640x480 -f rawvideo -pix_fmt nv12 - | ./detect_stream ssd.tflite 640 480
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <string>

#include "trivet/compile.h"
#include "trivet/image.h"
#include "trivet/stream.h"

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fputs("Usage: detect_stream MODEL WIDTH HEIGHT < NV12_FRAMES\n", stderr);
    return 2;
  }
  const trivet::Program program = trivet::compile(argv[1]);
  trivet::Executor executor(program);

  const trivet::TensorInfo& input = program.inputs().at(0);
  trivet::ImageConverter converter(input, {.fit = trivet::Fit::letterbox});
  trivet::Image image{trivet::PixelFormat::nv12, std::stoi(argv[2]), std::stoi(argv[3])};
  std::vector<std::byte> camera(image.width * image.height * 3 / 2);
  image.pixels = camera;

  const auto source = [&](trivet::NamedTensors& inputs) {
    if (std::fread(camera.data(), camera.size(), 1, stdin) != 1) {
      return false;
    }
    inputs.resize(1);
    inputs[0].name = input.name;
    converter.convert(image, inputs[0].tensor);
    return true;
  };

  // [1, anchors, classes], of which class 0 is the background.
  const trivet::TensorInfo& scores = program.outputs().at(0);
  const trivet::Quantization scheme = scores.quantization.value_or(trivet::Quantization{{1}, {0}});
  const auto sink = [&](uint64_t frame, const trivet::NamedTensors& outputs) {
    const std::span<const int8_t> all = outputs[0].tensor.values<int8_t>();
    const auto classes = static_cast<size_t>(outputs[0].tensor.shape().back());
    size_t best = 1;
    for (size_t i = 0; i < all.size(); ++i) {
      best = i % classes != 0 && all[i] > all[best] ? i : best;
    }
    std::printf("frame %" PRIu64 ": class %zu, score %.2f\n", frame, best % classes,
                scheme.scales[0] * static_cast<float>(all[best] - scheme.zero_points[0]));
    return true;
  };

  trivet::stream(executor, source, sink, {.run = {.outputs = {scores.name}}});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
