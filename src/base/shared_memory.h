// Memory that another process can map.
#pragma once

#include "trivet/buffer.h"

namespace trivet {

// Its size is sealed, so whoever maps it cannot make this process fault. Throws `limit`.
Buffer make_shared_memory(size_t bytes);

}  // namespace trivet
