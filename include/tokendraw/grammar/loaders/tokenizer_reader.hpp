#pragma once

// Reads a parsed `tokenizer.json`: the model's pieces, through the decoder, then the added tokens.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/loaders/builder.hpp"
#include "tokendraw/grammar/loaders/piece_decoder.hpp"

namespace tokendraw::detail {

class TokenizerReader {
 public:
  Result<Vocabulary> read(const Json& file, VocabularyOptions options) && {
    const Json* model = member(file, "model");
    const Json* vocab = model != nullptr ? member(*model, "vocab") : nullptr;
    if (vocab == nullptr) return refuse("model.vocab is missing");
    Status status = check_types(*model);
    if (status) status = read_decoder(file, *model);
    if (status)
      status = vocab->is_array() ? read_unigram(*model, *vocab) : read_bpe(*model, *vocab);
    if (status) status = read_added(member(file, "added_tokens"));
    if (!status) return status.error();
    if (builder_.tokens.empty()) return refuse("there are no tokens");
    builder_.drops_first_space = decoder_.drops_first_space;
    return std::move(builder_).finish(std::move(options));
  }

 private:
  template <MessagePart... Parts>
  static Error refuse(const Parts&... parts) {
    return make_error(ErrorCode::bad_vocabulary, "tokenizer.json: ", parts...);
  }

  static Error too_large(std::string_view subject, Count limit) {
    return make_error(ErrorCode::limit_exceeded, "tokenizer.json: ", subject,
                      " more bytes than the limit of ", limit);
  }

  /// Null if it is missing or JSON's null.
  static const Json* member(const Json& object, std::string_view key) {
    const Json* found = object.is_object() ? object.find(key) : nullptr;
    return found == nullptr || found->is_null() ? nullptr : found;
  }

  static Count id_in(const Json* value) {
    return value != nullptr && value->is_number() ? value->to_int64().value_or(-1) : -1;
  }

  /// A member of the wrong type must not pass for a missing one.
  static Status check_types(const Json& model) {
    for (const std::string_view key :
         {"type", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"}) {
      const Json* text = member(model, key);
      if (text != nullptr && !text->is_string()) return refuse("model.", key, " must be a string");
    }
    if (const Json* flag = member(model, "byte_fallback"); flag != nullptr && !flag->is_bool()) {
      return refuse("model.byte_fallback must be true or false");
    }
    if (const Json* id = member(model, "unk_id"); id != nullptr && id_in(id) < 0) {
      return refuse("model.unk_id must be a whole number from 0");
    }
    return {};
  }

  Status read_decoder(const Json& file, const Json& model) {
    const std::string_view type = text_member(model, "type");
    const bool marks_words = !text_member(model, "continuing_subword_prefix").empty() ||
                             !text_member(model, "end_of_word_suffix").empty();
    if (marks_words || !(type.empty() || type == "BPE" || type == "Unigram")) {
      return make_error(ErrorCode::unsupported, "tokenizer.json: ",
                        marks_words ? "a model that marks words" : concat("the model '", type, "'"),
                        " is not read; only plain BPE and Unigram give each token fixed bytes");
    }
    const Json* fallback = member(model, "byte_fallback");
    decoder_.byte_fallback = fallback != nullptr && fallback->is_true();
    if (const Json* decoder = member(file, "decoder")) return decoder_.add(*decoder, true);
    if (const Json* splitter = member(file, "pre_tokenizer")) {
      Status status = decoder_.add(*splitter, false);
      if (!status || decoder_.spells_spaces()) return status;
    }
    return refuse("neither a decoder nor a pre_tokenizer says how tokens are spelled");
  }

  /// The first name that makes an id special holds.
  Status set(Count id, const std::string& piece, bool is_special) {
    if (!builder_.make_room(id)) {
      return refuse("the id of '", piece, "' must be a whole number from 0 to ",
                    Vocabulary::max_size - 1);
    }
    const auto at = static_cast<std::size_t>(id);
    is_named_.resize(builder_.tokens.size());
    if (is_named_[at]) return {};
    // Checked as they come, since a decoder can make the tokens far larger than the file.
    std::optional<std::string> bytes = decoder_.bytes(piece);
    if (!bytes) return too_large(concat("token ", id, " has"), Vocabulary::max_token_bytes);
    total_bytes_ += std::ssize(*bytes) - std::ssize(builder_.tokens[at]);
    if (total_bytes_ > Vocabulary::max_total_bytes) {
      return too_large("the tokens have", Vocabulary::max_total_bytes);
    }
    builder_.tokens[at] = std::move(*bytes);
    is_named_[at] = is_special && !piece.empty();
    if (is_named_[at]) builder_.named.push_back({static_cast<Token>(id), piece});
    return {};
  }

  Status read_bpe(const Json& model, const Json& vocab) {
    if (!vocab.is_object()) return refuse("model.vocab must be an object or an array");
    const std::string_view unknown = text_member(model, "unk_token");
    for (const auto& entry : vocab.members()) {
      const Count id = id_in(&entry.value);
      if (id >= 0 && id < std::ssize(builder_.tokens) &&
          !builder_.tokens[static_cast<std::size_t>(id)].empty()) {
        return refuse("the id ", id, " is given twice");
      }
      if (Status status = set(id, entry.key, entry.key == unknown); !status) return status;
    }
    return {};
  }

  Status read_unigram(const Json& model, const Json& vocab) {
    const Count unknown = id_in(member(model, "unk_id"));
    Count id = 0;
    for (const Json& entry : vocab.items()) {
      if (!entry.is_array() || entry.items().empty() || !entry.items()[0].is_string()) {
        return refuse("model.vocab[", id, "] must be a piece and its score");
      }
      if (Status status = set(id, entry.items()[0].text(), id == unknown); !status) return status;
      ++id;
    }
    return {};
  }

  Status read_added(const Json* added) {
    if (added == nullptr) return {};
    if (!added->is_array()) return refuse("added_tokens must be an array");
    for (const Json& entry : added->items()) {
      const std::string content{text_member(entry, "content")};
      if (content.empty()) return refuse("an added token has no content");
      const Json* special = member(entry, "special");
      if (special != nullptr && !special->is_bool()) {
        return refuse("'special' of the added token '", content, "' must be true or false");
      }
      const bool is_special = special != nullptr && special->is_true();
      if (Status status = set(id_in(member(entry, "id")), content, is_special); !status)
        return status;
    }
    return {};
  }

  PieceDecoder decoder_;
  VocabularyBuilder builder_;
  std::vector<bool> is_named_;
  Count total_bytes_ = 0;
};

}  // namespace tokendraw::detail
