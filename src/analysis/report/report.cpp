#include "trivet/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/json.h"
#include "analysis/report/diagram.h"
#include "base/error.h"
#include "program/assemble.h"
#include "program/find_name.h"
#include "program/reassemble.h"
#include "trivet/version.h"

namespace trivet {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kFiles = {
#include "report/page_files.inc"
};

std::string_view text_of(std::string_view name) {
  return std::ranges::find(kFiles, name, &File::name)->text;
}

// What the commands of one vertex did together.
struct Work {
  std::vector<std::string> kernels;
  double seconds = 0;
  Cost cost;
  std::optional<size_t> joined_to;  // the vertex whose commands do its work
  const CheckedCommand* check = nullptr;
};

class Page {
 public:
  Page(const Program& program, const Profile& profile, const ReportOptions& options)
      : program_(program), profile_(profile) {
    Blueprint blueprint = read_blueprint(program);
    Weights weights(Weights::Source::lasting);
    assemble(blueprint, weights);
    const size_t entry = find_entry_point(blueprint.entries, options.entry_point);
    vertices_ = draw(*blueprint.entries[entry].graph, blueprint.records);
    works_.resize(vertices_.size());
    for (size_t number = 0; number < vertices_.size(); ++number) {
      if (const Vertex& vertex = vertices_[number]; vertex.place) {
        by_place_[*vertex.place] = number;
      } else if (!vertex.is_terminal) {
        by_name_[vertex.name] = number;
      }
    }
    for (const CommandProfile& command : profile.commands) {
      add(command);
    }
    if (options.verification != nullptr) {
      for (const CheckedCommand& check : options.verification->commands) {
        const auto place = check.places.empty() ? std::nullopt : std::optional(check.places.back());
        works_[vertex_of(place, check.node)].check = &check;
      }
    }
  }

  Json nodes() const {
    std::vector<Json> all;
    all.reserve(vertices_.size());
    for (size_t number = 0; number < vertices_.size(); ++number) {
      all.push_back(node_json(vertices_[number], works_[number]));
    }
    return Json::array(all);
  }

  // When each command began in the traced run.
  Json arena() const {
    std::vector<TracedTask> tasks = profile_.trace;
    std::ranges::stable_sort(tasks, {}, &TracedTask::start);
    const auto repeats = std::ranges::unique(tasks, {}, &TracedTask::command);
    tasks.erase(repeats.begin(), repeats.end());
    return Json::array(tasks, [&](const TracedTask& task) {
      const ObservedNode& node = profile_.commands[task.command].node;
      return Json::object({{"start", task.start},
                           {"bytes", node.live_bytes},
                           {"node", vertex_of(node.place, node.name)}});
    });
  }

  std::string layout() const { return lay_out(vertices_); }

 private:
  size_t vertex_of(std::optional<size_t> place, const std::string& name) const {
    if (place ? !by_place_.contains(*place) : !by_name_.contains(name)) {
      fail(ErrorCode::bad_argument,
           "node '{}' was measured, but is not of this program and entry point", name);
    }
    return place ? by_place_.at(*place) : by_name_.at(name);
  }

  void add(const CommandProfile& command) {
    const size_t number = vertex_of(command.node.place, command.node.name);
    Work& work = works_[number];
    if (std::ranges::count(work.kernels, command.kernel) == 0) {
      work.kernels.push_back(command.kernel);
    }
    work.seconds += command.seconds;
    work.cost.bytes += command.cost.bytes;
    work.cost.multiply_adds += command.cost.multiply_adds;
    work.cost.arithmetic =
        command.cost.multiply_adds > 0 ? command.cost.arithmetic : work.cost.arithmetic;
    for (const size_t place : command.node.joined) {
      works_[vertex_of(place, command.node.name)].joined_to = number;
    }
  }

  Json node_json(const Vertex& vertex, const Work& work) const {
    const NodePlacement placed =
        vertex.place ? program_.placement()[*vertex.place] : NodePlacement();
    const Json check = work.check == nullptr
                           ? Json()
                           : Json::object({{"own", work.check->own_error},
                                           {"accumulated", work.check->accumulated_error},
                                           {"faulty", work.check->faulty()}});
    return Json::object({{"name", printable(vertex.name)},
                         {"op", vertex.op},
                         {"type", printable(vertex.type)},
                         {"terminal", vertex.is_terminal},
                         {"predecessors", Json::array(vertex.predecessors)},
                         {"sources", Json::array(placed.sources, printable)},
                         {"backend", placed.backend},
                         {"reason", printable(placed.reason)},
                         {"kernels", Json::array(work.kernels)},
                         {"joinedTo", work.joined_to ? Json(*work.joined_to) : Json()},
                         {"seconds", work.seconds},
                         {"operations", 2 * work.cost.multiply_adds},
                         {"integer", !is_float(work.cost.arithmetic)},
                         {"bytes", work.cost.bytes},
                         {"check", check}});
  }

  const Program& program_;
  const Profile& profile_;
  std::vector<Vertex> vertices_;
  std::vector<Work> works_;
  std::map<size_t, size_t> by_place_;
  std::map<std::string, size_t> by_name_;  // those that the executor runs
};

// Sentences on the first NaN and the first infinity.
std::vector<std::string> remarks_on(const Verification& found) {
  std::vector<std::string> remarks;
  for (const auto& [first, what] :
       {std::pair{found.first_nan, "NaN"}, {found.first_infinity, "infinity"}}) {
    if (first) {
      remarks.push_back(fmt::format("The first {} is in '{}'{}.", what,
                                    printable(found.commands[first->command].node),
                                    first->in_reference_too ? ", on the reference too" : ""));
    }
  }
  return remarks;
}

// Without a '<', nothing in it can end the script that holds it.
std::string as_script(const Json& data) {
  std::string text;
  for (const char character : data.text()) {
    text += character == '<' ? "\\u003c" : std::string(1, character);
  }
  return text;
}

}  // namespace

std::string html_report(const Program& program, const Profile& profile, const Peaks& peaks,
                        const ReportOptions& options) {
  const Page page(program, profile, options);
  const Verification* verification = options.verification;
  const Json data = Json::object({
      {"title", printable(options.title)},
      {"version", version()},
      {"instructionSet", program.instruction_set()},
      {"threads", int64_t{profile.threads}},
      {"runSeconds", profile.run_seconds},
      {"weightBytes", program.weight_bytes()},
      {"measurement", printable(program.measurement())},
      {"peaks", Json::object({{"floats", std::max(peaks.float_operations, peaks.bf16_operations)},
                              {"integers", peaks.integer_operations},
                              {"bytes", peaks.memory_bytes}})},
      {"fault", verification != nullptr ? Json(verification->fault) : Json()},
      {"remarks",
       Json::array(verification != nullptr ? remarks_on(*verification) : remarks_on({}))},
      {"nodes", page.nodes()},
      {"arena", page.arena()},
      {"layout", page.layout()},
  });
  std::string scripts;
  for (const char* name : {"shared.js", "graph.js", "charts.js", "table.js", "page.js"}) {
    scripts += text_of(name);
  }
  return fmt::format(fmt::runtime(text_of("page.html")), fmt::arg("style", text_of("page.css")),
                     fmt::arg("data", as_script(data)), fmt::arg("scripts", scripts));
}

}  // namespace trivet
