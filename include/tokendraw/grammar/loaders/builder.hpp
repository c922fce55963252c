#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/loaders/options.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// Gathers the tokens of a file, in any order. An id that is never given is a special token.
class VocabularyBuilder {
 public:
  /// False if the id is out of range.
  bool make_room(Count id) {
    if (id < 0 || id >= Vocabulary::max_size) return false;
    if (id >= std::ssize(tokens)) tokens.resize(static_cast<std::size_t>(id) + 1);
    return true;
  }

  Result<Vocabulary> finish(VocabularyOptions options) && {
    for (SpecialToken& special : options.special_tokens) {
      make_room(special.id);
      std::erase_if(named, [&](const SpecialToken& old) { return old.id == special.id; });
    }
    named.insert(named.end(), options.special_tokens.begin(), options.special_tokens.end());
    for (const Token id : options.stop_ids) {
      if (may_add_stop_ids) make_room(id);
    }
    for (const std::string& name : options.stop_tokens) {
      const Token id = find(name);
      if (id < 0) return make_error(ErrorCode::bad_vocabulary, "vocabulary: no token is ", name);
      options.stop_ids.push_back(id);
    }
    const Result<Vocabulary> made =
        Vocabulary::try_make(tokens, std::move(options.stop_ids), std::move(named));
    if (!made) return made.error();
    return made->with_first_space_dropped(drops_first_space);
  }

  std::vector<std::string> tokens;
  std::vector<SpecialToken> named;
  bool may_add_stop_ids = false;  ///< The format leaves them out, so they may lie past its end.
  bool drops_first_space = false;

 private:
  [[nodiscard]] Token find(std::string_view name) const {
    for (const SpecialToken& special : named) {
      if (special.name == name) return special.id;
    }
    for (std::size_t id = 0; id < tokens.size() && !name.empty(); ++id) {
      if (tokens[id] == name) return static_cast<Token>(id);
    }
    return -1;
  }
};

}  // namespace tokendraw::detail
