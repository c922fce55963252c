#pragma once

#include <string>

namespace tokendraw {

/// The text that a named part of a grammar has taken.
struct Capture {
  std::string name;        ///< As given to `Grammar::capture`.
  std::string text;        ///< A special token stands in it as its name.
  bool is_closed = false;  ///< While it is open, the text may grow, and may end inside a character.
};

}  // namespace tokendraw
