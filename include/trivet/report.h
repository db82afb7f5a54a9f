// A profile as one web page, which needs no other file and no network.
#pragma once

#include <string>

#include "trivet/profile.h"
#include "trivet/verify.h"

#pragma GCC visibility push(default)
namespace trivet {

struct ReportOptions {
  std::string title = "Model";
  std::string entry_point = {};                // the profile's, if that is not the default
  const Verification* verification = nullptr;  // whose errors it then shows too
};

// The graph, a roofline plot, the arena over time, and a table of the nodes. It runs Graphviz's
// `dot` if that is on the PATH, and otherwise the page lays the graph out itself.
std::string html_report(const Program& program, const Profile& profile, const Peaks& peaks,
                        const ReportOptions& options = {});

}  // namespace trivet
#pragma GCC visibility pop
