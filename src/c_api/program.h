// A Program behind its C handle, with its descriptions in C's terms.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "trivet/program.h"
#include "trivet/trivet.h"

struct trivet_program {  // NOLINT(readability-identifier-naming)
  using Infos = std::vector<trivet_tensor_info>;

  explicit trivet_program(trivet::Program source);
  trivet_program(const trivet_program&) = delete;
  trivet_program& operator=(const trivet_program&) = delete;

  trivet::Program program;
  std::vector<Infos> inputs;  // for each entry point
  std::vector<Infos> outputs;
  Infos states;
  std::vector<trivet_placement> placement;

 private:
  Infos describe(const std::vector<trivet::TensorInfo>& tensors);

  // What the records point to, beside the program's own strings.
  std::deque<trivet::Shape> shapes_;
  std::deque<std::vector<const char*>> name_lists_;
  std::deque<std::string> names_;
};
