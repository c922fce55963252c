#include <array>

#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

constexpr std::array logprob_kinds{LogprobKind::raw, LogprobKind::tempered, LogprobKind::final};

Result<AnySampler> build_sampler(const Config& config, const tokendraw_sampler_options& options) {
  const Encode encode = encode_of(options.encode, options.encode_context);
  if (options.matcher != nullptr && options.vocabulary != nullptr) {
    throw Refusal{TOKENDRAW_BAD_PARAMETER,
                  "a matcher brings its own vocabulary, so give only one of the two"};
  }
  if (options.matcher != nullptr) return try_make_sampler(config, get(options.matcher), encode);
  if (options.vocabulary == nullptr) return try_make_sampler(config, encode);
  return try_make_sampler(config, get(options.vocabulary), encode);
}

/// `pick` takes the sampler, and then the arguments of `try_sample` or `try_draw`.
template <class Pick>
tokendraw_status pick_token(tokendraw_sampler* handle, const tokendraw_row* row,
                            tokendraw_token* out, const Pick& pick) {
  return guarded([&] {
    auto& object = object_of<SamplerObject>(handle);
    const RowArguments step = row_of(row);
    Token& token = required(out, "out");
    token =
        unwrap(object.logprobs ? pick(object.sampler, step.logits, *object.logprobs, step.inputs)
                               : pick(object.sampler, step.logits, step.inputs));
    object.has_drawn = true;
  });
}

/// For a change after which the last draw no longer stands.
template <std::invocable<AnySampler&> Change>
tokendraw_status leave_draw(tokendraw_sampler* handle, const Change& change) {
  return guarded([&] {
    auto& object = object_of<SamplerObject>(handle);
    change(object.sampler);
    object.has_drawn = false;
  });
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_sampler_new(const tokendraw_config* config,
                                       const tokendraw_sampler_options* options,
                                       tokendraw_sampler** out) {
  return guarded([&] {
    const Config& settings = get(config);
    make_handle<SamplerObject>(out, unwrap(build_sampler(settings, options_of(options))),
                               settings.logprob_request());
  });
}

tokendraw_status tokendraw_sampler_copy(const tokendraw_sampler* sampler, tokendraw_sampler** out) {
  return guarded([&] {
    const auto& object = object_of<SamplerObject>(sampler);
    make_handle<SamplerObject>(out, object.sampler, object.logprobs);
  });
}

tokendraw_status tokendraw_sampler_fork(const tokendraw_sampler* sampler, uint64_t stream,
                                        tokendraw_sampler** out) {
  return guarded([&] {
    const auto& object = object_of<SamplerObject>(sampler);
    make_handle<SamplerObject>(out, unwrap(object.sampler.try_fork(stream)), object.logprobs);
  });
}

tokendraw_status tokendraw_sampler_free(tokendraw_sampler* sampler) {
  return free_handle<SamplerObject>(sampler);
}

tokendraw_status tokendraw_sampler_prompt(tokendraw_sampler* sampler, const tokendraw_token* tokens,
                                          size_t count) {
  return guarded([&] { unwrap(get(sampler).try_prompt(array_of(tokens, count, "tokens"))); });
}

tokendraw_status tokendraw_sampler_sample(tokendraw_sampler* sampler, const tokendraw_row* row,
                                          tokendraw_token* out) {
  return pick_token(sampler, row, out,
                    [](AnySampler& own, auto&... step) { return own.try_sample(step...); });
}

tokendraw_status tokendraw_sampler_draw(tokendraw_sampler* sampler, const tokendraw_row* row,
                                        tokendraw_token* out) {
  return pick_token(sampler, row, out,
                    [](AnySampler& own, auto&... step) { return own.try_draw(step...); });
}

tokendraw_status tokendraw_sampler_accept(tokendraw_sampler* sampler, tokendraw_token token) {
  return guarded([&] { unwrap(get(sampler).try_accept(token)); });
}

tokendraw_status tokendraw_sampler_logprobs(tokendraw_sampler* sampler,
                                            const tokendraw_logprobs** out) {
  return guarded([&] {
    auto& object = object_of<SamplerObject>(sampler);
    const tokendraw_logprobs*& logprobs = required(out, "out");
    if (!object.has_drawn) {
      throw Refusal{TOKENDRAW_NO_STEP,
                    "the sampler has not drawn since it was made, rolled back, reset or restored"};
    }
    logprobs = object.logprobs ? object.lent_logprobs.of(*object.logprobs) : nullptr;
  });
}

tokendraw_status tokendraw_sampler_score(tokendraw_sampler* sampler, const tokendraw_row* row,
                                         tokendraw_token token, tokendraw_logprob_kind kind,
                                         double* out) {
  return guarded([&] {
    const RowArguments step = row_of(row);
    const LogprobKind known = enumerator(kind, logprob_kinds, "kind");
    required(out, "out") = unwrap(get(sampler).try_logprob(step.logits, token, known, step.inputs));
  });
}

tokendraw_status tokendraw_sampler_rollback(tokendraw_sampler* sampler, int64_t count) {
  return leave_draw(sampler, [&](AnySampler& own) { unwrap(own.try_rollback(count)); });
}

tokendraw_status tokendraw_sampler_reset(tokendraw_sampler* sampler) {
  return leave_draw(sampler, [](AnySampler& own) { own.reset(); });
}

tokendraw_status tokendraw_sampler_seek(tokendraw_sampler* sampler, uint64_t position) {
  // A config's generator is always Philox.
  return guarded([&] { get(sampler).generator().philox()->seek(position); });
}

tokendraw_status tokendraw_sampler_reserve(tokendraw_sampler* sampler, int64_t vocabulary,
                                           int64_t tokens) {
  return guarded([&] {
    auto& object = object_of<SamplerObject>(sampler);
    unwrap(object.sampler.try_reserve(vocabulary, tokens));
    if (!object.logprobs) return;
    const Count most = std::min(object.logprobs->top, vocabulary);
    object.logprobs->alternatives.reserve(static_cast<std::size_t>(most));
  });
}

tokendraw_status tokendraw_sampler_describe(tokendraw_sampler* sampler, tokendraw_buffer* out) {
  return guarded([&] { fill_buffer(out, get(sampler).describe()); });
}

tokendraw_status tokendraw_sampler_save(tokendraw_sampler* sampler, tokendraw_buffer* out) {
  return guarded([&] { fill_buffer(out, unwrap(get(sampler).try_save())); });
}

tokendraw_status tokendraw_sampler_restore(tokendraw_sampler* sampler, const void* bytes,
                                           size_t size) {
  return leave_draw(sampler,
                    [&](AnySampler& own) { unwrap(own.try_restore(saved_bytes(bytes, size))); });
}
