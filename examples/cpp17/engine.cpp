// Stands for an engine that is built as C++17.

#include <cmath>
#include <iostream>

#include "token_picker.hpp"

static_assert(__cplusplus == 201703L, "tokendraw's C++20 must not reach the engine");

int main() {
  PickerSettings settings;
  settings.repetition_penalty = 1.5;
  settings.temperature = 0.8;
  settings.top_p = 0.9;
  settings.seed = 42;
  std::string error;
  const std::unique_ptr<TokenPicker> picker = TokenPicker::make(settings, {1}, error);

  std::vector<float> row{1, 3, 2, 0.5F, 2.5F};
  std::cout << "tokens:";
  for (int step = 0; step < 12; ++step)
    std::cout << ' ' << picker->pick(row.data(), row.size(), error).value();

  row[2] = std::nanf("");
  if (!picker->pick(row.data(), row.size(), error)) std::cout << "\nbad row: " << error;
  settings.top_p = 1.5;
  if (!TokenPicker::make(settings, {}, error)) std::cout << "\nbad settings: " << error << '\n';
}
