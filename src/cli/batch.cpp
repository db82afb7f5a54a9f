#include "cli/batch.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "cli/read.h"
#include "io/labels.h"

namespace trivet::cli {
namespace {

namespace fs = std::filesystem;

struct Argument {
  std::string prefix;  // "NAME=", or nothing
  std::string path;
};

Argument split(const std::string& argument, const EntryPoint& entry_point) {
  std::error_code ignored;
  for (const TensorInfo& input : entry_point.inputs) {
    const std::string prefix = input.name + '=';
    if (argument.starts_with(prefix) && fs::exists(argument.substr(prefix.size()), ignored)) {
      return {prefix, argument.substr(prefix.size())};
    }
  }
  return {"", argument};
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// Links to folders are not followed. A subfolder that cannot be read is listed, and so reported.
void list_folder(const fs::path& folder, std::vector<fs::path>& files) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) {
    files.push_back(folder);
  }
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) {
      continue;
    }
    if (!is_folder(entry)) {
      files.push_back(entry);
    } else if (!entry.is_symlink()) {
      list_folder(entry, files);
    }
  }
}

std::vector<std::string> read_list(const std::string& path) {
  const SharedBytes file = read_file_or_input(path);
  std::vector<std::string> lines = with_context([&] { return fmt::format("'{}'", path); },
                                                [&] { return io::read_label_lines(file.bytes); });
  std::erase(lines, "");
  return lines;
}

class Collector {
 public:
  explicit Collector(fs::path output) : output_(std::move(output)) {}

  void add(const Argument& argument) {
    if (!is_folder(argument.path)) {
      add_file(argument, fs::path(argument.path).filename());
      return;
    }
    std::vector<fs::path> files;
    list_folder(argument.path, files);
    for (const fs::path& file : files) {
      if (!is_earlier_output(file)) {
        add_file({argument.prefix, file}, file.lexically_relative(argument.path));
      }
    }
  }

  // Each item's argument goes at `place` among those of every run.
  Batch finish(const std::vector<std::string>& shared, size_t place) && {
    if (batch_.items.empty()) {
      fail(ErrorCode::bad_argument, "there are no files to run on");
    }
    for (Batch::Item& item : batch_.items) {
      const std::string own = std::exchange(item.arguments, shared).front();
      item.arguments.insert(item.arguments.begin() + place, own);
    }
    return std::move(batch_);
  }

 private:
  bool is_earlier_output(const fs::path& file) const {
    std::error_code absent;
    const bool looks_so = file.extension() == ".npz" && file.stem().has_extension();
    for (fs::path folder = file; looks_so && folder.has_relative_path();) {
      folder = folder.parent_path();
      if (fs::equivalent(folder, output_, absent)) {
        return true;
      }
    }
    return false;
  }

  void add_file(const Argument& argument, const std::string& name) {
    std::string saved_as = name + ".npz";
    while (!taken_.insert(saved_as).second) {
      saved_as.insert(name.size(), fmt::format(".{}", batch_.items.size() + 1));
    }
    batch_.items.push_back({argument.path, {argument.prefix + argument.path}, saved_as});
  }

  fs::path output_;
  Batch batch_;
  std::set<std::string> taken_;
};

}  // namespace

std::optional<Batch> find_batch(const RunOptions& options, const EntryPoint& entry_point) {
  Collector collector(options.output);
  std::vector<std::string> shared;
  std::optional<size_t> place;
  for (const std::string& text : options.inputs.files) {
    const Argument argument = split(text, entry_point);
    const bool is_one_of_many = options.each && argument.prefix.empty();
    if (!is_one_of_many && !is_folder(argument.path)) {
      shared.push_back(text);
      continue;
    }
    if (place && !is_one_of_many) {
      fail(ErrorCode::bad_argument,
           "only one input can come from a folder: put each run's inputs in a .npz file, or give "
           "--each to take the folders in turn");
    }
    place = place.value_or(shared.size());
    collector.add(argument);
  }
  if (!options.list.empty()) {
    for (const std::string& line : read_list(options.list)) {
      collector.add(split(line, entry_point));
    }
  } else if (!place && !options.each) {
    return std::nullopt;
  }
  return std::move(collector).finish(shared, place.value_or(0));
}

}  // namespace trivet::cli
