// Sequences and optionals. A sequence stays a List for as long as its length is known.
#include <algorithm>

#include "import/onnx/table.h"
#include "import/onnx/types.h"

namespace trivet::onnx {
namespace {

// A longer sequence is made at run, since a split has a node for each part, and an insertion
// copies.
constexpr int64_t kLongestList = 1024;

Items optional(Call& call) {
  return call.item(0);
}

Items optional_has_element(Call& call) {
  return number(call.graph(), DataType::boolean, call.item(0).is_present() ? 1 : 0);
}

Items optional_get_element(Call& call) {
  expect(call.has_input(0), "the optional is empty");
  return call.item(0);
}

Item sequence_input(Call& call, size_t i) {
  Item sequence = call.item(i);
  expect(sequence.is_sequence(), "input {} must be a sequence", i);
  return sequence;
}

// The place in a list that input i names, where both are known and agree. There are `spare` more
// places than elements, and the default is the last.
std::optional<int64_t> known_place(Call& call, size_t i, const Item& sequence, int64_t spare) {
  if (!sequence.list) {
    return std::nullopt;
  }
  const int64_t length = std::ssize(sequence.list->elements);
  const auto given = call.has_input(i) ? call.input(i).known_integers() : Shape{length + spare - 1};
  if (!given || given->size() != 1) {
    return std::nullopt;
  }
  const int64_t place = given->front() + (given->front() < 0 ? length : 0);
  return place >= 0 && place < length + spare ? std::optional(place) : std::nullopt;
}

Item list_of(DataType dtype, Terms elements) {
  for (const Term& element : elements) {
    expect(element.dtype() == dtype, "a sequence of {} cannot hold {}", name_of(dtype),
           name_of(element.dtype()));
  }
  return List{dtype, std::move(elements)};
}

Items empty(Call& call) {
  return list_of(call.data_type("dtype").value_or(DataType::f32), {});
}

Items construct(Call& call) {
  return list_of(call.input(0).dtype(), call.inputs_from(0));
}

Term length_of(const Item& sequence, Graph& graph) {
  return sequence.list ? integer_list(graph, {std::ssize(sequence.list->elements)}).as_scalar()
                       : emit(op::SequenceLength{}, {sequence.term});
}

Items length(Call& call) {
  return length_of(sequence_input(call, 0), call.graph());
}

Items at(Call& call) {
  const Item sequence = sequence_input(call, 0);
  if (const std::optional<int64_t> place = known_place(call, 1, sequence, 0)) {
    return sequence.list->elements[*place];
  }
  return emit(op::SequenceAt{}, {sequence.to_term(call.graph()), call.input(1)});
}

Items insert(Call& call) {
  const Item sequence = sequence_input(call, 0);
  if (const std::optional<int64_t> place = known_place(call, 2, sequence, 1);
      place && std::ssize(sequence.list->elements) < kLongestList) {
    Terms elements = sequence.list->elements;
    elements.insert(elements.begin() + *place, call.input(1));
    return list_of(sequence.list->dtype, std::move(elements));
  }
  return emit(op::SequenceInsert{},
              {sequence.to_term(call.graph()), call.input(1), call.optional_input(2)});
}

Items erase(Call& call) {
  Item sequence = sequence_input(call, 0);
  if (const std::optional<int64_t> place = known_place(call, 1, sequence, 0)) {
    sequence.list->elements.erase(sequence.list->elements.begin() + *place);
    return sequence;
  }
  return emit(op::SequenceErase{}, {sequence.to_term(call.graph()), call.optional_input(1)});
}

// How many parts a split gives, if that is known.
Dim part_count(const Dim& total, Term lengths) {
  if (!lengths) {
    return total;
  }
  if (!lengths.has_rank() || lengths.rank() > 1) {
    return Dim::unknown();
  }
  if (lengths.rank() == 1) {
    return lengths.dim(0);
  }
  const auto each = lengths.known_integers();
  return each && each->front() > 0 ? (total - 1) / each->front() + 1 : Dim::unknown();
}

Items split(Call& call) {
  const op::SplitToSequence options{call.integer("axis", 0), call.flag("keepdims", true)};
  const Term x = call.input(0);
  const Term given = call.optional_input(1);
  // The specification ignores keepdims where lengths are given, but this is PyTorch's `unbind`.
  const bool unbinds = given && given.known_scalar() == 1 && given.rank() == 0;
  const Term lengths = unbinds ? Term() : given;
  const Dim count = part_count(x.dim(options.axis), lengths);
  if (!count.is_known() || count.value() > kLongestList) {
    return emit(options, {x, lengths});
  }
  Terms parts;
  Term start = number(call.graph(), DataType::i64, 0);
  for (int64_t i = 0; i < count.value(); ++i) {
    const Term size = lengths && lengths.rank() == 1 ? lengths.gather(i) : lengths;
    const Term end = size ? start + size.cast(DataType::i64) : start + 1;
    const Term part = x.slice(options.axis, std::exchange(start, end), end);
    parts.push_back(lengths || options.keep_axes ? part : part.squeeze({options.axis}));
  }
  return list_of(x.dtype(), parts);
}

Items concatenate(Call& call) {
  const op::ConcatSequence options{call.integer("axis"), call.flag("new_axis")};
  const Item sequence = sequence_input(call, 0);
  if (sequence.list && !sequence.list->elements.empty()) {
    return (options.new_axis ? stack : concat)(sequence.list->elements, options.axis);
  }
  return emit(options, {sequence.to_term(call.graph())});
}

// The body once for each element, inline.
Items map_lists(Call& call, const GraphProto& body, const Items& inputs, size_t count) {
  std::vector<Terms> columns(body.outputs.size());
  for (size_t i = 0; i < count; ++i) {
    Items arguments;
    for (const Item& input : inputs) {
      arguments.emplace_back(input.list ? input.list->elements[i] : input.term);
    }
    for (size_t column = 0; const Item& result : call.run(body, call.region(), arguments)) {
      columns[column++].push_back(result.to_term(call.graph()));
    }
  }
  Items lists;
  for (const Terms& column : columns) {
    lists.push_back(list_of(column[0].dtype(), column));
  }
  return lists;
}

// A loop that carries one growing sequence for each of the body's outputs.
Items map_at_run(Call& call, const GraphProto& body, const Items& inputs) {
  Carried empties;
  for (const ValueInfo& output : body.outputs) {
    empties.values.push_back(list_of(data_type(output.element_type), {}).to_term(call.graph()));
  }
  Terms operands;
  for (const Item& input : inputs) {
    operands.push_back(input.to_term(call.graph()));
  }
  const auto one_element = [&](Region& inner, Term index, const Carried& carried) {
    Items arguments;
    for (const Term& operand : operands) {
      const Item own = inner.capture(operand);
      arguments.push_back(own.is_sequence() ? emit(op::SequenceAt{}, {own.term, index}) : own);
    }
    Iteration iteration;
    for (size_t i = 0; const Item& result : call.run(body, inner, arguments)) {
      iteration.next.values.push_back(
          emit(op::SequenceInsert{}, {carried.values[i++], result.to_term(inner.graph())}));
    }
    return iteration;
  };
  return emit_loop(call.region(), length_of(inputs[0], call.graph()), empties, one_element);
}

Items map(Call& call) {
  const GraphProto& body = call.subgraph("body");
  Items inputs = sequence_input(call, 0);
  for (size_t i = 1; i < call.input_count(); ++i) {
    inputs.push_back(call.item(i));
  }
  const size_t count = inputs[0].list ? inputs[0].list->elements.size() : 0;
  const bool all_known = std::ranges::all_of(inputs, [&](const Item& input) {
    return input.list ? input.list->elements.size() == count : !input.is_sequence();
  });
  return count > 0 && all_known ? map_lists(call, body, inputs, count)
                                : map_at_run(call, body, inputs);
}

constexpr Lowering kLowerings[] = {
    {"ConcatFromSequence", 11, concatenate, "axis new_axis"},
    {"Optional", 15, optional, "type"},
    {"OptionalGetElement", 15, optional_get_element},
    {"OptionalHasElement", 15, optional_has_element},
    {"SequenceAt", 11, at},
    {"SequenceConstruct", 11, construct},
    {"SequenceEmpty", 11, empty, "dtype"},
    {"SequenceErase", 11, erase},
    {"SequenceInsert", 11, insert},
    {"SequenceLength", 11, length},
    {"SequenceMap", 17, map, "body"},
    {"SplitToSequence", 11, split, "axis keepdims",
     "keepdims=0 also applies to a constant split of 1, as in PyTorch and ONNX Runtime"},
};

}  // namespace

Lowerings sequence_lowerings() {
  return kLowerings;
}

}  // namespace trivet::onnx
