// What the fuzzer feeds, and what its findings are replayed on. A target may throw an Error.
// Anything else that it throws is a finding, as is a crash, a hang or a sanitiser's report.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace trivet::fuzz {

using Bytes = std::span<const std::byte>;

// These compile or load a model, and run it.
void feed_onnx(Bytes file);
void feed_tflite(Bytes file);
void feed_gguf(Bytes file);
void feed_trivet(Bytes file);

// A .npy or .npz file.
void feed_arrays(Bytes file);

// Metadata as keys and values, each ended by a zero byte and 0xff; then a text.
void feed_tokenizer(Bytes input);

// All that a host says to a device, and all that a device answers.
void feed_device(Bytes requests);
void feed_host(Bytes replies);

// Keeps what a real device answers, which is the seed for `feed_host`.
void record_replies(const std::filesystem::path& file);

// So that whatever a target still takes long over, or much memory for, is past a limit.
void lower_limits();

struct Target {
  std::string_view name;
  void (*feed)(Bytes);
};

inline constexpr std::array<Target, 8> kTargets = {{{"onnx", feed_onnx},
                                                    {"tflite", feed_tflite},
                                                    {"gguf", feed_gguf},
                                                    {"trivet", feed_trivet},
                                                    {"arrays", feed_arrays},
                                                    {"tokenizer", feed_tokenizer},
                                                    {"device", feed_device},
                                                    {"host", feed_host}}};

}  // namespace trivet::fuzz
