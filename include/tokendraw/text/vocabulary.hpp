#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// A token that stands for no text, and the name by which a grammar or a phase may ask for it.
struct SpecialToken {
  Token id = 0;      ///< Its place in the vocabulary.
  std::string name;  ///< Such as `<tool_call>`.
};

namespace detail {

struct VocabularyData {
  std::string bytes;                  // every token's, end to end
  std::vector<std::uint32_t> starts;  // one more than there are tokens
  std::vector<Token> stop_ids;        // ascending
  std::vector<SpecialToken> named;    // by id
  std::mutex attaching;
  std::shared_ptr<void> attachment;
  std::atomic<void*> attached = nullptr;                  // the same, to be read without the lock
  std::vector<std::shared_ptr<VocabularyData>> variants;  // with other stop ids; the newest is last
};

struct VocabularyAccess;

}  // namespace detail

/// The bytes of each token, and which tokens end a text. A cheap handle to shared, immutable data.
class Vocabulary {
 public:
  static constexpr Count max_size = 1 << 24;         ///< Tokens.
  static constexpr Count max_token_bytes = 1 << 12;  ///< Bytes of one token.
  static constexpr Count max_total_bytes = 1 << 28;  ///< Bytes of all tokens together.

  /// `tokens[id]` holds the token's bytes; "" is a special token. A token in `named` is special
  /// whatever its bytes. Tokens may repeat. A stop id is never taken as text by a grammar.
  Vocabulary(const std::vector<std::string>& tokens, std::vector<Token> stop_ids,
             std::vector<SpecialToken> named = {})
      : Vocabulary{try_make(tokens, std::move(stop_ids), std::move(named)).value()} {}

  /// The constructor, without exceptions.
  static Result<Vocabulary> try_make(const std::vector<std::string>& tokens,
                                     std::vector<Token> stop_ids,
                                     std::vector<SpecialToken> named = {}) {
    if (const Status status = check(tokens, stop_ids, named); !status) return status.error();
    auto data = std::make_shared<detail::VocabularyData>();
    std::sort(stop_ids.begin(), stop_ids.end());
    stop_ids.erase(std::unique(stop_ids.begin(), stop_ids.end()), stop_ids.end());
    data->stop_ids = std::move(stop_ids);

    std::vector<SpecialToken*> name_of(tokens.size());
    for (SpecialToken& special : named) {
      SpecialToken*& slot = name_of[static_cast<std::size_t>(special.id)];
      if (slot != nullptr) return refuse("special token ", special.id, " is named twice");
      slot = &special;
    }
    data->starts.reserve(tokens.size() + 1);
    data->starts.push_back(0);
    for (std::size_t id = 0; id < tokens.size(); ++id) {
      if (name_of[id] != nullptr) {
        data->named.push_back(std::move(*name_of[id]));
      } else {
        data->bytes += tokens[id];
      }
      data->starts.push_back(static_cast<std::uint32_t>(data->bytes.size()));
    }
    return Vocabulary{std::move(data)};
  }

  /// The number of tokens. A row of logits may be wider.
  [[nodiscard]] Count size() const { return static_cast<Count>(data_->starts.size()) - 1; }

  /// The 32-bit words in a mask over this vocabulary.
  [[nodiscard]] Count mask_words() const { return (size() + 31) / 32; }

  /// Whether the id is from 0 to `size() - 1`.
  [[nodiscard]] bool contains(Token token) const { return token >= 0 && token < size(); }

  /// The token's bytes. Empty for a special token, and for an id outside the vocabulary.
  [[nodiscard]] std::string_view bytes(Token token) const {
    if (!contains(token)) return {};
    const std::uint32_t* start = &data_->starts[static_cast<std::size_t>(token)];
    return {data_->bytes.data() + start[0], start[1] - start[0]};
  }

  /// Whether the token stands for no text.
  [[nodiscard]] bool is_special(Token token) const {
    return contains(token) && bytes(token).empty();
  }

  /// The tokens that end a text, ascending.
  [[nodiscard]] std::span<const Token> stop_ids() const { return data_->stop_ids; }

  /// Whether the token is one of the `stop_ids`.
  [[nodiscard]] bool is_stop(Token token) const {
    return std::binary_search(data_->stop_ids.begin(), data_->stop_ids.end(), token);
  }

  /// The special tokens that have a name, by id.
  [[nodiscard]] std::span<const SpecialToken> special_tokens() const { return data_->named; }

  /// The first special token of that name.
  [[nodiscard]] std::optional<Token> find_special(std::string_view name) const {
    for (const SpecialToken& special : data_->named) {
      if (special.name == name) return special.id;
    }
    return std::nullopt;
  }

  /// Whether the tokenizer's decoder drops a space that begins the text, as SentencePiece's does.
  /// Only a `Reply` reads this: a `Matcher` always sees that space.
  [[nodiscard]] bool drops_first_space() const { return drops_first_space_; }

  /// The same tokens, shared, with `drops_first_space()` set.
  [[nodiscard]] Vocabulary with_first_space_dropped(bool dropped = true) const {
    return Vocabulary{data_, dropped};
  }

 private:
  friend struct detail::VocabularyAccess;

  explicit Vocabulary(std::shared_ptr<detail::VocabularyData> data, bool drops_first_space = false)
      : data_{std::move(data)}, drops_first_space_{drops_first_space} {}

  template <detail::MessagePart... Parts>
  static Error refuse(const Parts&... parts) {
    return detail::make_error(ErrorCode::bad_vocabulary, "vocabulary: ", parts...);
  }

  static Error too_large(std::string_view what, Count found, Count limit) {
    return detail::make_error(ErrorCode::limit_exceeded, "vocabulary: ", found, " ", what,
                              "; the limit is ", limit);
  }

  static Status check(const std::vector<std::string>& tokens, std::span<const Token> stop_ids,
                      std::span<const SpecialToken> named) {
    const Count size = std::ssize(tokens);
    if (size == 0) return refuse("there are no tokens");
    if (size > max_size) return too_large("tokens", size, max_size);
    Count total = 0;
    for (const std::string& token : tokens) {
      if (std::ssize(token) > max_token_bytes) {
        return too_large(detail::concat("bytes in token ", &token - tokens.data()),
                         std::ssize(token), max_token_bytes);
      }
      total += std::ssize(token);
    }
    if (total > max_total_bytes) return too_large("bytes in all", total, max_total_bytes);
    for (const Token id : stop_ids) {
      if (id < 0 || id >= size) return refuse("stop id ", id, " is outside 0 to ", size - 1);
    }
    for (const SpecialToken& special : named) {
      if (special.id < 0 || special.id >= size) {
        return refuse("special token ", special.id, " is outside 0 to ", size - 1);
      }
      if (special.name.empty()) return refuse("special token ", special.id, " has an empty name");
    }
    return {};
  }

  std::shared_ptr<detail::VocabularyData> data_;
  bool drops_first_space_;
};

namespace detail {

struct VocabularyAccess {
  /// The one object that grammars keep with a vocabulary, made on first use by any thread.
  /// It must not hold a `Vocabulary`, which would keep both alive for ever.
  template <class Attachment>
  static Attachment& attachment(const Vocabulary& vocabulary) {
    VocabularyData& data = *vocabulary.data_;
    if (void* attached = data.attached) return *static_cast<Attachment*>(attached);
    // Not std::call_once: with some C libraries it hangs after a call that threw.
    const std::lock_guard<std::mutex> lock{data.attaching};
    if (!data.attachment) data.attachment = std::make_shared<Attachment>(vocabulary);
    data.attached = data.attachment.get();
    return *static_cast<Attachment*>(data.attachment.get());
  }

  /// The same tokens with other stop ids. The last few variants are kept, so that grammars keep
  /// what they know of each. One that has the same text tokens shares the attachment too.
  static Result<Vocabulary> with_stop_ids(const Vocabulary& vocabulary, std::vector<Token> ids) {
    constexpr std::size_t most_variants = 16;
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    for (const Token id : ids) {
      if (vocabulary.contains(id)) continue;
      return Vocabulary::refuse("stop id ", id, " is outside 0 to ", vocabulary.size() - 1);
    }
    VocabularyData& data = *vocabulary.data_;
    if (ids == data.stop_ids) return vocabulary;
    const std::lock_guard<std::mutex> lock{data.attaching};
    for (const std::shared_ptr<VocabularyData>& known : data.variants) {
      if (known->stop_ids == ids) return Vocabulary{known, vocabulary.drops_first_space_};
    }
    auto variant = std::make_shared<VocabularyData>();
    variant->bytes = data.bytes;
    variant->starts = data.starts;
    variant->named = data.named;
    variant->stop_ids = ids;
    const auto with_bytes = [&](std::vector<Token> stops) {
      std::erase_if(stops, [&](Token id) { return vocabulary.is_special(id); });
      return stops;
    };
    if (with_bytes(ids) == with_bytes(data.stop_ids)) variant->attachment = data.attachment;
    if (data.variants.size() == most_variants) data.variants.erase(data.variants.begin());
    return Vocabulary{data.variants.emplace_back(std::move(variant)),
                      vocabulary.drops_first_space_};
  }

  /// Equal for copies of one vocabulary, and expired when the last of them is gone.
  static std::weak_ptr<const void> identity(const Vocabulary& vocabulary) {
    return vocabulary.data_;
  }
};

}  // namespace detail

}  // namespace tokendraw
