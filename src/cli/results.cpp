#include "cli/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/elements.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/text.h"
#include "io/npy.h"
#include "io/npz.h"
#include "trivet/floats.h"

namespace trivet::cli {
namespace {

constexpr int64_t kMaxListedElements = 10;

// Of the elements that are not NaN.
struct Summary {
  double minimum = NAN;
  double maximum = NAN;
  int64_t place_of_maximum = -1;  // the first, among all elements in order
  double mean = NAN;
  size_t nans = 0;
};

Summary summarise(const Tensor& tensor) {
  Summary summary;
  double sum = 0;
  for (int64_t place = 0; const double value : read_elements<double>(tensor)) {
    if (!std::isnan(value) && !(value <= summary.maximum)) {
      summary.place_of_maximum = place;
    }
    ++place;
    summary.minimum = std::fmin(summary.minimum, value);
    summary.maximum = std::fmax(summary.maximum, value);
    sum += std::isnan(value) ? 0 : value;
    summary.nans += std::isnan(value) ? 1 : 0;
  }
  summary.mean = sum / static_cast<double>(tensor.size() - summary.nans);
  return summary;
}

std::string describe_elements(const Tensor& tensor) {
  if (tensor.size() <= kMaxListedElements) {
    return with_wide_type(tensor.dtype(), [&]<class T>(T) {
      constexpr const char* kFormat = std::is_floating_point_v<T> ? "{:.6g}" : "{}";
      return fmt::format(kFormat, fmt::join(read_elements<T>(tensor), " "));
    });
  }
  const Summary summary = summarise(tensor);
  const std::string place =
      summary.place_of_maximum >= 0 ? fmt::format(" at {}", summary.place_of_maximum) : "";
  return fmt::format("min {:.6g}  max {:.6g}{}  mean {:.6g}{}", summary.minimum, summary.maximum,
                     place, summary.mean,
                     summary.nans > 0 ? fmt::format("  {} NaN", summary.nans) : "");
}

Json output_json(const NamedTensor& output, const std::vector<std::string>& names) {
  const Tensor& tensor = output.tensor;
  const Summary summary = summarise(tensor);
  Json::Fields fields = {
      {"name", output.name},
      {"dtype", name_of(tensor.dtype())},
      {"shape", Json::array(tensor.shape())},
      {"min", summary.minimum},
      {"max", summary.maximum},
      {"mean", summary.mean},
      {"nans", summary.nans},
  };
  if (summary.place_of_maximum >= 0) {
    fields.emplace_back("argmax", summary.place_of_maximum);
  }
  if (tensor.size() <= kMaxListedElements) {
    with_wide_type(tensor.dtype(), [&]<class T>(T) {
      fields.emplace_back("values", Json::array(read_elements<T>(tensor)));
    });
  }
  if (!names.empty()) {
    fields.emplace_back("labels", Json::array(names));
  }
  return Json::object(fields);
}

Json ranking_json(const Ranking& ranking) {
  return Json::array(ranking, [](const RankedClass& entry) {
    return Json::object(
        {{"index", entry.index}, {"label", entry.label}, {"probability", entry.probability}});
  });
}

// Labels that the user did not ask for must not fail the run.
Labelling apply_own_labels(const NamedTensors& outputs, const EntryPoint& entry_point,
                           const Metadata& metadata) {
  Labelling found;
  try {
    for (const NamedTensor& output : outputs) {
      found.values[output.name] = name_values(output, metadata, kMaxListedElements);
    }
    found.rankings = classify_by_own_labels(outputs, entry_point, metadata);
  } catch (const Error& error) {
    complain(fmt::format("warning: the model's own labels are left out: {}", error.what()));
  }
  return found;
}

}  // namespace

Results::Results(Executor& executor, const Inputs& inputs, const RunOptions& options) {
  const EntryPoint& entry_point = inputs.entry_point();
  const NamedTensors tensors = inputs.tensors();
  outputs_ = with_context([&] { return "on the inputs " + inputs.describe(); },
                          [&] { return executor.run(entry_point.name, tensors); });
  labelling_ = options.labels.empty()
                   ? apply_own_labels(outputs_, entry_point, executor.program().metadata())
                   : Labelling{classify(outputs_, entry_point, options.labels)};
  if (options.inputs.floats) {
    outputs_ = dequantize_outputs(std::move(outputs_), entry_point);
  }
}

void Results::print_outputs() const {
  Table table;
  for (const auto& [name, tensor] : outputs_) {
    table.push_back(
        {name, name_of(tensor.dtype()) + to_string(tensor.shape()), describe_elements(tensor)});
    if (const std::vector<std::string> names = labelling_.names_in(name); !names.empty()) {
      const char* more = std::ssize(names) < tensor.size() ? ", ..." : "";
      table.push_back({"", "", fmt::format("{}{}", fmt::join(names, ", "), more)});
    }
  }
  print_table(table);
}

void Results::print_classes() const {
  const std::vector<Ranking>& rankings = labelling_.rankings;
  for (size_t item = 0; item < rankings.size(); ++item) {
    if (rankings.size() > 1) {
      fmt::print("Item {}\n", item);
    }
    for (const RankedClass& entry : rankings[item]) {
      fmt::print("{:6.2f}%  {} ({})\n", 100 * entry.probability, printable(entry.label),
                 entry.index);
    }
  }
}

Json::Fields Results::json() const {
  const auto labelled_json = [&](const NamedTensor& output) {
    return output_json(output, labelling_.names_in(output.name));
  };
  Json::Fields fields = {{"outputs", Json::array(outputs_, labelled_json)}};
  if (!labelling_.rankings.empty()) {
    fields.emplace_back("top", Json::array(labelling_.rankings, ranking_json));
  }
  return fields;
}

void Results::save(const std::filesystem::path& path) const {
  if (path.extension() != ".npy") {
    write_file(path, io::write_npz(outputs_));
  } else if (outputs_.size() == 1) {
    write_file(path, io::write_npy(outputs_[0].tensor));
  } else {
    fail(ErrorCode::bad_argument, "a .npy file holds one array, and the model has {}; use .npz",
         count_of(outputs_.size(), "output"));
  }
}

}  // namespace trivet::cli
