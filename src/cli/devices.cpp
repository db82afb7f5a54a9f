// trivet devices: the backends that can run here, and why the others cannot.

#include "trivet/devices.h"

#include "analysis/json.h"
#include "cli/commands.h"
#include "cli/text.h"

namespace trivet::cli {

void devices(const CommonOptions& common) {
  const std::vector<BackendStatus> found = trivet::devices(common.compile.device_command);
  if (common.json) {
    const auto status_json = [](const BackendStatus& status) {
      return Json::object(
          {{"name", status.name}, {"usable", status.usable}, {"detail", status.detail}});
    };
    return print(Json::object({{"backends", Json::array(found, status_json)}}));
  }
  Table table;
  for (const auto& [name, usable, detail] : found) {
    table.push_back({name, usable ? "usable" : "not usable", detail});
  }
  print_table(table);
}

}  // namespace trivet::cli
