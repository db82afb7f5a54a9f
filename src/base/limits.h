// Holding what a file asks for against the limits.
#pragma once

#include <string_view>

#include "trivet/limits.h"

namespace trivet {

[[noreturn]] void fail_limit(Limit limit, size_t amount, std::string_view subject);

// The message reads as "`subject` has 40 axes", and says how to raise the limit.
inline void expect_within(Limit limit, size_t amount, std::string_view subject) {
  if (amount > get_limit(limit)) {
    fail_limit(limit, amount, subject);
  }
}

}  // namespace trivet
