#include "base/descriptor.h"

#include <unistd.h>

namespace trivet {

Descriptor::~Descriptor() {
  if (is_open()) {
    close(number_);
  }
}

}  // namespace trivet
