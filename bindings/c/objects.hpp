#pragma once

// What stands behind each kind of handle: the library's object, and what it has lent to C.

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "handles.hpp"
#include "results.hpp"
#include "tokendraw/request.hpp"

namespace tokendraw::detail::c {

struct VocabularyObject : Object {
  using Handle = tokendraw_vocabulary;
  static constexpr std::string_view kind = "vocabulary";
  explicit VocabularyObject(Vocabulary made) : vocabulary{std::move(made)} {}

  const Vocabulary vocabulary;
  const tokendraw_vocabulary_info info{
      .size = static_cast<std::size_t>(vocabulary.size()),
      .mask_words = static_cast<std::size_t>(vocabulary.mask_words()),
      .stop_ids = vocabulary.stop_ids().data(),
      .stop_id_count = vocabulary.stop_ids().size()};
};

struct ConfigObject : Object {
  using Handle = tokendraw_config;
  static constexpr std::string_view kind = "config";
  explicit ConfigObject(Config made) : config{std::move(made)} {}

  const Config config;
  const std::vector<Token> stop_ids = config.stop_ids();
  const std::vector<tokendraw_text> stop_strings = lend_each(config.stop);
  const std::vector<tokendraw_text> notes = lend_each(config.notes);
  const tokendraw_config_info info{.samples = config.n,
                                   .stream = config.stream,
                                   .max_tokens = config.max_tokens,
                                   .max_length = config.max_length,
                                   .stop_ids = stop_ids.data(),
                                   .stop_id_count = stop_ids.size(),
                                   .stop_strings = stop_strings.data(),
                                   .stop_string_count = stop_strings.size(),
                                   .include_stop = config.include_stop,
                                   .notes = notes.data(),
                                   .note_count = notes.size()};
};

struct GrammarObject : Object {
  using Handle = tokendraw_grammar;
  static constexpr std::string_view kind = "grammar";
  explicit GrammarObject(Grammar made) : grammar{std::move(made)} {}

  const Grammar grammar;
  const std::vector<tokendraw_text> notes = lend_each(grammar.notes());
};

struct MatcherObject : Object {
  using Handle = tokendraw_matcher;
  static constexpr std::string_view kind = "matcher";
  explicit MatcherObject(Matcher made) : matcher{std::move(made)} {}

  Matcher matcher;
  std::vector<Token> forced_tokens;
  std::vector<Capture> captures;
  std::vector<tokendraw_capture> lent_captures;
};

struct SamplerObject : Object {
  using Handle = tokendraw_sampler;
  static constexpr std::string_view kind = "sampler";
  SamplerObject(AnySampler made, std::optional<Logprobs> asked)
      : sampler{std::move(made)}, logprobs{std::move(asked)} {}

  AnySampler sampler;
  std::optional<Logprobs> logprobs;  ///< If the config asks for them.
  bool has_drawn = false;            ///< Whether they are those of a draw that still stands.
  LentLogprobs lent_logprobs;
};

struct ResponderObject : Object {
  using Handle = tokendraw_responder;
  static constexpr std::string_view kind = "responder";
  explicit ResponderObject(Responder made) : responder{std::move(made)} {}

  const Responder responder;
};

struct ReplyObject : Object {
  using Handle = tokendraw_reply;
  static constexpr std::string_view kind = "reply";
  explicit ReplyObject(Reply made) : reply{std::move(made)} {}

  [[nodiscard]] const Delta& last_delta() const {
    if (reply.delta().token >= 0) return reply.delta();
    throw Refusal{TOKENDRAW_NO_STEP,
                  "the reply has taken no token since it was started, rolled back or restored"};
  }

  Reply reply;
  std::vector<Token> forced_tokens;
  tokendraw_delta delta{};
  std::vector<tokendraw_tool_call> delta_calls;
  tokendraw_message message{};
  std::vector<tokendraw_tool_call> message_calls;
  std::vector<tokendraw_text> notes;
  LentLogprobs lent_logprobs;
};

inline const Vocabulary& get(const tokendraw_vocabulary* handle) {
  return object_of<VocabularyObject>(handle).vocabulary;
}
inline const Config& get(const tokendraw_config* handle) {
  return object_of<ConfigObject>(handle).config;
}
inline Matcher& get(const tokendraw_matcher* handle) {
  return object_of<MatcherObject>(handle).matcher;
}
inline AnySampler& get(const tokendraw_sampler* handle) {
  return object_of<SamplerObject>(handle).sampler;
}
inline Reply& get(const tokendraw_reply* handle) { return object_of<ReplyObject>(handle).reply; }

}  // namespace tokendraw::detail::c
