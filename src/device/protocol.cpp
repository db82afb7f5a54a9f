#include "device/protocol.h"

#include "device/checksum.h"

namespace trivet::device {

uint32_t catalogue_fingerprint() {
  uint32_t checksum = 0;
  for (const auto& [name, bytes] : kernels::kernel_infos()) {
    for (const char* letter = name; *letter != '\0'; ++letter) {
      checksum = extend_checksum(checksum, bytes_of(*letter));
    }
    checksum = extend_checksum(checksum, bytes_of(bytes));
  }
  return checksum;
}

}  // namespace trivet::device
