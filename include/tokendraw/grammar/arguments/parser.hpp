#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/arguments/ending_bound.hpp"
#include "tokendraw/grammar/arguments/grouper.hpp"
#include "tokendraw/grammar/base/per_vocabulary.hpp"

// Arguments in a style as a `Matcher` sees them: a translator, and its place after each token. Each
// call writes only above the last place, and `push` adds its step last, so a call that fails has
// changed nothing that is read again.

namespace tokendraw::detail::arguments {

/// What the parsers of one grammar and one vocabulary share.
struct SharedTables {
  SharedTables(const schema::SchemaPlan& plan, std::shared_ptr<const StyleTokens> tokens,
               const Vocabulary& vocabulary)
      : style{std::move(tokens)},
        bound{plan, *style, TokenIndex::table<schema::StructureTokens>(vocabulary).most_brackets},
        patterns{std::make_shared<schema::MaskCache>(schema::MaskCache::capacity_of(
            plan.options.limits.cache_bytes, vocabulary.mask_words()))},
        masks{plan.options.limits.cache_bytes},
        groups{plan.options.limits.cache_bytes} {}

  const std::shared_ptr<const StyleTokens> style;
  const EndingBound bound;
  const std::shared_ptr<schema::MaskCache> patterns;
  PlaceCache masks;
  PlaceCache groups;
};

class ArgumentParser final : public Parser {
 public:
  ArgumentParser(const schema::SchemaPlan& plan, std::shared_ptr<SharedTables> shared,
                 const Vocabulary& vocabulary)
      : vocabulary_{vocabulary},
        shared_{std::move(shared)},
        translator_{plan, shared_->style->markers} {
    const Place start = translator_.start();
    steps_.push_back({start, 0, translator_.ending(start).has_value()});
    translator_.work() = Work{plan.options.limits.step_work};
  }

  ArgumentParser(const ArgumentParser& other)
      : Parser{other},
        vocabulary_{other.vocabulary_},
        shared_{other.shared_},
        translator_{other.translator_, other.here()},
        steps_{other.steps_},
        text_{other.text_} {}

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<ArgumentParser>(*this);
  }

  Result<bool> push(Token token, std::string_view bytes) override {
    Place next = here();
    const bool is_taken = translator_.step(next, token, bytes);
    const bool is_complete = is_taken && translator_.ending(next);
    if (const Status status = step_work().status(); !status) return status.error();
    if (!is_taken) return false;
    text_.resize(steps_.back().text_end);
    text_ += bytes;
    for (const SpecialToken& special : translator_.markers.specials) {
      if (special.id == token && bytes.empty()) text_ += name_mark + special.name + name_mark;
    }
    steps_.push_back({next, text_.size(), is_complete});
    return true;
  }

  void pop(Count steps) override {
    steps_.erase(steps_.end() - static_cast<std::ptrdiff_t>(steps), steps_.end());
  }

  /// The text stays, since it is the saved state. Arguments are short beside a whole reply.
  void forget(Count steps) override { schema::drop_front(steps_, schema::index(steps)); }

  void reserve(Count steps) override { steps_.reserve(schema::index(steps) + 1); }
  [[nodiscard]] bool is_complete() override { return steps_.back().is_complete; }
  Work& step_work() override { return translator_.work(); }

  Status fill_mask(std::span<std::uint32_t> words) override {
    fill(words);
    return step_work().status();
  }

  Result<ByteSet> next_bytes() override {
    const auto takes = [&](Symbol symbol) {
      Place next = here();
      return translator_.step(next, symbol);
    };
    ByteSet bytes;
    for (const SpecialToken& special : translator_.markers.specials) {
      if (takes(first_token_symbol + special.id)) bytes.add_range(0, 255);
    }
    for (Symbol symbol = 0; is_byte(symbol); ++symbol) {
      const auto byte = static_cast<std::uint8_t>(symbol);
      if (!bytes.contains(byte) && takes(symbol)) bytes.add(byte);
    }
    if (const Status status = step_work().status(); !status) return status.error();
    return bytes;
  }

  Result<bool> complete(Completion& completion) override {
    const bool is_known = Completer{translator_}.finish(here(), completion);
    if (const Status status = step_work().status(); !status) return status.error();
    return is_known;
  }

  Result<Count> completion_bound() override {
    return shared_->bound.after_one_token(translator_.readings_of(here()),
                                          translator_.machine().stacks);
  }

  Status group_tokens(TokenGroups& groups) override {
    const std::optional<std::uint64_t> key = keys_.of(here(), Likeness::groups);
    const PlaceCache::Shared facts = shared_->groups.get(key, step_work(), [&] {
      MaskWords legal(schema::index(vocabulary_.mask_words()));
      fill(legal);
      return Grouper{translator_, masker_, keys_, *shared_->style, vocabulary_, here()}.divide(
          legal);
    });
    if (Status status = step_work().status(); !status) return status;
    for (const TokenGroup& group : facts->groups) report(group, groups);
    return {};
  }

  /// The other styles have no last byte.
  std::string closers() override {
    return translator_.markers.is(ArgumentSyntax::gemma) && !is_complete() ? "}" : "";
  }

  std::optional<std::uint64_t> place_key() override { return keys_.of(here(), Likeness::future); }

  Result<std::string> oldest_place() override { return text_.substr(0, steps_[0].text_end); }

  Status resume(std::string_view text) override {
    const Work meter = std::exchange(step_work(), Work{});
    Place place = here();
    bool is_name = false;
    for (std::size_t start = 0; start < text.size(); is_name = !is_name) {
      const std::string_view piece = text.substr(start, text.find(name_mark, start) - start);
      if (!(is_name ? step_by_name(place, piece) : translator_.step(place, piece)))
        return make_error(ErrorCode::bad_state, "the saved text does not fit the arguments");
      start += piece.size() + 1;
    }
    text_ = text;
    steps_.back() = {place, text_.size(), translator_.ending(place).has_value()};
    step_work() = meter;
    return {};
  }

 private:
  /// Stands on both sides of a special token's name in `text_`. No UTF-8 has this byte.
  static constexpr char name_mark = '\xFF';

  struct TakenStep {
    Place place;  // after the step
    std::size_t text_end = 0;
    bool is_complete = false;
  };

  [[nodiscard]] const Place& here() const { return steps_.back().place; }

  void fill(std::span<std::uint32_t> words) {
    masker_.fill(here(), keys_.of(here(), Likeness::mask), shared_->masks, words);
  }

  void report(const TokenGroup& group, TokenGroups& out) const {
    const auto& [tokens, ending, is_inverse] = group;
    if (!tokens.words.empty()) return out.add_mask(tokens.words, ending);
    if (!is_inverse) return out.add_list(tokens.list, ending);
    const std::span<const std::uint32_t> all = TokenIndex::of(vocabulary_).text_tokens();
    MaskWords others{all.begin(), all.end()};
    for (const Token token : tokens.list) forbid_token(others, token);
    out.add_mask(others, ending);
  }

  bool step_by_name(Place& place, std::string_view name) {
    for (const SpecialToken& special : translator_.markers.specials) {
      if (special.name == name) return translator_.step(place, special.id, {});
    }
    return false;
  }

  const Vocabulary& vocabulary_;
  std::shared_ptr<SharedTables> shared_;
  Translator translator_;
  Masker masker_{translator_, *shared_->style, vocabulary_, shared_->patterns};
  PlaceKeys keys_{translator_, *shared_->style};
  std::vector<TakenStep> steps_;  // the first is the oldest place, and has no token
  std::string text_;              // from the very start
};

/// Tells styles apart.
inline std::string name_of(const ArgumentStyle& style) {
  const bool has_words = style.syntax == ArgumentSyntax::elements && style.python_words;
  std::string name = concat("arguments ", static_cast<int>(style.syntax), int{has_words});
  for (const std::string_view text : Markers::texts_of(style))
    name += concat(" ", text.size(), " ", text);
  return name;
}

/// The texts of `Language::styled_schema`.
class ArgumentLanguage final : public Language {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    const schema::SchemaPlan& plan = *styled_schema->plan;
    const ArgumentStyle& style = styled_schema->style;
    Result<std::shared_ptr<SharedTables>> shared = tables_.get(vocabulary, [&] {
      StyleShelf& shelf = TokenIndex::table<StyleShelf>(vocabulary);
      return std::make_shared<SharedTables>(plan, shelf.get(style, name_of(style), vocabulary),
                                            vocabulary);
    });
    for (const auto& [token, name] : (*shared)->style->markers.specials) {
      if (!vocabulary.is_stop(token)) continue;
      return make_error(ErrorCode::bad_parameter, "arguments: a marker holds ", name,
                        ", which is a stop token");
    }
    return std::unique_ptr<Parser>{
        std::make_unique<ArgumentParser>(plan, std::move(*shared), vocabulary)};
  }

 private:
  mutable PerVocabulary<SharedTables> tables_;
};

}  // namespace tokendraw::detail::arguments
