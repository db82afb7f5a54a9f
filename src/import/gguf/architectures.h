// The families of models that Trivet reads from GGUF. Each gives the logits.
#pragma once

#include <span>

#include "import/gguf/decoder.h"

namespace trivet::gguf {

struct Architecture {
  const char* name;
  Value (*build)(Decoder& decoder);
};

std::span<const Architecture> architectures();

}  // namespace trivet::gguf
