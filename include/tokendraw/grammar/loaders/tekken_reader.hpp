#pragma once

// Reads Mistral's `tekken.json`. The special tokens take the first ids. The ranks of `vocab` follow
// them, up to the model's size, and the file may list more ranks than that.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/loaders/builder.hpp"
#include "tokendraw/grammar/loaders/piece_decoder.hpp"
#include "tokendraw/grammar/loaders/tiktoken_reader.hpp"

namespace tokendraw::detail {

class TekkenReader {
 public:
  static bool recognises(const Json& file) {
    return file.find("model") == nullptr && file.find("config") != nullptr &&
           file.find("vocab") != nullptr;
  }

  /// For a file that it recognises.
  Result<Vocabulary> read(const Json& file, VocabularyOptions options) && {
    const Json& config = *file.find("config");
    const Count size = count_in(config, "default_vocab_size");
    specials_ = count_in(config, "default_num_special_tokens");
    if (size < 1 || size > Vocabulary::max_size)
      return refuse("config.default_vocab_size must be from 1 to ", Vocabulary::max_size);
    if (specials_ < 0 || specials_ > size)
      return refuse("config.default_num_special_tokens must be from 0 to ", size);
    const std::span<const Json> vocab = file.find("vocab")->items();
    if (std::ssize(vocab) < size - specials_)
      return refuse("vocab must list at least ", size - specials_, " tokens");
    builder_.make_room(size - 1);
    Status status = read_ranks(vocab.first(static_cast<std::size_t>(size - specials_)));
    if (status) status = read_names(file.find("special_tokens"));
    if (!status) return status.error();
    return std::move(builder_).finish(std::move(options));
  }

 private:
  /// Files up to version 7 may list no special tokens, and then have these.
  static constexpr auto early_names = std::to_array<std::string_view>({"<unk>",
                                                                       "<s>",
                                                                       "</s>",
                                                                       "[INST]",
                                                                       "[/INST]",
                                                                       "[AVAILABLE_TOOLS]",
                                                                       "[/AVAILABLE_TOOLS]",
                                                                       "[TOOL_RESULTS]",
                                                                       "[/TOOL_RESULTS]",
                                                                       "[TOOL_CALLS]",
                                                                       "[IMG]",
                                                                       "<pad>",
                                                                       "[IMG_BREAK]",
                                                                       "[IMG_END]",
                                                                       "[PREFIX]",
                                                                       "[MIDDLE]",
                                                                       "[SUFFIX]",
                                                                       "[SYSTEM_PROMPT]",
                                                                       "[/SYSTEM_PROMPT]",
                                                                       "[TOOL_CONTENT]"});

  template <MessagePart... Parts>
  static Error refuse(const Parts&... parts) {
    return make_error(ErrorCode::bad_vocabulary, "tekken.json: ", parts...);
  }

  /// -1 if the member is no whole number.
  static Count count_in(const Json& object, std::string_view key) {
    const Json* member = object.find(key);
    return member != nullptr ? member->to_int64().value_or(-1) : -1;
  }

  Status read_ranks(std::span<const Json> vocab) {
    Count rank = 0;
    for (const Json& entry : vocab) {
      if (count_in(entry, "rank") != rank) return refuse("vocab[", rank, "].rank must be ", rank);
      std::optional<std::string> bytes = decode_base64(text_member(entry, "token_bytes"));
      if (!bytes) return refuse("vocab[", rank, "].token_bytes must be base64");
      builder_.tokens[static_cast<std::size_t>(specials_ + rank++)] = std::move(*bytes);
    }
    return {};
  }

  Status read_names(const Json* listed) {
    if (listed == nullptr || listed->is_null()) {
      for (Token id = 0; id < std::min<Count>(specials_, std::ssize(early_names)); ++id)
        builder_.named.push_back({id, std::string{early_names[static_cast<std::size_t>(id)]}});
      return {};
    }
    if (!listed->is_array()) return refuse("special_tokens must be an array");
    for (const Json& entry : listed->items()) {
      const Count id = count_in(entry, "rank");
      const std::string_view name = text_member(entry, "token_str");
      if (id < 0 || id >= specials_ || name.empty()) {
        return refuse("special_tokens[", builder_.named.size(),
                      "] needs a token_str, and a rank below ", specials_);
      }
      builder_.named.push_back({static_cast<Token>(id), std::string{name}});
    }
    return {};
  }

  VocabularyBuilder builder_;
  Count specials_ = 0;
};

}  // namespace tokendraw::detail
