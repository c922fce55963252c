#pragma once

// A language as it stands between the quotes of a JSON string. Each of its texts has one spelling:
// a quote, a backslash and the five controls that have a short escape are escaped, and no other
// control can be written.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/per_vocabulary.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"

namespace tokendraw::detail::chat {

inline constexpr std::string_view escaped_bytes = "\"\\\b\f\n\r\t";
inline constexpr std::string_view escape_letters = "\"\\bfnrt";

/// The tokens for which the inner language's mask does not speak.
struct QuotedTokens {
  explicit QuotedTokens(const Vocabulary& vocabulary)
      : plain(static_cast<std::size_t>(vocabulary.mask_words())) {
    const auto needs_escape = [](char byte) {
      return static_cast<unsigned char>(byte) < 0x20 || byte == '"' || byte == '\\';
    };
    for (Token id = 0; id < vocabulary.size(); ++id) {
      const std::string_view bytes = vocabulary.bytes(id);
      if (bytes.empty() || vocabulary.is_stop(id)) continue;
      if (std::none_of(bytes.begin(), bytes.end(), needs_escape)) allow_token(plain, id);
      if (bytes.find('\\') != std::string_view::npos) with_backslash.push_back(id);
      if (escape_letters.find(bytes[0]) != std::string_view::npos) after_backslash.push_back(id);
    }
  }

  MaskWords plain;
  std::vector<Token> with_backslash;
  std::vector<Token> after_backslash;
};

class QuotedParser final : public Parser {
 public:
  QuotedParser(std::unique_ptr<Parser> inner, const Vocabulary& vocabulary,
               std::shared_ptr<const QuotedTokens> tokens)
      : inner_{std::move(inner)}, vocabulary_{vocabulary}, tokens_{std::move(tokens)} {}

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<QuotedParser>(*this);
  }

  Result<bool> push(Token /*token*/, std::string_view bytes) override {
    Step step{.is_in_escape = steps_.back().is_in_escape};
    std::string text;
    for (const char byte : bytes) {
      if (std::exchange(step.is_in_escape, false)) {
        const std::size_t at = escape_letters.find(byte);
        if (at == std::string_view::npos) return false;
        text += escaped_bytes[at];
      } else if (byte == '\\') {
        step.is_in_escape = true;
      } else if (static_cast<unsigned char>(byte) < 0x20 || byte == '"') {
        return false;
      } else {
        text += byte;
      }
    }
    if (bytes.empty()) return false;
    step.has_text = !text.empty();
    if (steps_.size() == steps_.capacity()) steps_.reserve(2 * steps_.size());
    if (Result<bool> taken = step.has_text ? inner_->push(no_token, text) : true; !taken || !*taken)
      return taken;
    steps_.push_back(step);
    if (!step.is_in_escape) return true;
    OnExit back{[&] { pop(1); }};
    const Result<std::optional<char>> next = first_escaped_byte();
    if (!next) return next.error();
    if (*next) back.dismiss();
    return next->has_value();
  }

  void pop(Count steps) override {
    inner_->pop(with_text(std::span{steps_}.last(static_cast<std::size_t>(steps))));
    steps_.erase(steps_.end() - static_cast<std::ptrdiff_t>(steps), steps_.end());
  }

  void forget(Count steps) override {
    inner_->forget(with_text(std::span{steps_}.subspan(1, static_cast<std::size_t>(steps))));
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(steps));
  }

  [[nodiscard]] bool is_complete() override { return !is_in_escape() && inner_->is_complete(); }
  Work& step_work() override { return inner_->step_work(); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    if (is_in_escape()) {
      std::fill(words.begin(), words.end(), 0);
    } else {
      if (Status filled = inner_->fill_mask(words); !filled) return filled;
      intersect_masks(words, tokens_->plain);
    }
    for (const Token id : is_in_escape() ? tokens_->after_backslash : tokens_->with_backslash) {
      const Result<bool> taken = push(id, vocabulary_.bytes(id));
      if (!taken) return taken.error();
      if (!*taken) continue;
      allow_token(words, id);
      pop(1);
    }
    return {};
  }

  Result<ByteSet> next_bytes() override {
    Result<ByteSet> bytes = inner_->next_bytes();
    if (!bytes) return bytes;
    for (const char letter : escape_letters) bytes->add(static_cast<std::uint8_t>(letter));
    return bytes;
  }

  Result<bool> complete(Completion& completion) override {
    Completion rest;
    Count steps = 0;
    const OnExit back{[&] { inner_->pop(steps); }};
    if (is_in_escape()) {
      const Result<std::optional<char>> next = first_escaped_byte();
      if (!next) return next.error();
      const char byte = next->value_or('\\');
      if (Result<bool> taken = inner_->push(no_token, {&byte, 1}); !taken || !*taken) return taken;
      steps = 1;
      completion.bytes += escape_letters[escaped_bytes.find(byte)];
    }
    Result<bool> is_known = inner_->complete(rest);
    if (is_known && *is_known) completion.append(escaped(rest));
    return is_known;
  }

  Status group_tokens(TokenGroups& groups) override {
    PlainGroups plain{groups, tokens_->plain};
    return is_in_escape() ? Status{} : inner_->group_tokens(plain);
  }

  /// A reply is saved as its tokens, and never bounds its rollback.
  Result<std::string> oldest_place() override { return damaged_matcher(); }
  Status resume(std::string_view /*place*/) override { return damaged_matcher(); }

 private:
  struct Step {
    bool is_in_escape = false;  // after it
    bool has_text = false;      // so the inner parser took a step too
  };

  /// Passes on the inner groups, for the tokens that mean the same on both sides.
  struct PlainGroups final : TokenGroups {
    PlainGroups(TokenGroups& groups, const MaskWords& words) : outer{groups}, plain{words} {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      MaskWords kept = plain;
      intersect_masks(kept, words);
      outer.add_mask(kept, escaped(completion));
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      std::vector<Token> kept{tokens.begin(), tokens.end()};
      std::erase_if(kept, [&](Token token) { return !has_bit(plain, token); });
      outer.add_list(kept, escaped(completion));
    }

    TokenGroups& outer;
    const MaskWords& plain;
  };

  static Completion escaped(const Completion& completion) {
    Completion out;
    for (const char byte : completion.bytes) {
      const std::size_t at = escaped_bytes.find(byte);
      out.bytes +=
          at == std::string_view::npos ? std::string{byte} : concat('\\', escape_letters[at]);
    }
    if (!completion.tokens.empty()) out.make_unknown();
    return out;
  }

  static Count with_text(std::span<const Step> steps) {
    return std::count_if(steps.begin(), steps.end(), [](Step step) { return step.has_text; });
  }

  [[nodiscard]] bool is_in_escape() const { return steps_.back().is_in_escape; }

  /// Of those that the inner language takes next.
  Result<std::optional<char>> first_escaped_byte() {
    for (const char& byte : escaped_bytes) {
      const Result<bool> taken = inner_->push(no_token, {&byte, 1});
      if (!taken) return taken.error();
      if (!*taken) continue;
      inner_->pop(1);
      return std::optional{byte};
    }
    return std::optional<char>{};
  }

  ParserBox inner_;
  const Vocabulary& vocabulary_;
  std::shared_ptr<const QuotedTokens> tokens_;
  std::vector<Step> steps_{Step{}};  // the first is the oldest place
};

class QuotedLanguage final : public Language {
 public:
  explicit QuotedLanguage(std::shared_ptr<const Language> inner) : inner_{std::move(inner)} {
    fingerprint = hash_bytes("quoted", inner_->fingerprint);
  }

  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    Result<std::unique_ptr<Parser>> parser = inner_->start(vocabulary);
    if (!parser) return parser;
    auto tokens =
        tokens_.get(vocabulary, [&] { return std::make_shared<QuotedTokens>(vocabulary); });
    return std::unique_ptr<Parser>{
        std::make_unique<QuotedParser>(std::move(*parser), vocabulary, std::move(*tokens))};
  }

 private:
  std::shared_ptr<const Language> inner_;
  mutable PerVocabulary<QuotedTokens> tokens_;
};

}  // namespace tokendraw::detail::chat
