#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/decode/draft_distribution.hpp"
#include "tokendraw/decode/forced.hpp"
#include "tokendraw/decode/rejection.hpp"
#include "tokendraw/decode/rows.hpp"
#include "tokendraw/decode/stop_reason.hpp"
#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// How a draft token is judged. Under both rules the output follows the target's distribution.
enum class Acceptance {
  rejection,  ///< It stays with probability min(1, p / q), which is the most that any rule keeps.
  /// It stays if the target draws it too: the very tokens of plain sampling. If drafter and target
  /// race on one seed and stream, that keeps nearly as much.
  matching,
};

/// The settings of one `verify`.
struct VerifyOptions {
  Acceptance acceptance = Acceptance::rejection;  ///< The rule for each draft token.
  std::vector<Token> stop_ids{};                  ///< No token follows one of these.
  std::optional<Logprobs> logprobs{};    ///< Its `top` and `kind` are asked for each token.
  std::span<const StepInputs> inputs{};  ///< One for each row, if the stages need any.
};

/// What `verify` made of a draft.
struct Verdict {
  /// The accepted start of the draft, then one more token unless that start ends the sequence.
  std::vector<Token> tokens{};
  Count accepted = 0;                ///< How many of them are the draft's.
  std::vector<Logprobs> logprobs{};  ///< The target's, one a token, if asked for.
};

namespace detail {

/// As `Sampler::sample`, but by the rejection rule if there is a proposal. `out` may be null.
template <Stage Stages, std::uniform_random_bit_generator Generator>
Result<Token> sample_against(SamplerParts<Stages, Generator>& parts, const Proposal* proposal,
                             const Logits& row, const StepInputs& inputs, Logprobs* out) {
  const auto by_rejection = [&](Step& step, double u) {
    if (passes(step, *proposal, u)) return proposal->token();
    const double leftover = leftover_uniform(step, *proposal, u);
    const Token token = draw_residual(step, *proposal, leftover, parts.counts);
    // Logprobs, and what stages learn, are those of p, which the residual has replaced.
    if (out != nullptr || parts.chain.traits.learns) parts.chain.run(step, row);
    return token;
  };
  DrawPlan plan;
  if (proposal != nullptr) plan.pick = by_rejection;
  return out != nullptr ? parts.choose(row, inputs, plan, *out) : parts.choose(row, inputs, plan);
}

inline Status check_draft(std::span<const Token> draft, std::size_t rows,
                          const VerifyOptions& options, const Limits& limits) {
  for (const Token& token : draft) {
    if (token >= 0) continue;
    return make_error(ErrorCode::bad_token, "the draft has the negative token ", token,
                      " at index ", &token - draft.data());
  }
  // A bad row is found only when the tokens before it have been accepted.
  if (std::ssize(draft) > limits.rollback_depth) {
    return make_error(ErrorCode::limit_exceeded, "a draft of ", draft.size(),
                      " tokens is longer than Limits::rollback_depth, ", limits.rollback_depth);
  }
  return check_all(
      {check_rows(rows, options.inputs.size(), draft.size() + 1, "each draft token, and one more"),
       check_stop_ids(options.stop_ids),
       check_count("Logprobs::top", options.logprobs ? options.logprobs->top : 0, 0)});
}

template <DraftDistributions Distributions>
Result<std::vector<Proposal>> proposals_of(std::span<const Token> draft,
                                           const Distributions& distributions) {
  if (std::size(distributions) != draft.size()) {
    return make_error(ErrorCode::bad_input, std::size(distributions),
                      " distributions were given for ", draft.size(), " draft tokens");
  }
  std::vector<Proposal> proposals(draft.begin(), draft.end());
  std::size_t at = 0;
  for (const auto& distribution : distributions) {
    if (const Status read = proposals[at].read(distribution); !read) {
      return make_error(read.error().code(), "draft distribution ", at, ": ", read.error().what());
    }
    ++at;
  }
  return proposals;
}

/// Samples row by row until a draft token falls. However it ends, `verdict.tokens` holds just the
/// tokens that the sampler has accepted.
template <Stage Stages, std::copyable Generator, LogitRows Rows>
Status judge_rows(Sampler<Stages, Generator>& sampler, std::span<const Proposal> proposals,
                  const Rows& rows, const VerifyOptions& options, Verdict& verdict) {
  verdict.tokens.reserve(std::size(rows));
  for (const auto& row : rows) {
    const std::size_t at = verdict.tokens.size();
    const StepInputs inputs = inputs_at(options.inputs, at);
    std::optional<Logprobs> out = options.logprobs;
    const bool drafted = at < proposals.size();
    const bool by_rejection = drafted && options.acceptance == Acceptance::rejection;
    const Result<Token> token =
        sample_against(parts_of(sampler), by_rejection ? &proposals[at] : nullptr, row, inputs,
                       out ? &*out : nullptr);
    if (!token) {
      const Error& error = token.error();
      if (at > 0 && error.code() == ErrorCode::no_candidates && is_finished(sampler)) break;
      return make_error(error.code(), "row ", at, ": ", error.what());
    }
    verdict.tokens.push_back(*token);
    if (out) verdict.logprobs.push_back(std::move(*out));
    if (!drafted || *token != proposals[at].token()) break;
    ++verdict.accepted;
    if (is_among(*token, options.stop_ids)) break;
  }
  return {};
}

/// `judge_rows`, all or nothing.
template <Stage Stages, std::copyable Generator, LogitRows Rows>
Result<Verdict> verify_proposals(Sampler<Stages, Generator>& sampler,
                                 std::span<const Proposal> proposals, const Rows& rows,
                                 const VerifyOptions& options) {
  SamplerParts<Stages, Generator>& parts = parts_of(sampler);
  Source<Generator> source_before = parts.source;
  const DrawCounts counts_before = parts.counts;
  Verdict verdict;
  const auto take_back = [&] {
    parts.source = std::move(source_before);
    parts.counts = counts_before;
    sampler.rollback(std::ssize(verdict.tokens));
  };
  OnExit on_throw{take_back};
  const Status judged = judge_rows(sampler, proposals, rows, options, verdict);
  on_throw.dismiss();
  if (judged) return verdict;
  take_back();  // Not left to the guard, since a user's stage may throw from its rollback.
  return judged.error();
}

}  // namespace detail

/// Verifies a draft that was chosen without chance, as n-gram and greedy drafts are. `rows` are the
/// target model's: one before each draft token, and one after the last.
///
/// The sampler accepts the verdict's tokens, with one draw each. No row past the first
/// rejection is read. After an error or `std::bad_alloc` the sampler is as it was, but that the
/// tokens undone count against `Limits::rollback_depth`.
template <Stage Stages, std::copyable Generator, LogitRows Rows>
Result<Verdict> try_verify(Sampler<Stages, Generator>& sampler, std::span<const Token> draft,
                           const Rows& rows, const VerifyOptions& options = {}) {
  const Status valid =
      detail::check_draft(draft, std::size(rows), options, sampler.history().limits());
  if (!valid) return valid.error();
  const std::vector<detail::Proposal> proposals(draft.begin(), draft.end());
  return detail::verify_proposals(sampler, proposals, rows, options);
}

/// As above, for a draft whose tokens were drawn from `distributions`, by a generator that is
/// independent of this sampler's. If both race, they may share a seed and stream.
template <Stage Stages, std::copyable Generator, DraftDistributions Distributions, LogitRows Rows>
Result<Verdict> try_verify(Sampler<Stages, Generator>& sampler, std::span<const Token> draft,
                           const Distributions& distributions, const Rows& rows,
                           const VerifyOptions& options = {}) {
  const Status valid =
      detail::check_draft(draft, std::size(rows), options, sampler.history().limits());
  if (!valid) return valid.error();
  const Result<std::vector<detail::Proposal>> proposals =
      detail::proposals_of(draft, distributions);
  if (!proposals) return proposals.error();
  return detail::verify_proposals(sampler, *proposals, rows, options);
}

/// `try_verify`, throwing its error.
template <Stage Stages, std::copyable Generator, LogitRows Rows>
Verdict verify(Sampler<Stages, Generator>& sampler, std::span<const Token> draft, const Rows& rows,
               const VerifyOptions& options = {}) {
  return try_verify(sampler, draft, rows, options).value();
}

/// `try_verify`, throwing its error.
template <Stage Stages, std::copyable Generator, DraftDistributions Distributions, LogitRows Rows>
Verdict verify(Sampler<Stages, Generator>& sampler, std::span<const Token> draft,
               const Distributions& distributions, const Rows& rows,
               const VerifyOptions& options = {}) {
  return try_verify(sampler, draft, distributions, rows, options).value();
}

}  // namespace tokendraw
