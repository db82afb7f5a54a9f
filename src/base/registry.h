// What an application registers by name. Entries are only ever added, so finding one takes no lock.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace trivet {

// It is never destroyed: an entry may belong to an interpreter that ends before the process does.
template <class T>
class Registry {
 public:
  constexpr Registry() = default;

  void add(std::string name, T value, const char* what) {
    const std::scoped_lock lock(mutex_);
    if (name.empty()) {
      fail(ErrorCode::bad_argument, "{} needs a name", what);
    }
    if (find(name) != nullptr) {
      fail(ErrorCode::bad_argument, "{} called '{}' is registered already", what, name);
    }
    newest_ = new Entry{std::move(name), std::move(value), newest_};
  }

  // Null if there is none.
  const T* find(std::string_view name) const {
    const Entry* entry = newest_;
    while (entry != nullptr && entry->name != name) {
      entry = entry->older;
    }
    return entry != nullptr ? &entry->value : nullptr;
  }

  // The oldest first.
  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    for (const Entry* entry = newest_; entry != nullptr; entry = entry->older) {
      all.insert(all.begin(), entry->name);
    }
    return all;
  }

 private:
  struct Entry {
    std::string name;
    T value;
    const Entry* older;
  };

  std::mutex mutex_;
  std::atomic<const Entry*> newest_ = nullptr;
};

}  // namespace trivet
