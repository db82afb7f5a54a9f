#include "cli/trace.h"

#include <fmt/core.h>

#include <map>

#include "analysis/json.h"
#include "backend/backend.h"
#include "cli/profile_text.h"

namespace trivet::cli {
namespace {

constexpr double kMicrosecondsInASecond = 1e6;

// A backend's threads or its queue, and then its transfers, if it has any.
std::vector<std::string> lanes_of(const Backend& backend, int threads) {
  std::vector<std::string> lanes = {backend.is_remote()    ? "server"
                                    : backend.has_device() ? "queue"
                                                           : "caller"};
  while ((backend.is_remote() || &backend == &cpu_backend()) && std::ssize(lanes) < threads) {
    lanes.push_back(fmt::format("worker {}", lanes.size()));
  }
  if (backend.has_device()) {
    lanes.emplace_back("transfers");
  }
  return lanes;
}

}  // namespace

std::string chrome_trace(const Profile& profile) {
  std::string events;
  const auto add = [&](const Json::Fields& event) {
    events += (events.empty() ? "" : ",\n") + Json::object(event).text();
  };
  std::map<std::string, int64_t> processes;
  for (const TracedTask& task : profile.trace) {
    const CommandProfile& command = profile.commands[task.command];
    const Backend& backend = find_backend(command.backend);
    const std::vector<std::string> lanes = lanes_of(backend, profile.threads);
    const auto [entry, is_new] = processes.try_emplace(command.backend, std::ssize(processes) + 1);
    const int64_t process = entry->second;
    const auto label = [&](const char* what, size_t lane, const std::string& text) {
      add({{"ph", "M"},
           {"name", what},
           {"pid", process},
           {"tid", lane},
           {"args", Json::object({{"name", text}})}});
    };
    if (is_new) {
      label("process_name", 1, command.backend);
      for (size_t lane = 1; lane <= lanes.size(); ++lane) {  // 0 is taken for idle
        label("thread_name", lane, lanes[lane - 1]);
      }
    }
    const bool is_transfer = backend.has_device() && !command.remote;
    add({{"ph", "X"},
         {"name", command.kernel},
         {"cat", command.backend},
         {"pid", process},
         {"tid", is_transfer ? std::ssize(lanes) : task.thread + 1},
         {"ts", task.start * kMicrosecondsInASecond},
         {"dur", task.seconds * kMicrosecondsInASecond},
         {"args", Json::object({{"command", task.command},
                                {"node", command.node.name},
                                {"sources", Json::array(command.node.sources)},
                                {"shapes", describe_shapes(command.node)}})}});
  }
  return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + events + "\n]}\n";
}

}  // namespace trivet::cli
