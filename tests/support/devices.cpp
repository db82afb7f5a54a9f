#include "support/devices.h"

#include <cstdlib>
#include <sstream>

#include "base/child_process.h"

namespace trivet::test {

bool Way::is_built() const {
  return backend != "hexagon" || exists(own_folder() / "trivet-device-hexagon");
}

CompileOptions Way::options() const {
  CompileOptions options{.backends = {backend}};
  const char* setting = std::getenv("TRIVET_TEST_DEVICE");
  if (over_streams && backend == "hexagon") {
    options.device_command = {"qemu-hexagon", own_folder() / "trivet-device-hexagon"};
  } else if (over_streams) {
    std::istringstream words(setting != nullptr ? setting
                                                : (own_folder() / "trivet-device").string());
    for (std::string word; std::getline(words, word);) {
      options.device_command.push_back(word);
    }
  }
  return options;
}

}  // namespace trivet::test
