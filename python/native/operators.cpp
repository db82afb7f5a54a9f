#include "operators.h"

#include <fmt/format.h>

#include "arrays.h"
#include "base/error.h"
#include "objects.h"
#include "ops/op_kind.h"
#include "program/file/numbers.h"

namespace trivet::python {
namespace {

using Names = std::vector<std::string_view>;

// The compiler spells a member or an enumerator out, as in "... [with auto kEntity = A::b]".
template <auto kEntity>
const char* spelling() {
  return __PRETTY_FUNCTION__;
}

template <auto... kEntities>
Names names_of() {
  Names names = {spelling<kEntities>()...};
  for (std::string_view& name : names) {
    name.remove_prefix(name.rfind(':') + 1);
    name.remove_suffix(1);
  }
  return names;
}

size_t place_among(const Names& names, nb::handle given) {
  const std::string name = from_text(given, "attributes and their choices");
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(ErrorCode::bad_argument, "'{}' is not among [{}]", name, fmt::join(names, ", "));
  }
  return found - names.begin();
}

[[noreturn]] void refuse(nb::handle given, const char* expected) {
  fail(ErrorCode::bad_argument, "expected {}, not {}", expected, nb::repr(given).c_str());
}

template <class T>
void read(nb::handle given, T& value);

template <class T, size_t... kPlace>
void read_enumerator(nb::handle given, T& value, std::index_sequence<kPlace...> /*places*/) {
  constexpr auto kAll = file::enumerators(T{});
  value = kAll[place_among(names_of<kAll[kPlace]...>(), given)];
}

template <class T, size_t... kPlace>
void read_members(nb::handle given, T& value, std::index_sequence<kPlace...> /*places*/) {
  if (!nb::isinstance<nb::dict>(given)) {
    refuse(given, "a dict");
  }
  const Names names = names_of<std::get<kPlace>(file::kMembers<T>)...>();
  for (const auto entry : nb::borrow<nb::dict>(given)) {
    const size_t place = place_among(names, entry.first);
    with_context(
        [&] { return names[place]; },
        [&] {
          ((place == kPlace ? read(entry.second, value.*std::get<kPlace>(file::kMembers<T>))
                            : void()),
           ...);
        });
  }
}

template <class T>
void read_list(nb::handle given, T& list) {
  if (!PySequence_Check(given.ptr()) || nb::isinstance<nb::str>(given)) {
    refuse(given, "a list");
  }
  if constexpr (requires { list.resize(0); }) {
    list.resize(nb::len(given));
  } else if (nb::len(given) != list.size()) {
    refuse(given, fmt::format("a list of {}", list.size()).c_str());
  }
  for (size_t i = 0; i < list.size(); ++i) {
    read(nb::object(given[i]), list[i]);
  }
}

template <class T>
void read(nb::handle given, T& value) {
  if constexpr (std::same_as<T, DataType>) {
    value = from_dtype(given);
  } else if constexpr (std::is_enum_v<T>) {
    read_enumerator(given, value, std::make_index_sequence<file::enumerators(T{}).size()>());
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (!nb::try_cast(given, value)) {
      refuse(given, std::same_as<T, bool>   ? "True or False"
                    : std::is_integral_v<T> ? "a whole number"
                                            : "a number");
    }
  } else if constexpr (std::same_as<T, std::string>) {
    value = from_text(given, "these");
  } else if constexpr (std::same_as<T, std::shared_ptr<const Graph>>) {
    if (!nb::isinstance<SharedGraph>(given)) {
      refuse(given, "a Graph");
    }
    value = nb::cast<const SharedGraph&>(given).graph;
  } else if constexpr (requires { value.has_value(); }) {
    if (!given.is_none()) {
      read(given, value.emplace());
    }
  } else if constexpr (std::ranges::range<T>) {
    read_list(given, value);
  } else {
    constexpr size_t kCount = std::tuple_size_v<decltype(file::kMembers<T>)>;
    read_members(given, value, std::make_index_sequence<kCount>());
  }
}

template <class T>
T make(nb::handle members) {
  T value{};
  read(members, value);
  return value;
}

struct Maker {
  const OpKind* kind;
  Op (*make)(nb::handle attributes);
};

template <Operator T>
constexpr Maker kMaker = {&T::kind, [](nb::handle attributes) { return Op(make<T>(attributes)); }};

constexpr auto kMakers = []<class... T>(std::type_identity<std::tuple<T...>>) {
  return std::array{kMaker<T>...};
}(std::type_identity<file::Operators>());

}  // namespace

Op make_operator(const std::string& name, nb::handle attributes) {
  for (const Maker& maker : kMakers) {
    if (maker.kind->name == name) {
      return with_context([&] { return name; }, [&] { return maker.make(attributes); });
    }
  }
  fail(ErrorCode::bad_argument, "no core operator is called '{}'", name);
}

Quantization from_quantization(nb::handle members) {
  return make<Quantization>(members);
}

}  // namespace trivet::python
