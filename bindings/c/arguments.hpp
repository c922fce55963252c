#pragma once

// Checks what a C caller passes, and gives it the library's types.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "status.hpp"
#include "tokendraw/config/assembly.hpp"
#include "tokendraw/core/step.hpp"

namespace tokendraw::detail::c {

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw Refusal{TOKENDRAW_NULL_ARGUMENT, name, " is null"};
  return *pointer;
}

template <class T>
std::span<T> array_of(T* first, std::size_t count, std::string_view name) {
  if (count == 0) return {};
  if (first == nullptr) throw Refusal{TOKENDRAW_NULL_ARGUMENT, name, " is null"};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may be handles.
  if (count > PTRDIFF_MAX / sizeof(T))
    throw Refusal{TOKENDRAW_BAD_PARAMETER, name, " cannot have ", count, " elements"};
  return {first, count};
}

inline std::vector<Token> token_list(const Token* first, std::size_t count, std::string_view name) {
  const std::span<const Token> tokens = array_of(first, count, name);
  return {tokens.begin(), tokens.end()};
}

inline std::span<const std::byte> saved_bytes(const void* bytes, std::size_t size) {
  return array_of(static_cast<const std::byte*>(bytes), size, "bytes");
}

inline std::string_view text_of(const char* text, std::string_view name) {
  return &required(text, name);
}

inline std::string_view text_of(const char* text, std::size_t size, std::string_view name) {
  if (size == TOKENDRAW_NUL_TERMINATED) return text_of(text, name);
  return size == 0 ? "" : std::string_view{array_of(text, size, name).data(), size};
}

inline std::vector<std::string> text_list(const tokendraw_text* first, std::size_t count,
                                          std::string_view name) {
  std::vector<std::string> texts;
  for (const tokendraw_text& text : array_of(first, count, name)) {
    if (text.data == nullptr && text.size != 0)
      throw Refusal{TOKENDRAW_NULL_ARGUMENT, name, "[", texts.size(), "].data is null"};
    texts.emplace_back(text_of(text.data, text.size, name));
  }
  return texts;
}

/// The entry of `values` that a C constant stands for.
template <class T, std::size_t size>
T enumerator(std::int32_t constant, const std::array<T, size>& values, std::string_view name) {
  if (constant < 0 || static_cast<std::size_t>(constant) >= size) {
    throw Refusal{TOKENDRAW_BAD_PARAMETER,   name,    " is ", constant,
                  "; it must be from 0 to ", size - 1};
  }
  return values[static_cast<std::size_t>(constant)];
}

template <class T>
concept SizedStruct = std::same_as<decltype(T::struct_size), std::size_t>;

/// No struct has grown yet. Once one does, this must take its earlier sizes too, and zero the rest.
template <SizedStruct T>
const T& sized(const T* given, std::string_view name) {
  if (required(given, name).struct_size != sizeof(T)) {
    throw Refusal{TOKENDRAW_BAD_STRUCT_SIZE,
                  concat(name, "->struct_size is ", given->struct_size, "; it must be ", sizeof(T)),
                  ": set it to the struct's sizeof, and use a library as new as your header"};
  }
  return *given;
}

template <SizedStruct T>
T options_of(const T* given) {
  return given == nullptr ? T{} : sized(given, "options");
}

struct RowArguments {
  Logits logits;
  StepInputs inputs;
};

RowArguments row_of(const tokendraw_row* given);

/// Empty for a null callback.
Encode encode_of(tokendraw_encode encode, void* context);

}  // namespace tokendraw::detail::c
