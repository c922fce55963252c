#pragma once

// What a C++17 engine sees of tokendraw. Only token_picker.cpp is C++20, and no exception leaves it
// but std::bad_alloc.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct PickerSettings {
  double repetition_penalty = 1;
  double temperature = 1;
  double top_p = 1;
  std::uint64_t seed = 0;
};

/// Picks the tokens of one request.
class TokenPicker {
 public:
  /// Null, with `error` set, if the settings or the prompt are bad.
  static std::unique_ptr<TokenPicker> make(const PickerSettings& settings,
                                           const std::vector<std::int32_t>& prompt,
                                           std::string& error);

  virtual ~TokenPicker() = default;

  /// The next token. Nothing, with `error` set and the picker unchanged, if the row is bad.
  virtual std::optional<std::int32_t> pick(const float* logits, std::size_t size,
                                           std::string& error) = 0;
};
