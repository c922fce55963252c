#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include "tokendraw/grammar/schema/base/list.hpp"

// A thin stand-in for the standard maps and sets; list.hpp says why.

namespace tokendraw::detail::schema {

/// The bytes of a value, as a key.
template <class T>
requires std::has_unique_object_representations_v<T>  //
    std::string_view key_of(const T& value, std::size_t count = 1) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer's own bytes are the key
  return {reinterpret_cast<const char*>(&value), sizeof(T) * count};
}

/// Numbers keys in the order in which they first come.
class KeyNumbers {
 public:
  static constexpr std::size_t none = ~std::size_t{0};

  [[nodiscard]] std::size_t size() const { return ends_.size(); }

  [[nodiscard]] std::string_view key(std::size_t number) const {
    const std::size_t start = number == 0 ? 0 : ends_[number - 1];
    return {bytes_.data() + start, ends_[number] - start};
  }

  [[nodiscard]] std::size_t find(std::string_view wanted) const {
    return slots_.empty() ? none : slots_[slot_for(wanted)] - 1;
  }

  /// The key's number, which is the old size if it is new.
  std::size_t add(std::string_view wanted) {
    if (2 * size() >= slots_.size()) {
      slots_ = List<std::size_t>(slots_.empty() ? 32 : 2 * slots_.size());
      for (std::size_t number = 0; number < size(); ++number)
        slots_[slot_for(key(number))] = number + 1;
    }
    std::size_t& slot = slots_[slot_for(wanted)];
    if (slot == 0) {
      ends_.push_back(bytes_.append(wanted).size());
      slot = size();
    }
    return slot - 1;
  }

  /// Whether the key is new.
  bool insert(std::string_view wanted) {
    const std::size_t before = size();
    return add(wanted) == before;
  }

 private:
  [[nodiscard]] std::size_t slot_for(std::string_view wanted) const {
    for (std::size_t at = std::hash<std::string_view>{}(wanted);; ++at) {
      at &= slots_.size() - 1;
      if (slots_[at] == 0 || key(slots_[at] - 1) == wanted) return at;
    }
  }

  std::string bytes_;
  List<std::size_t> ends_;
  List<std::size_t> slots_;  // a number plus one, or 0
};

/// Values by key. They never move.
template <class Value>
class Table {
 public:
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  Value* find(std::string_view key) {
    const std::size_t number = keys_.find(key);
    return number == KeyNumbers::none ? nullptr : &values_[number];
  }

  /// Makes the value if there is none.
  Value& operator[](std::string_view key) {
    const std::size_t number = keys_.add(key);
    return number == values_.size() ? values_.add() : values_[number];
  }

  /// In the order in which they were made.
  Value& at(std::size_t number) { return values_[number]; }

 private:
  KeyNumbers keys_;
  Pool<Value> values_;
};

}  // namespace tokendraw::detail::schema
