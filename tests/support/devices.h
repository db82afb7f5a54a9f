// The ways by which tests reach a device.
#pragma once

#include <array>
#include <ostream>

#include "trivet/compile.h"

namespace trivet::test {

struct Way {
  std::string backend;
  bool over_streams = false;

  // Only Hexagon's program may not be.
  bool is_built() const;

  // Over streams, `device` is the command that TRIVET_TEST_DEVICE has, one word to a line, or else
  // this build's.
  CompileOptions options() const;

  friend void PrintTo(const Way& way, std::ostream* out) {
    *out << way.backend << (way.over_streams ? "_over_streams" : "");
  }
};

inline const std::array<Way, 4> kWays = {
    {{"device"}, {"device", true}, {"hexagon"}, {"hexagon", true}}};

}  // namespace trivet::test
