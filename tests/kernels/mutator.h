// Makes new commands out of old ones, knowing nothing of their fields.
#pragma once

#include <random>

#include "kernels/command.h"

namespace trivet::test {

class Mutator {
 public:
  explicit Mutator(uint64_t seed) : engine_(seed) {}

  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }

  // Makes a few changes. Mostly the count of tasks then follows, so that it refuses none of them.
  void mutate(kernels::Command& command, const kernels::MicroKernels& micro);

 private:
  int64_t changed(int64_t value);
  template <class Field>
  void change_field(kernels::Command& command);
  void change_together(kernels::Command& command);
  void change_operand(kernels::Command& command);

  std::mt19937_64 engine_;
};

}  // namespace trivet::test
