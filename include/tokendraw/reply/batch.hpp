#pragma once

// Many replies at once. The host owns the threads.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "tokendraw/reply/reply.hpp"
#include "tokendraw/sampler/batch.hpp"

namespace tokendraw {

/// `n` copies of a reply, for `n` independent samples. Copy i draws from the stream i after the
/// reply's own.
inline Result<std::vector<Reply>> try_fork_samples(const Reply& reply, Count n) {
  const Status valid = detail::check_range("n", static_cast<double>(n), 1, max_samples);
  if (!valid) return valid.error();
  std::vector<Reply> samples;
  samples.reserve(static_cast<std::size_t>(n));
  for (std::uint64_t stream = reply.stream(); n-- > 0; ++stream)
    samples.push_back(reply.fork(stream));
  return samples;
}

/// `try_fork_samples`, throwing its error.
inline std::vector<Reply> fork_samples(const Reply& reply, Count n) {
  return try_fork_samples(reply, n).value();
}

namespace detail {

template <class Pointer>
concept PointsToReply = requires(const Pointer& pointer) {
  { *pointer } -> std::same_as<Reply&>;
};

/// A reply, as `sample_batch` steps a sampler.
struct ReplyRow {
  ReplyRow(Reply& own) : reply{&own} {}

  template <PointsToReply Pointer>
  ReplyRow(const Pointer& pointer) : reply{&*pointer} {}

  [[nodiscard]] Result<Token> try_sample(const Logits& logits,
                                         const StepInputs& inputs = {}) const {
    const Result<const Delta*> delta = reply->try_step(logits, inputs);
    if (!delta) return delta.error();
    return (*delta)->token;
  }

  [[nodiscard]] Result<Token> try_sample(const Logits& /*logits*/, Logprobs& /*out*/,
                                         const StepInputs& /*inputs*/) const {
    return Error{ErrorCode::bad_input,
                 "a reply's logprobs are in its delta: leave BatchInputs::logprobs empty"};
  }

  Reply* reply;
};

}  // namespace detail

/// A range of replies, or of pointers to different replies.
template <class Range>
concept ReplyRange = requires(Range& replies) {
  { *std::begin(replies) } -> std::convertible_to<detail::ReplyRow>;
};

/// As `try_sample_batch`: has reply i step on row i. Where `tokens[i]` is no error, that reply's
/// `delta()` tells the rest.
template <ReplyRange Replies, ParallelFor Run>
Status try_step_batch(Replies&& replies, const LogitMatrix& logits,
                      std::vector<Result<Token>>& tokens, Run&& parallel_for,
                      const BatchInputs& inputs = {}) {
  std::vector<detail::ReplyRow> rows(std::begin(replies), std::end(replies));
  return try_sample_batch(rows, logits, tokens, parallel_for, inputs);
}

/// `try_step_batch`, throwing if the shapes disagree. A bad row does not throw.
template <ReplyRange Replies, ParallelFor Run>
void step_batch(Replies&& replies, const LogitMatrix& logits, std::vector<Result<Token>>& tokens,
                Run&& parallel_for, const BatchInputs& inputs = {}) {
  try_step_batch(replies, logits, tokens, parallel_for, inputs).value();
}

}  // namespace tokendraw
