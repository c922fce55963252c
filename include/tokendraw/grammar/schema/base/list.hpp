#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

#include "tokendraw/simd/compiler.hpp"

// Each use of std::vector or of a standard algorithm instantiates dozens of functions, in every
// source that includes the header. With the sixty element types of a schema that was most of the
// time that such a source took to compile, so this folder has thin stand-ins.

namespace tokendraw::detail::schema {

/// The part of std::vector that we use. It may be declared for a type that is not yet complete.
template <class T>
class List {
 public:
  List() = default;
  explicit List(std::size_t count) : List{} { resize(count); }
  List(const T* first, const T* last) : List{} { append(first, last); }
  List(std::initializer_list<T> items) : List(items.begin(), items.end()) {}
  List(const List& other) : List(other.begin(), other.end()) {}
  List(List&& other) noexcept { swap(other); }
  ~List() { release(); }

  List& operator=(List other) noexcept {
    swap(other);
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return items_ + size_; }
  T& operator[](std::size_t at) { return items_[checked(at)]; }
  const T& operator[](std::size_t at) const { return items_[checked(at)]; }
  T& back() { return (*this)[size_ - 1]; }
  [[nodiscard]] const T& back() const { return (*this)[size_ - 1]; }

  /// Gives the stored item.
  T& push_back(const T& item) { return push_back(T(item)); }

  /// The item lies in another list, or in none.
  T& push_back(T&& item) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (size_ < capacity_) return *new (items_ + size_++) T(item);
    }
    return push_slowly(item);
  }

  /// The items lie in another list.
  void append(const T* first, const T* last) {
    reserve(size_ + static_cast<std::size_t>(last - first));
    for (; first != last; ++first, ++size_) new (items_ + size_) T(*first);
  }

  /// Keeps the first `count` items.
  void truncate(std::size_t count) {
    while (size_ > count) items_[--size_].~T();
  }

  void pop_back() { truncate(size_ - 1); }
  void clear() { truncate(0); }

  void resize(std::size_t count) {
    reserve(count);
    for (truncate(count); size_ < count; ++size_) new (items_ + size_) T();
  }

  void fill(const T& value) {
    for (T& item : *this) item = value;
  }

  void drop_front(std::size_t count) {
    if (count == 0) return;
    for (std::size_t at = count; at < size_; ++at)
      items_[at - count] = static_cast<T&&>(items_[at]);
    truncate(size_ - count);
  }

  template <std::predicate<const T&> Test>
  void erase_if(const Test& test) {
    T* kept = items_;
    for (T& item : *this) {
      if (test(item)) continue;
      if (kept != &item) *kept = static_cast<T&&>(item);
      ++kept;
    }
    truncate(static_cast<std::size_t>(kept - items_));
  }

  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    const std::size_t capacity = count > 2 * capacity_ ? count : 2 * capacity_;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers
    T* moved = static_cast<T*>(::operator new(capacity * sizeof(T)));
    const std::size_t size = size_;
    for (std::size_t at = 0; at < size; ++at) new (moved + at) T(static_cast<T&&>(items_[at]));
    release();
    items_ = moved;
    size_ = size;
    capacity_ = capacity;
  }

  friend bool operator==(const List& a, const List& b) {
    std::size_t at = 0;
    while (at < a.size_ && at < b.size_ && a.items_[at] == b.items_[at]) ++at;
    return at == a.size_ && at == b.size_;
  }

 private:
  /// Tests run with the standard library's checks on, and we follow suit.
  [[nodiscard]] std::size_t checked(std::size_t at) const {
#ifdef _GLIBCXX_ASSERTIONS
    if (at >= size_) TOKENDRAW_TRAP();
#endif
    return at;
  }

  T& push_slowly(T& item) {
    reserve(size_ + 1);
    return *new (items_ + size_++) T(static_cast<T&&>(item));
  }

  void release() noexcept {
    if (items_ == nullptr) return;
    clear();
    ::operator delete(items_);
  }

  void swap(List& other) noexcept {
    T* const items = items_;
    items_ = other.items_;
    other.items_ = items;
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Items that lie elsewhere.
template <class T>
struct View {
  View() = default;
  View(const T* from, const T* to) : first{from}, last{to} {}
  View(const List<T>& list) : first{list.begin()}, last{list.end()} {}

  [[nodiscard]] const T* begin() const { return first; }
  [[nodiscard]] const T* end() const { return last; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(last - first); }
  [[nodiscard]] bool empty() const { return first == last; }
  const T& operator[](std::size_t at) const { return first[at]; }

  const T* first = nullptr;
  const T* last = nullptr;
};

/// Owns items that never move.
template <class T>
class Pool {
 public:
  Pool() = default;
  Pool(Pool&&) noexcept = default;
  Pool& operator=(Pool&& other) noexcept {
    std::swap(items_, other.items_);
    return *this;
  }
  ~Pool() {
    for (void* item : items_) delete static_cast<T*>(item);
  }

  template <class... Parts>
  requires std::constructible_from<T, Parts...> T& add(Parts&&... parts) {
    items_.reserve(items_.size() + 1);
    return *static_cast<T*>(items_.push_back(new T(static_cast<Parts&&>(parts)...)));
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  T& operator[](std::size_t at) { return *static_cast<T*>(items_[at]); }

 private:
  List<void*> items_;
};

}  // namespace tokendraw::detail::schema
