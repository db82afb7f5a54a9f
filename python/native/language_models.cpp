#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "module.h"
#include "objects.h"
#include "trivet/generation.h"
#include "trivet/perplexity.h"

namespace trivet::python {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

std::string_view view_of(const nb::bytes& text) {
  return {text.c_str(), text.size()};
}

nb::bytes to_bytes(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

Tokens copy_of(std::span<const Token> tokens) {
  return {tokens.begin(), tokens.end()};
}

template <bool (Tokenizer::*kHolds)(Token) const>
Tokens tokens_where(const Tokenizer& tokenizer) {
  Tokens tokens;
  for (Token token = 0; token < std::ssize(tokenizer); ++token) {
    if ((tokenizer.*kHolds)(token)) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

void make_tokenizer(Tokenizer* tokenizer, const Program& program) {
  new (tokenizer) Tokenizer(program.metadata());
}

Tokens encode(const Tokenizer& tokenizer, const nb::bytes& text, bool bos, bool control,
              const std::vector<size_t>& plain) {
  const std::string_view view = view_of(text);
  return without_gil([&] { return tokenizer.encode(view, {bos, control, plain}); });
}

nb::bytes decode(const Tokenizer& tokenizer, const Tokens& tokens, bool control) {
  return to_bytes(tokenizer.decode(tokens, {control}));
}

void make_model(LanguageModel* model, const Program& program, int64_t context,
                const Threads& threads, int64_t memory_budget) {
  const LanguageModelOptions options{
      .context = to_count(context, "context"),
      .executor = {.memory_budget = to_count(memory_budget, "memory_budget"),
                   .shared_threads = threads}};
  const nb::gil_scoped_release released;  // a device may take long to start
  new (model) LanguageModel(program, options);
}

nb::object feed(LanguageModel& model, const Tokens& tokens, size_t rows) {
  return to_array(until_ctrl_c([&] {
    const Shape shape = {static_cast<int64_t>(rows), static_cast<int64_t>(model.vocabulary_size())};
    return Tensor::borrow(DataType::f32, shape, model.feed(tokens, rows).data()).clone();
  }));
}

void rewind(LanguageModel& model, int64_t count) {
  model.rewind(to_count(count, "the count of tokens to keep"));
}

nb::tuple measure_perplexity(LanguageModel& model, const nb::bytes& text, int64_t chunk,
                             int64_t max_chunks, nb::handle progress) {
  const auto report = [progress](size_t done, size_t chunks) {
    const nb::gil_scoped_acquire acquired;
    progress(done, chunks);
  };
  const std::string_view view = view_of(text);
  const Perplexity found = without_gil([&] {
    return perplexity(model, view,
                      {to_count(chunk, "chunk"), to_count(max_chunks, "max_chunks"), report});
  });
  return nb::make_tuple(found.value, found.standard_error, found.chunk, found.chunks,
                        found.scored_tokens);
}

void make_generation(Generation* generation, LanguageModel& model, const Tokens& prompt,
                     std::optional<int64_t> max_tokens, const Sampling& sampling,
                     std::vector<std::string> stop) {
  GenerationOptions options{.sampling = sampling, .stop = std::move(stop)};
  if (max_tokens) {
    options.max_tokens = to_count(*max_tokens, "max_tokens");
  }
  new (generation) Generation(model, prompt, options);
}

nb::object finish(const Generation& generation) {
  return generation.finish() ? to_text(name_of(*generation.finish())) : nb::none();
}

nb::tuple statistics(const Generation& generation) {
  const auto [reused, prompt, prompt_seconds, decoded, decode_seconds, seed] =
      generation.statistics();
  return nb::make_tuple(reused, prompt, prompt_seconds, decoded, decode_seconds, seed);
}

}  // namespace

void define_language_models(nb::module_& module) {
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def("__init__", make_tokenizer, WithoutGil())
      .def("encode", encode)
      .def("decode", decode)
      .def("size", &Tokenizer::size)
      .def("piece", [](const Tokenizer& self, Token token) { return to_bytes(self.piece(token)); })
      .def("control_tokens", tokens_where<&Tokenizer::is_control>)
      .def("end_tokens", tokens_where<&Tokenizer::ends_generation>)
      .def("bos", &Tokenizer::bos)
      .def("eos", &Tokenizer::eos)
      .def("adds_bos", &Tokenizer::adds_bos);
  nb::class_<LanguageModel>(module, "LanguageModel")
      .def("__init__", make_model)
      .def("feed", feed)
      .def("rewind", rewind)
      .def("tokens", [](const LanguageModel& self) { return copy_of(self.tokens()); })
      .def("context", &LanguageModel::context)
      .def("tokenizer", &LanguageModel::tokenizer, WithoutGil())
      .def("executor", &LanguageModel::executor, nb::rv_policy::reference_internal)
      .def("perplexity", measure_perplexity);
  nb::class_<Sampling>(module, "Sampling")
      .def(nb::init())
      .def_rw("repeat_penalty", &Sampling::repeat_penalty)
      .def_rw("repeat_window", &Sampling::repeat_window)
      .def_rw("top_k", &Sampling::top_k)
      .def_rw("top_p", &Sampling::top_p)
      .def_rw("min_p", &Sampling::min_p)
      .def_rw("temperature", &Sampling::temperature)
      .def_rw("seed", &Sampling::seed);
  nb::class_<Generation>(module, "Generation")
      .def("__init__", make_generation, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::keep_alive<1, 2>())
      .def("step", &Generation::step, WithoutGil())
      .def("finish", finish)
      .def("text", &Generation::text)
      .def("tokens", [](const Generation& self) { return copy_of(self.tokens()); })
      .def("statistics", statistics);
  module.def("load_tokenizer", load_tokenizer, WithoutGil());
}

}  // namespace trivet::python
