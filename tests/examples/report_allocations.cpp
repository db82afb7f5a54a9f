// Has an example say, as it ends, how often it allocated.
#include <iostream>

#include "runtime/allocations.h"

namespace {

const struct Report {
  ~Report() { std::cout << trivet::test::allocations << " allocations\n"; }
} kReport;

}  // namespace
