#include "program/file/attributes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "program/file/numbers.h"

namespace trivet::file {
namespace {

template <class T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept List = std::ranges::range<T> && !std::same_as<T, std::string>;

template <class T>
using Members = std::remove_const_t<decltype(kMembers<T>)>;

// Whether the struct has a member beyond these.
template <class T, class... Listed>
constexpr bool has_more_than(std::tuple<Listed T::*...> /*members*/) {
  return requires(Listed... listed) { T{listed..., {}}; };
}

// Calls `visit(number, pointer to member)`.
template <class T, class Visit>
void for_each_member(const Visit& visit) {
  static_assert(!has_more_than<T>(kMembers<T>), "numbers.h must list every member");
  [[maybe_unused]] uint16_t number = 0;
  std::apply([&](auto... members) { (visit(number++, members), ...); }, kMembers<T>);
}

bool are_same(const Attribute& a, const Attribute& b) {
  const auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  return a.number == b.number && a.integers == b.integers && a.text == b.text &&
         a.graph == b.graph && std::ranges::equal(a.floats, b.floats, {}, bits, bits) &&
         std::ranges::equal(a.members, b.members, are_same);
}

void expect_known(bool known, const char* what, int64_t number) {
  if (!known) {
    fail(ErrorCode::unsupported, "it has {} number {}, which is newer than this release", what,
         number);
  }
}

void expect_count(size_t found, size_t expected) {
  if (found != expected) {
    fail(ErrorCode::malformed, "an attribute has {} values in place of {}", found, expected);
  }
}

template <Whole T>
int64_t number_of(T value) {
  if constexpr (std::is_enum_v<T>) {
    constexpr auto kAll = enumerators(T{});
    const auto found = std::ranges::find(kAll, value);
    if (found == kAll.end()) {
      fail(ErrorCode::bad_argument, "an attribute has the value {}, which is none of its type's",
           static_cast<int>(value));
    }
    return found - kAll.begin();
  } else {
    return value;
  }
}

template <Whole T>
T value_of(int64_t number) {
  if constexpr (std::is_enum_v<T>) {
    constexpr auto kAll = enumerators(T{});
    expect_known(number >= 0 && number < std::ssize(kAll), "enumerator", number);
    return kAll[number];
  } else {
    if (static_cast<T>(number) != number) {
      fail(ErrorCode::malformed, "an attribute's value, {}, is out of its range", number);
    }
    return static_cast<T>(number);
  }
}

template <class T>
void store(const T& value, Attribute& to);

template <class T>
void store_members(const T& value, Attribute& to) {
  const T defaults{};
  for_each_member<T>([&](uint16_t number, auto member) {
    Attribute own{.number = number};
    Attribute usual{.number = number};
    store(value.*member, own);
    store(defaults.*member, usual);
    if (!are_same(own, usual)) {
      to.members.push_back(std::move(own));
    }
  });
}

// An optional that is absent adds nothing, and every one is absent by default.
template <class T>
void store(const T& value, Attribute& to) {
  if constexpr (Whole<T>) {
    to.integers.push_back(number_of(value));
  } else if constexpr (std::same_as<T, float>) {
    to.floats.push_back(value);
  } else if constexpr (std::same_as<T, std::string>) {
    to.text = value;
  } else if constexpr (std::same_as<T, std::shared_ptr<const Graph>>) {
    to.graph = value;
  } else if constexpr (Optional<T>) {
    if (value) {
      store(*value, to);
    }
  } else if constexpr (List<T>) {
    for (const auto& item : value) {
      store(item, std::is_class_v<typename T::value_type> ? to.members.emplace_back() : to);
    }
  } else {
    store_members(value, to);
  }
}

template <class T>
void fetch(const Attribute& from, T& value);

template <class T>
void fetch_members(const Attribute& from, T& value) {
  value = T{};
  for (const Attribute& stored : from.members) {
    expect_known(stored.number < std::tuple_size_v<Members<T>>, "attribute", stored.number);
    for_each_member<T>([&](uint16_t number, auto member) {
      if (number == stored.number) {
        fetch(stored, value.*member);
      }
    });
  }
}

template <class T>
void fetch_list(const Attribute& from, T& list) {
  using Item = T::value_type;
  if constexpr (std::same_as<Item, float>) {
    list = from.floats;
  } else if constexpr (Whole<Item>) {
    list.resize(from.integers.size());
    std::ranges::transform(from.integers, list.begin(), value_of<Item>);
  } else {
    if constexpr (std::same_as<T, std::vector<Item>>) {
      list.resize(from.members.size());
    }
    expect_count(from.members.size(), list.size());
    for (size_t i = 0; i < list.size(); ++i) {
      fetch(from.members[i], list[i]);
    }
  }
}

template <class T>
void fetch(const Attribute& from, T& value) {
  if constexpr (Whole<T>) {
    expect_count(from.integers.size(), 1);
    value = value_of<T>(from.integers[0]);
  } else if constexpr (std::same_as<T, float>) {
    expect_count(from.floats.size(), 1);
    value = from.floats[0];
  } else if constexpr (std::same_as<T, std::string>) {
    value = from.text;
  } else if constexpr (std::same_as<T, std::shared_ptr<const Graph>>) {
    value = from.graph;
  } else if constexpr (Optional<T>) {
    fetch(from, value.emplace());
  } else if constexpr (List<T>) {
    fetch_list(from, value);
  } else {
    fetch_members(from, value);
  }
}

struct Encoder {
  const OpKind* kind;
  void (*encode)(const Op& op, Attribute& to);
};

// There are two tables, so that the run-only library can do without the first.
constexpr auto kEncoders = []<class... T>(std::type_identity<std::tuple<T...>>) {
  return std::array{
      Encoder{&T::kind, [](const Op& op, Attribute& to) { store(*op.as<T>(), to); }}...};
}(std::type_identity<Operators>());

template <Operator T>
Op decode(const Attribute& from) {
  T attributes{};
  fetch(from, attributes);
  return Op(std::move(attributes));
}

constexpr auto kDecoders = []<class... T>(std::type_identity<std::tuple<T...>>) {
  return std::array{decode<T>...};
}(std::type_identity<Operators>());

}  // namespace

Attribute encode(const Op& op) {
  const auto* encoder = std::ranges::find(kEncoders, &op.kind(), &Encoder::kind);
  if (encoder == kEncoders.end()) {
    fail(ErrorCode::unsupported, "{} has no number in a .trivet file", op.name());
  }
  Attribute stored{.number = static_cast<uint16_t>(encoder - kEncoders.begin())};
  encoder->encode(op, stored);
  return stored;
}

uint16_t encode(DataType dtype) {
  return static_cast<uint16_t>(number_of(dtype));
}

Op decode_operator(const Attribute& stored) {
  expect_known(stored.number < kDecoders.size(), "operator", stored.number);
  return kDecoders[stored.number](stored);
}

DataType decode_dtype(uint16_t number) {
  return value_of<DataType>(number);
}

}  // namespace trivet::file
