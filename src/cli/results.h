// What a run gave, with the names of its classes: for people, as JSON, and in a file.
#pragma once

#include <filesystem>
#include <map>

#include "analysis/json.h"
#include "cli/classification.h"
#include "cli/commands.h"
#include "cli/inputs.h"

namespace trivet::cli {

struct Labelling {
  std::vector<Ranking> rankings;
  std::map<std::string, std::vector<std::string>>
      values;  // the names of an output's first elements

  std::vector<std::string> names_in(const std::string& output) const {
    const auto found = values.find(output);
    return found != values.end() ? found->second : std::vector<std::string>{};
  }
};

class Results {
 public:
  // Runs the model.
  Results(Executor& executor, const Inputs& inputs, const RunOptions& options);

  void print_outputs() const;
  void print_classes() const;
  Json::Fields json() const;

  // As .npz, or as .npy if the path says so.
  void save(const std::filesystem::path& path) const;

 private:
  NamedTensors outputs_;
  Labelling labelling_;
};

}  // namespace trivet::cli
