#pragma once

// A handle is a serial number, which a table maps to its object. So a freed handle is known for one
// without a look at freed memory, even after its address has gone to another object.

#include <concepts>
#include <memory>
#include <string_view>
#include <utility>

#include "arguments.hpp"

namespace tokendraw::detail::c {

/// What a handle stands for. It never moves, so it may lend pointers to its members.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

template <class T>
concept HasHandle = std::derived_from<T, Object> && requires {
  typename T::Handle;
  { T::kind } -> std::convertible_to<std::string_view>;
};

void* add_object(std::unique_ptr<Object> object, std::string_view kind);
Object& find_object(const void* handle, std::string_view kind);
void free_object(const void* handle, std::string_view kind);

/// Makes an object, and puts its new handle in `*out`.
template <HasHandle T, class... Arguments>
void make_handle(typename T::Handle** out, Arguments&&... arguments) {
  auto*& handle = required(out, "out");
  auto object = std::make_unique<T>(std::forward<Arguments>(arguments)...);
  handle = static_cast<typename T::Handle*>(add_object(std::move(object), T::kind));
}

template <HasHandle T>
T& object_of(const typename T::Handle* handle) {
  return static_cast<T&>(find_object(handle, T::kind));
}

template <HasHandle T>
tokendraw_status free_handle(typename T::Handle* handle) noexcept {
  return handle == nullptr ? TOKENDRAW_OK : guarded([&] { free_object(handle, T::kind); });
}

}  // namespace tokendraw::detail::c
