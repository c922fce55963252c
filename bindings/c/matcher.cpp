#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

MatcherOptions matcher_options_of(const tokendraw_matcher_options& given) {
  MatcherOptions options;
  options.healed_bytes = text_of(given.healed_bytes.data, given.healed_bytes.size, "healed_bytes");
  if (given.finish_within != 0) options.budget = FinishWithin{given.finish_within};
  if (given.stop_ids != nullptr || given.stop_id_count != 0)
    options.stop_ids = token_list(given.stop_ids, given.stop_id_count, "stop_ids");
  return options;
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_matcher_new(const tokendraw_grammar* grammar,
                                       const tokendraw_vocabulary* vocabulary,
                                       const tokendraw_matcher_options* options,
                                       tokendraw_matcher** out) {
  return guarded([&] {
    const Grammar& texts = object_of<GrammarObject>(grammar).grammar;
    const MatcherOptions known = matcher_options_of(options_of(options));
    make_handle<MatcherObject>(out, unwrap(Matcher::try_make(texts, get(vocabulary), known)));
  });
}

tokendraw_status tokendraw_matcher_copy(const tokendraw_matcher* matcher, tokendraw_matcher** out) {
  return guarded([&] { make_handle<MatcherObject>(out, get(matcher)); });
}

tokendraw_status tokendraw_matcher_free(tokendraw_matcher* matcher) {
  return free_handle<MatcherObject>(matcher);
}

tokendraw_status tokendraw_matcher_fill_mask(tokendraw_matcher* matcher, uint32_t* words,
                                             size_t count) {
  return guarded([&] { unwrap(get(matcher).try_fill_mask(array_of(words, count, "words"))); });
}

tokendraw_status tokendraw_matcher_accept(tokendraw_matcher* matcher, tokendraw_token token) {
  return guarded([&] { unwrap(get(matcher).try_advance(token)); });
}

tokendraw_status tokendraw_matcher_accept_text(tokendraw_matcher* matcher, const char* text,
                                               size_t size) {
  return guarded([&] {
    if (!unwrap(get(matcher).try_accept_text(text_of(text, size, "text"))))
      throw Refusal{TOKENDRAW_FORBIDDEN_TOKEN, "the grammar does not allow this text here"};
  });
}

tokendraw_status tokendraw_matcher_count_legal(tokendraw_matcher* matcher,
                                               const tokendraw_token* draft, size_t count,
                                               size_t* out) {
  return guarded([&] {
    const Count legal = unwrap(get(matcher).try_count_legal(array_of(draft, count, "draft")));
    required(out, "out") = static_cast<size_t>(legal);
  });
}

tokendraw_status tokendraw_matcher_rollback(tokendraw_matcher* matcher, int64_t count) {
  return guarded([&] { unwrap(get(matcher).try_rollback(count)); });
}

tokendraw_status tokendraw_matcher_reset(tokendraw_matcher* matcher) {
  return guarded([&] { get(matcher).reset(); });
}

tokendraw_status tokendraw_matcher_is_complete(tokendraw_matcher* matcher, bool* out) {
  return guarded([&] { required(out, "out") = get(matcher).is_complete(); });
}

tokendraw_status tokendraw_matcher_has_stopped(tokendraw_matcher* matcher, bool* out) {
  return guarded([&] { required(out, "out") = get(matcher).has_stopped(); });
}

tokendraw_status tokendraw_matcher_min_tokens(tokendraw_matcher* matcher, int64_t* out) {
  return guarded([&] { required(out, "out") = unwrap(get(matcher).try_min_tokens()); });
}

tokendraw_status tokendraw_matcher_forced_tokens(tokendraw_matcher* matcher,
                                                 const tokendraw_token** tokens, size_t* count) {
  return guarded([&] {
    auto& object = object_of<MatcherObject>(matcher);
    object.forced_tokens = unwrap(object.matcher.try_forced_tokens());
    lend_array(object.forced_tokens, tokens, count);
  });
}

tokendraw_status tokendraw_matcher_captures(tokendraw_matcher* matcher,
                                            const tokendraw_capture** captures, size_t* count) {
  return guarded([&] {
    auto& object = object_of<MatcherObject>(matcher);
    object.captures = unwrap(object.matcher.try_captures());
    show(object.lent_captures, object.captures, [](const Capture& capture) {
      return tokendraw_capture{lend(capture.name), lend(capture.text), capture.is_closed};
    });
    lend_array(object.lent_captures, captures, count);
  });
}

tokendraw_status tokendraw_matcher_save(tokendraw_matcher* matcher, tokendraw_buffer* out) {
  return guarded([&] { fill_buffer(out, unwrap(get(matcher).try_save())); });
}

tokendraw_status tokendraw_matcher_restore(tokendraw_matcher* matcher, const void* bytes,
                                           size_t size) {
  return guarded([&] { unwrap(get(matcher).try_restore(saved_bytes(bytes, size))); });
}
