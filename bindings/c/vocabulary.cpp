#include "objects.hpp"
#include "tokendraw/grammar/loaders/builder.hpp"

namespace tokendraw::detail::c {
namespace {

/// `load` takes the options, and gives the vocabulary.
template <std::invocable<VocabularyOptions> Load>
tokendraw_status load_vocabulary(const tokendraw_vocabulary_options* given,
                                 tokendraw_vocabulary** out, const Load& load) {
  return guarded([&] {
    const tokendraw_vocabulary_options from = options_of(given);
    VocabularyOptions options{token_list(from.stop_ids, from.stop_id_count, "stop_ids")};
    for (const char* name : array_of(from.stop_tokens, from.stop_token_count, "stop_tokens"))
      options.stop_tokens.emplace_back(text_of(name, "a stop token"));
    for (const auto& [id, name] :
         array_of(from.special_tokens, from.special_token_count, "special_tokens"))
      options.special_tokens.push_back({id, std::string{text_of(name, "a special token's name")}});

    const Vocabulary loaded = unwrap(load(std::move(options)));
    make_handle<VocabularyObject>(
        out, from.drops_first_space ? loaded.with_first_space_dropped() : loaded);
  });
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_vocabulary_from_tokens(const tokendraw_text* tokens, size_t count,
                                                  const tokendraw_vocabulary_options* options,
                                                  tokendraw_vocabulary** out) {
  return load_vocabulary(options, out, [&](VocabularyOptions known) {
    detail::VocabularyBuilder builder;
    builder.tokens = text_list(tokens, count, "tokens");
    return std::move(builder).finish(std::move(known));
  });
}

tokendraw_status tokendraw_vocabulary_from_tiktoken(const char* text, size_t size,
                                                    const tokendraw_vocabulary_options* options,
                                                    tokendraw_vocabulary** out) {
  return load_vocabulary(options, out, [&](VocabularyOptions known) {
    return try_parse_tiktoken(text_of(text, size, "text"), std::move(known));
  });
}

tokendraw_status tokendraw_vocabulary_from_tokenizer_json(
    const char* text, size_t size, const tokendraw_vocabulary_options* options,
    tokendraw_vocabulary** out) {
  return load_vocabulary(options, out, [&](VocabularyOptions known) {
    return try_parse_tokenizer_json(text_of(text, size, "text"), std::move(known));
  });
}

tokendraw_status tokendraw_vocabulary_free(tokendraw_vocabulary* vocabulary) {
  return free_handle<VocabularyObject>(vocabulary);
}

tokendraw_status tokendraw_vocabulary_get_info(const tokendraw_vocabulary* vocabulary,
                                               const tokendraw_vocabulary_info** out) {
  return guarded([&] { required(out, "out") = &object_of<VocabularyObject>(vocabulary).info; });
}

tokendraw_status tokendraw_vocabulary_bytes(const tokendraw_vocabulary* vocabulary,
                                            tokendraw_token token, tokendraw_text* out) {
  return guarded([&] {
    const Vocabulary& tokens = get(vocabulary);
    if (!tokens.contains(token))
      throw Refusal{TOKENDRAW_BAD_TOKEN, "token ", token, " is outside 0 to ", tokens.size() - 1};
    required(out, "out") = lend(tokens.bytes(token));
  });
}

tokendraw_status tokendraw_vocabulary_find_special(const tokendraw_vocabulary* vocabulary,
                                                   const char* name, tokendraw_token* out) {
  return guarded([&] {
    required(out, "out") = get(vocabulary).find_special(text_of(name, "name")).value_or(-1);
  });
}
