// The targets that take files.
#include <xxhash.h>

#include <cstring>

#include "compiler/measure/samples.h"
#include "fuzz/targets.h"
#include "import/gguf/importer.h"
#include "import/tflite/importer.h"
#include "io/conversion.h"
#include "io/npy.h"
#include "io/npz.h"
#include "program/file/image.h"
#include "trivet/generation.h"
#include "trivet/load.h"

namespace trivet::fuzz {
namespace {

constexpr double kSecondsForRuns = 0.1;
const ExecutorOptions kExecutor{.threads = 1, .memory_budget = size_t{16} << 20};

void generate(const Program& program) {
  LanguageModel model(program, {.context = 64, .executor = kExecutor});
  const RunOptions run{.deadline = deadline_after(kSecondsForRuns)};
  model.feed(Tokens{0, 1, 2}, 2, run);
  Generation generation(model, "a b", {.max_tokens = 2, .sampling = {.seed = 1}, .run = run});
  while (!generation.finish()) {
    generation.step();
  }
}

// Twice, for the states' sake.
void run(const Program& program) {
  if (is_language_model(program)) {
    return generate(program);
  }
  Executor executor(program, kExecutor);
  RunOptions options{.deadline = deadline_after(kSecondsForRuns)};
  for (size_t entry = 0; entry < program.entry_points().size(); ++entry) {
    const NamedTensors inputs = complete_inputs(program, entry, {});
    options.entry_point = program.entry_points()[entry].name;
    executor.run(inputs, options);
    executor.run(inputs, options);
  }
}

// The size chooses the way, so that a mutation can change it.
void compile_and_run(Bytes file) {
  const size_t way = file.size() % 8;
  run(compile(file, {.backends = {way == 0 ? "reference" : "cpu"}, .optimize = way != 1}));
}

}  // namespace

void feed_onnx(Bytes file) {
  if (!tflite::is_model(file) && !gguf::is_model(file) && !file::is_program(file)) {
    compile_and_run(file);
  }
}

void feed_tflite(Bytes file) {
  if (tflite::is_model(file)) {
    compile_and_run(file);
  }
}

void feed_gguf(Bytes file) {
  if (gguf::is_model(file)) {
    compile_and_run(file);
  }
}

// Whoever crafts a file can also make its checksum.
void feed_trivet(Bytes file) {
  std::vector<std::byte> bytes(file.begin(), file.end());
  if (file::Header header; bytes.size() >= sizeof(header)) {
    std::memcpy(&header, bytes.data(), sizeof(header));
    header.file_bytes = bytes.size();
    header.weights_start = std::clamp(header.weights_start, sizeof(header), bytes.size());
    std::memcpy(bytes.data(), &header, sizeof(header));
    std::vector<std::byte> summed(bytes.data(), bytes.data() + header.weights_start);
    summed.erase(summed.begin() + offsetof(file::Header, checksum),
                 summed.begin() + sizeof(header));
    header.checksum = XXH3_64bits(summed.data(), summed.size());
    std::memcpy(bytes.data(), &header, sizeof(header));
  }
  run(load(bytes));
}

void feed_arrays(Bytes file) {
  const NamedTensors arrays =
      io::is_zip(file) ? io::read_npz(file) : NamedTensors{{"x", io::read_npy(file)}};
  io::write_npz(arrays);
  for (const NamedTensor& array : arrays) {
    io::convert_input(array.tensor, file.size() % 2 == 0 ? DataType::f16 : DataType::i8);
  }
}

void feed_tokenizer(Bytes input) {
  constexpr std::string_view kEnd("\0\xff", 2);
  std::vector<std::string> parts;
  std::string_view text = io::as_text(input);
  for (size_t end = text.find(kEnd); end != std::string_view::npos; end = text.find(kEnd)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + kEnd.size());
  }
  Metadata metadata;
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    metadata[parts[i]] = parts[i + 1];
  }
  const Tokenizer tokenizer(metadata);
  for (const bool special : {false, true}) {
    tokenizer.decode(tokenizer.encode(text, {.bos = special, .control = special}), {special});
  }
  tokenizer.decode(Tokens(text.begin(), text.end()));
}

}  // namespace trivet::fuzz
