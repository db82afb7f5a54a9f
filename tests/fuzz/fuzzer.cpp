// libFuzzer's program: `fuzzer --target=NAME FOLDER...`. scripts/fuzz runs it.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "fuzz/targets.h"
#include "trivet/error.h"

namespace {

const trivet::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  constexpr std::string_view kRecord = "--record-replies=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    for (const trivet::fuzz::Target& target : trivet::fuzz::kTargets) {
      chosen = argument == "--target=" + std::string(target.name) ? &target : chosen;
    }
    if (argument.starts_with(kRecord)) {
      trivet::fuzz::record_replies(argument.substr(kRecord.size()));
      std::exit(EXIT_SUCCESS);
    }
  }
  if (chosen == nullptr) {
    std::fputs("Usage: fuzzer --target=NAME [libFuzzer's arguments]\n", stderr);
    std::exit(EXIT_FAILURE);
  }
  trivet::fuzz::lower_limits();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen->feed(std::as_bytes(std::span(data, size)));
  } catch (const trivet::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
