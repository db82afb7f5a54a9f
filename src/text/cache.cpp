#include "text/cache.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer.h"
#include "text/keys.h"
#include "trivet/language_model.h"
#include "trivet/operators/language.h"

namespace trivet::text {
namespace {

constexpr size_t kPage = op::CachedAttention::kPage;
constexpr size_t kLongestContext = size_t{1} << 24;

size_t trained_length(const Keys& keys) {
  const std::string key = fmt::format("{}.context_length", keys.text("general.architecture"));
  const int64_t stated = keys.integer(key).value_or(0);
  return stated > 0 ? std::min<size_t>(stated, kLongestContext) : kLongestContext;
}

}  // namespace

size_t longest_context(const Program& program) {
  const Keys keys(program.metadata());
  const bool has_position_table = keys.text("general.architecture") == "gpt2";
  return has_position_table ? trained_length(keys) : kLongestContext;
}

size_t choose_context(const Program& program, size_t asked) {
  if (const size_t longest = longest_context(program); asked > longest) {
    fail(ErrorCode::limit, "a context of {} tokens is too long: {} {} positions", asked,
         longest == kLongestContext ? "the limit is" : "the model has", longest);
  }
  return asked > 0 ? asked : std::min(kDefaultContext, trained_length(Keys(program.metadata())));
}

void make_cache(Executor& executor, size_t context) {
  for (const TensorInfo& state : executor.program().states()) {
    Shape shape = {static_cast<int64_t>(ceil_divide(context, kPage))};
    for (const Dim& size : std::span(*state.shape).subspan(1)) {
      shape.push_back(size.value());
    }
    executor.resize_state(state.name, shape);
  }
}

void make_cache_if_needed(Executor& executor, const NamedTensors& inputs) {
  if (!is_language_model(executor.program())) {
    return;
  }
  size_t context = choose_context(executor.program());
  for (const auto& [name, tensor] : inputs) {
    context = std::max<size_t>(context, tensor.size());
  }
  make_cache(executor, context);
}

}  // namespace trivet::text
