#include "compiler/measure/samples.h"

#include <algorithm>
#include <limits>
#include <map>
#include <random>

#include "backend/reporter.h"
#include "base/convert.h"
#include "base/error.h"
#include "program/find_name.h"
#include "program/signature.h"
#include "text/cache.h"
#include "trivet/language_model.h"

namespace trivet {
namespace {

constexpr int kLeastRounds = 2;
constexpr int kMostRounds = 500;
constexpr double kBudgetSeconds = 0.25;

bool fits(const Tensor& tensor, const TensorInfo& info) {
  const auto agrees = [](int64_t size, const Dim& dim) { return !dim.is_known() || dim == size; };
  return tensor.dtype() == info.dtype &&
         (!info.shape || std::ranges::equal(tensor.shape(), *info.shape, agrees));
}

// Those of `given` that it takes, and the rest that it needs.
NamedTensors complete(const EntryPoint& entry_point, const NamedTensors& given, bool wants_zeros) {
  NamedTensors inputs;
  std::map<std::string, int64_t> sizes;
  std::vector<const TensorInfo*> lacking;
  for (const TensorInfo& info : entry_point.inputs) {
    const auto found = std::ranges::find(given, info.name, &NamedTensor::name);
    if (found != given.end() && fits(found->tensor, info)) {
      inputs.push_back(*found);
      for (size_t axis = 0; info.shape && axis < info.shape->size(); ++axis) {
        sizes[to_string((*info.shape)[axis])] = found->tensor.shape()[axis];
      }
    } else if (!info.optional) {
      lacking.push_back(&info);
    }
  }
  for (const TensorInfo* info : lacking) {
    if (!info->shape) {
      fail(ErrorCode::bad_argument,
           "the model does not state the shape of input '{}'; give a sample", info->name);
    }
    Shape shape;
    for (const Dim& dim : *info->shape) {
      const int64_t usual = dim.is_known() ? dim.value() : assumed_size(shape.size());
      shape.push_back(dim.is_symbol() ? sizes.try_emplace(to_string(dim), usual).first->second
                                      : usual);
    }
    inputs.push_back({info->name, wants_zeros ? Tensor::zeros(info->dtype, shape)
                                              : made_up_tensor(info->dtype, shape)});
  }
  return inputs;
}

std::string describe_run(const std::string& entry_point, const NamedTensors& inputs) {
  constexpr size_t kMostListed = 6;
  std::string text = fmt::format("measuring '{}' on", entry_point);
  for (const auto& [name, tensor] : std::span(inputs).first(std::min(inputs.size(), kMostListed))) {
    text += fmt::format(" {} {}{},", name, name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  return text + " which are made up unless sample inputs or shapes are given";
}

}  // namespace

Tensor made_up_tensor(DataType dtype, Shape shape) {
  Tensor tensor(dtype, std::move(shape));
  std::minstd_rand engine;
  with_element_type(dtype, [&]<class T>(T) {
    std::generate_n(reinterpret_cast<T*>(tensor.data()), tensor.size(), [&] {
      if (is_float(dtype)) {
        return convert<T>(std::generate_canonical<float, 16>(engine));
      }
      return convert<T>(is_integer(dtype) && size_of(dtype) == 1 ? engine() : 1);
    });
  });
  return tensor;
}

NamedTensors complete_inputs(const Program& program, size_t entry_point,
                             const NamedTensors& given) {
  const EntryPoint& entry = program.entry_points()[entry_point];
  for (const auto& [name, tensor] : given) {
    const TensorInfo& info = entry.inputs[find_name(entry.inputs, name, "input")];
    expect_fit(tensor, info.dtype, info.shape, name);
  }
  return complete(entry, given, is_language_model(program));
}

Samples::Samples(const Program& program, const NamedTensors& given) {
  for (const EntryPoint& entry_point : program.entry_points()) {
    inputs_.push_back(complete(entry_point, given, is_language_model(program)));
  }
  for (const NamedTensor& sample : given) {
    const auto takes = [&](const EntryPoint& entry_point) {
      const auto info = std::ranges::find(entry_point.inputs, sample.name, &TensorInfo::name);
      return info != entry_point.inputs.end() && fits(sample.tensor, *info);
    };
    if (std::ranges::none_of(program.entry_points(), takes)) {
      fail(ErrorCode::bad_argument, "the model has no input '{}' that takes the sample's {}{}",
           sample.name, name_of(sample.tensor.dtype()), to_string(sample.tensor.shape()));
    }
  }
}

// A language model's cache needs no reset, since the position is an input.
void Samples::run(const Program& program, const ExecutorOptions& options,
                  const std::function<void(const Round&)>& on_round) const {
  Executor executor(program, options);
  text::make_cache_if_needed(executor, inputs_.front());
  std::vector<NamedTensors> outputs(inputs_.size());
  const Round round = [&] {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const std::string& name = program.entry_points()[i].name;
      with_context([&] { return describe_run(name, inputs_[i]); },
                   [&] { executor.run(name, inputs_[i], outputs[i]); });
    }
  };
  round();
  double spent = 0;
  for (int done = 0; done < kLeastRounds || (done < kMostRounds && spent < kBudgetSeconds);
       ++done) {
    if (!is_language_model(program)) {
      executor.reset();
    }
    spent += timed([&] { on_round(round); }).seconds();
  }
}

double Samples::seconds(const Program& program, const ExecutorOptions& options) const {
  double best = std::numeric_limits<double>::infinity();
  run(program, options, [&](const Round& round) { best = std::min(best, timed(round).seconds()); });
  return best;
}

}  // namespace trivet
