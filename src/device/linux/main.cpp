// trivet-device: the server, over standard input and output.
#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "device/linux/linux_platform.h"
#include "trivet/version.h"

namespace {

constexpr const char* kUsage =
    "trivet-device runs a model's partitions for Trivet's `device` backend, which starts it and\n"
    "speaks to it over standard input and output. To use this machine from another:\n"
    "  trivet run MODEL --backends device --device-command ssh,THIS-MACHINE,trivet-device\n";

}  // namespace

int main(int argc, char** argv) {
  const std::string_view option = argc == 2 ? argv[1] : "";
  if (option == "--version") {
    std::printf("trivet-device %s, protocol %u\n", trivet::version(), trivet::device::kVersion);
    return 0;
  }
  if (argc > 1 || isatty(STDIN_FILENO) != 0) {
    std::fputs(kUsage, option == "--help" ? stdout : stderr);
    return option == "--help" ? 0 : 2;
  }
  trivet::device::exit_with_host();
  trivet::device::LinuxPlatform platform;
  if (!serve(platform)) {
    std::fputs("trivet-device: a request was garbled\n", stderr);
    return 1;
  }
  return 0;
}
