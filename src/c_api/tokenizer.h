// A Tokenizer behind its C handle.
#pragma once

#include "trivet/tokenizer.h"
#include "trivet/trivet.h"

struct trivet_tokenizer {  // NOLINT(readability-identifier-naming)
  trivet::Tokenizer tokenizer;
};
