#include "trivet/buffer.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"

namespace trivet {
namespace {

[[noreturn]] void fail_system(const char* action, int descriptor) {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorCode::bad_argument, "cannot {} descriptor {}: {}", action, descriptor, reason);
}

struct Mapping {
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (address != MAP_FAILED) {
      munmap(address, length);
    }
  }

  void* address = MAP_FAILED;
  size_t length = 0;
  Descriptor descriptor;
};

bool synchronise(int descriptor, uint64_t moment, Access access) {
  const dma_buf_sync request{moment |
                             (access == Access::read ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_RW)};
  while (ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &request) != 0) {
    if (errno != EINTR && errno != EAGAIN) {
      return false;
    }
  }
  return true;
}

// Nothing but a dma-buf answers its calls.
bool is_dma_buf(int descriptor) {
  return synchronise(descriptor, DMA_BUF_SYNC_START, Access::read) &&
         synchronise(descriptor, DMA_BUF_SYNC_END, Access::read);
}

}  // namespace

Buffer::Buffer(std::span<std::byte> bytes, Access access, std::shared_ptr<const void> owner)
    : bytes_(bytes), whole_(bytes), access_(access), owner_(std::move(owner)) {
  if (bytes.data() == nullptr && !bytes.empty()) {
    fail(ErrorCode::bad_argument, "a buffer of {} bytes has a null pointer", bytes.size());
  }
}

Buffer Buffer::writable(std::span<std::byte> bytes, std::shared_ptr<const void> owner) {
  return {bytes, Access::read_write, std::move(owner)};
}

Buffer Buffer::read_only(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  return {{const_cast<std::byte*>(bytes.data()), bytes.size()}, Access::read, std::move(owner)};
}

Buffer Buffer::map(int descriptor, Access access, size_t offset, size_t bytes) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) {
    fail_system("map", descriptor);
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (offset >= size || bytes > size - offset) {
    fail(ErrorCode::bad_argument, "descriptor {} has {} bytes, too few for {} from offset {} on",
         descriptor, size, bytes > 0 ? std::to_string(bytes) : "any", offset);
  }
  bytes = bytes > 0 ? bytes : size - offset;

  const size_t within_page = offset % sysconf(_SC_PAGESIZE);
  const auto mapping = std::make_shared<Mapping>();
  mapping->length = within_page + bytes;
  mapping->address =
      mmap(nullptr, mapping->length, access == Access::read ? PROT_READ : PROT_READ | PROT_WRITE,
           MAP_SHARED, descriptor, static_cast<off_t>(offset - within_page));
  if (mapping->address == MAP_FAILED) {
    fail_system("map", descriptor);
  }
  mapping->descriptor = Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!mapping->descriptor.is_open()) {
    fail_system("keep", descriptor);
  }
  Buffer buffer({static_cast<std::byte*>(mapping->address) + within_page, bytes}, access, mapping);
  buffer.descriptor_ = mapping->descriptor.number();
  buffer.offset_ = offset;
  buffer.is_dma_buf_ = is_dma_buf(descriptor);
  return buffer;
}

// Its size is sealed, so whoever maps it cannot make this process fault.
Buffer Buffer::shared(size_t bytes) {
  const Descriptor file(memfd_create("trivet", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.is_open() ||
      ftruncate(file.number(), static_cast<off_t>(std::max<size_t>(bytes, 1))) != 0 ||
      fcntl(file.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    const std::string reason = std::generic_category().message(errno);
    fail(ErrorCode::limit, "cannot make {} bytes of shared memory: {}", bytes, reason);
  }
  return map(file.number(), Access::read_write).part(0, bytes);
}

Buffer Buffer::part(size_t offset, size_t bytes) const {
  if (offset > size() || bytes > size() - offset) {
    fail(ErrorCode::bad_argument, "a buffer has {} bytes, too few for {} from offset {} on", size(),
         bytes, offset);
  }
  Buffer result = *this;
  result.bytes_ = bytes_.subspan(offset, bytes);
  return result;
}

Buffer Buffer::whole() const {
  Buffer result = *this;
  result.bytes_ = whole_;
  return result;
}

void Buffer::begin_use(Access access) const {
  if (is_dma_buf_ && !synchronise(descriptor_, DMA_BUF_SYNC_START, access)) {
    fail_system("synchronise the dma-buf of", descriptor_);
  }
}

void Buffer::end_use(Access access) const noexcept {
  if (is_dma_buf_) {
    synchronise(descriptor_, DMA_BUF_SYNC_END, access);
  }
}

}  // namespace trivet
