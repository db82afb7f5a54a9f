// The library's version.
#pragma once

#pragma GCC visibility push(default)
namespace trivet {

// Such as "0.1.0".
const char* version();

}  // namespace trivet
#pragma GCC visibility pop
