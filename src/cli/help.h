// What follows the options in each command's help.
#pragma once

namespace trivet::cli {

inline constexpr const char* kExamples = R"(Examples:
  trivet run resnet50.onnx parrot.jpg --labels synset.txt
  trivet inspect model.onnx
  trivet compile model.onnx -o model.trivet
  trivet bench model.trivet --threads 2
  trivet profile model.tflite --trace trace.json
  trivet verify model.onnx --backends opencl,cpu
  trivet quantize model.onnx --calibration pictures/ -o int8.trivet
  trivet generate model.gguf -p "Once upon a time"
  python -m trivet chat model.gguf
  trivet devices

`trivet COMMAND --help` says more. The exit status is 0 on success, 1 on failure and 2 on wrong
usage.)";

inline constexpr const char* kRunExamples = R"(
A FILE is .npy, .npz, an ONNX tensor (.pb), raw bytes (.raw, .bin, .dat), JPEG, PNG or BMP. Files
without NAME= fill the inputs in order, and a .npz file fills them by its arrays' names.

A picture is resized to the input, whose shape gives the layout. From its pixels, 0 to 255:
  value = (pixel * scale - mean) / std
Without those options, the model's own mean and std hold. If it has none, a quantised input of 8
bits takes the pixels over its whole range.

A folder, --each or --list makes a run for each file, and prints a line of JSON for each. A bad file
is reported, and the rest go on. The other FILEs hold for every run, and -o names a folder.

Examples:
  trivet run model.onnx x.npy
  trivet run bert.onnx input_ids=ids.npy attention_mask=mask.npy -o outputs.npz
  trivet run classifier.tflite photos/ --labels labels.txt > results.jsonl
  trivet run keywords.tflite features.npy --floats
  trivet run keywords.tflite features.npy --backends hexagon,cpu --pin IntegerSoftmax=cpu
  trivet run model.onnx x.npy --backends device --device-command ssh,board,trivet-device
  trivet run detector.onnx photo.jpg --bgr --scale 1 --shape 1x3x480x640
  trivet run imagenet.onnx parrot.jpg --labels synset.txt \
      --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225)";

inline constexpr const char* kInspectExamples = R"(
The arena is measured by one run on made-up inputs, as `trivet bench` makes them.

Examples:
  trivet inspect model.onnx
  trivet inspect bert.onnx --shape input_ids=1x384 --json
  trivet inspect model.onnx --dot | dot -Tsvg > model.svg)";

inline constexpr const char* kCompileExamples = R"(
A .trivet file starts at once, and runs on any processor. On one that lacks its target, the weights
are packed again at each start. The targets:
  x86-64  avx2, avxvnni, avx512, avx512vnni, avx512bf16
  Arm     neon (Cortex-A53, A72), neondot (Cortex-A55, A76), neoni8mm (Cortex-A510, A710)
  any     plain

--tune and --backends auto run the model here: on the FILEs, and otherwise on inputs that are made
up as `trivet bench` makes them.

Examples:
  trivet compile model.onnx -o model.trivet
  trivet compile model.tflite --target neondot -o model-for-the-board.trivet
  trivet compile model.onnx --backends opencl,cpu --tune -o model.trivet
  trivet compile bert.onnx --backends auto --shape input_ids=1x384 -o bert.trivet)";

inline constexpr const char* kBenchExamples = R"(
Inputs that no FILE gives are made up. A free size that --shape does not settle is 1 on an input's
first axis, and 128 on the others. A language model gets its rates for a prompt and for decoding.

Examples:
  trivet bench resnet50.onnx --threads 1
  trivet bench bert.onnx --shape input_ids=8x384
  trivet bench gpt2.onnx --shape length=1 --shape past=63 --shape total=64
  trivet bench vad.onnx sr=rate.npy --shape input=1x576 --shape state=2x1x128
  trivet bench llama.gguf --prompt-tokens 0 --decode-tokens 64 --depth 2048)";

inline constexpr const char* kProfileExamples = R"(
Inputs are made up as `trivet bench` makes them. Open a trace at ui.perfetto.dev or chrome://tracing.

Examples:
  trivet profile resnet50.onnx --threads 1
  trivet profile bert.onnx --shape input_ids=1x384 --json
  trivet profile model.tflite --trace trace.json
  trivet profile model.onnx --backends opencl,cpu --report report.html --verify)";

inline constexpr const char* kVerifyExamples = R"(
Each command runs as it does in the program, and is compared with the reference backend. Its own
error is on the reference's operands, and its accumulated one on the program's. An error is
max|a - b| / max|b|. Inputs are made up as `trivet bench` makes them.

Examples:
  trivet verify model.tflite x.npy --backends hexagon,cpu --reproducer fault/
  trivet verify model.onnx --precision relaxed --full-precision /head/Conv
  trivet verify model.onnx x.npy --expect outputs.npz)";

inline constexpr const char* kQuantizeExamples = R"(
A sample is a picture, a .npy file, or a .npz file with several inputs. Give pictures the options
that `trivet run` needs for them. The file takes and gives floats, as the model does.

Examples:
  trivet quantize model.onnx --calibration samples/ -o int8.trivet
  trivet quantize imagenet.onnx --calibration photos/ --keep-worst 2 -o int8.trivet \
      --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225)";

inline constexpr const char* kGenerateExamples = R"(
The prompt and its continuation go to standard output, and the rates to standard error. The prompt
may spell control tokens, and an empty one starts from BOS. Ctrl-C ends the text where it is.

Examples:
  trivet generate model.gguf -p "Once upon a time" -n 200 --temperature 0
  trivet generate model.gguf -f prompt.txt --context 8192 --stop "Question:" --seed 1)";

inline constexpr const char* kTokenizeExamples = R"(
The model needs no weights, and is not compiled.

Examples:
  trivet tokenize model.gguf -p "Hello, world"
  trivet tokenize model.gguf -f book.txt --json)";

inline constexpr const char* kPerplexityExamples = R"(
As in llama-perplexity, the text is cut into chunks, and the second half of each is scored.

Examples:
  trivet perplexity model.gguf -f book.txt
  trivet perplexity model.gguf -f book.txt --chunk 2048 --max-chunks 10 --json)";

inline constexpr const char* kDevicesExamples = R"(
Each device is started, and ended again.

Examples:
  trivet devices
  trivet devices --device-command adb,shell,/data/local/tmp/trivet-device)";

}  // namespace trivet::cli
