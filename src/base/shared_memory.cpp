#include "base/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"

namespace trivet {

Buffer make_shared_memory(size_t bytes) {
  const Descriptor file(memfd_create("trivet", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.is_open() || ftruncate(file.number(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    const std::string reason = std::generic_category().message(errno);
    fail(ErrorCode::limit, "cannot make {} bytes of shared memory: {}", bytes, reason);
  }
  return Buffer::map(file.number(), Access::read_write);
}

}  // namespace trivet
