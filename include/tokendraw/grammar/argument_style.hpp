#pragma once

#include <string>

namespace tokendraw {

/// How a model spells the arguments of a call.
enum class ArgumentSyntax {
  json,      ///< `{"port": "Cork", "days": 3}`
  elements,  ///< One element for each argument, in which a string is raw and all else is JSON.
  gemma,     ///< `{port:<|"|>Cork<|"|>,days:3}`
  python,    ///< `port="Cork", days=3`, without the brackets.
};

/// A syntax, with the texts that `elements` needs. In those, a special token's name stands for the
/// token, and a newline is padding, which the model may leave out.
struct ArgumentStyle {
  ArgumentSyntax syntax = ArgumentSyntax::json;  ///< The other members are for `elements` alone.
  std::string before_key{};                      ///< Such as `<parameter=`.
  std::string after_key{};                       ///< Such as `>\n`.
  std::string after_value{};                     ///< Such as `\n</parameter>\n`.
  std::string after_string_key{};  ///< If not empty, it replaces `after_key` before a string.
  bool python_words = false;       ///< A whole value may also be `True`, `False` or `None`.
};

}  // namespace tokendraw
