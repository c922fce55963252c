#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/decode/speculation.hpp"
#include "tokendraw/reply/message.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

namespace detail::replies {
class ReplyState;
}

/// One sequence's answer to a request: logits go in, and text, reasoning and tool calls come out.
/// A `Responder` starts it. It never runs the model, and a copy goes on as the original would.
///
/// One thread at a time may use a reply, its constant members included. A call that fails, for want
/// of memory too, leaves it as it was.
class Reply {
 public:
  Reply(const Reply& other);
  Reply(Reply&& other) noexcept;
  Reply& operator=(const Reply& other) { return *this = Reply{other}; }
  Reply& operator=(Reply&& other) noexcept;
  ~Reply();

  /// Draws the next token. Columns past the vocabulary count as padding. The delta is good until
  /// the reply next changes. It fails if the reply has finished.
  const Delta& step(const Logits& logits, const StepInputs& inputs = {}) {
    return *try_step(logits, inputs).value();
  }
  /// `step`, without exceptions.
  Result<const Delta*> try_step(const Logits& logits, const StepInputs& inputs = {});

  /// For a host that draws elsewhere: the tokens that the grammar and the request's bans allow, as
  /// `Matcher::fill_mask` gives them. Once the reply has finished, they are its stop ids.
  void fill_mask(std::span<std::uint32_t> words) const { try_fill_mask(words).value(); }
  /// `fill_mask`, without exceptions.
  Status try_fill_mask(std::span<std::uint32_t> words) const;

  /// Takes a token that was drawn elsewhere. One that the grammar forbids is an error. A reply that
  /// its grammar has finished still takes a stop id.
  const Delta& accept(Token token) { return *try_accept(token).value(); }
  /// `accept`, without exceptions.
  Result<const Delta*> try_accept(Token token);

  /// As the free function `verify`, for a draft that was chosen without chance. It gives a delta
  /// for each token: the accepted start of the draft, then one more unless the reply has finished.
  template <LogitRows Rows>
  std::vector<Delta> verify(std::span<const Token> draft, const Rows& rows,
                            Acceptance acceptance = Acceptance::rejection) {
    return try_verify(draft, rows, acceptance).value();
  }
  /// `verify`, without exceptions.
  template <LogitRows Rows>
  Result<std::vector<Delta>> try_verify(std::span<const Token> draft, const Rows& rows,
                                        Acceptance acceptance = Acceptance::rejection) {
    return judge(std::vector<detail::Proposal>(draft.begin(), draft.end()),
                 std::vector<Logits>(std::begin(rows), std::end(rows)), acceptance);
  }

  /// The same for a draft whose tokens were drawn from `distributions`.
  template <DraftDistributions Distributions, LogitRows Rows>
  std::vector<Delta> verify(std::span<const Token> draft, const Distributions& distributions,
                            const Rows& rows, Acceptance acceptance = Acceptance::rejection) {
    return try_verify(draft, distributions, rows, acceptance).value();
  }
  /// `verify`, without exceptions.
  template <DraftDistributions Distributions, LogitRows Rows>
  Result<std::vector<Delta>> try_verify(std::span<const Token> draft,
                                        const Distributions& distributions, const Rows& rows,
                                        Acceptance acceptance = Acceptance::rejection) {
    const auto proposals = detail::proposals_of(draft, distributions);
    if (!proposals) return proposals.error();
    return judge(*proposals, std::vector<Logits>(std::begin(rows), std::end(rows)), acceptance);
  }

  /// As `Matcher::forced_tokens`: tokens that can be taken without a call of the model.
  [[nodiscard]] std::vector<Token> forced_tokens() const;

  /// Why the reply has ended, or nothing while it goes on.
  [[nodiscard]] std::optional<StopReason> finish_reason() const;

  /// The deltas so far, joined.
  [[nodiscard]] const Message& message() const;

  /// That of the last token. After a rollback or a restore it is empty.
  [[nodiscard]] const Delta& delta() const;

  /// What the request asked for that is not done, one remark each. A step may add one.
  [[nodiscard]] std::span<const std::string> notes() const;

  /// The number of tokens in the prompt.
  [[nodiscard]] Count prompt_size() const;

  /// The responder's.
  [[nodiscard]] const Vocabulary& vocabulary() const;

  /// Undoes the last `count` tokens, and what they added to the message. As in a sampler, the
  /// generator is not rewound.
  void rollback(Count count) { try_rollback(count).value(); }
  /// `rollback`, without exceptions.
  Status try_rollback(Count count);

  /// A copy that draws from another stream of the same seed.
  [[nodiscard]] Reply fork(std::uint64_t stream) const;

  /// The stream that it draws from.
  [[nodiscard]] std::uint64_t stream() const;

  /// Where the reply stands, as bytes that every later release reads.
  [[nodiscard]] std::vector<std::byte> save() const { return try_save().value(); }
  /// `save`, without exceptions.
  Result<std::vector<std::byte>> try_save() const;

  /// Goes to where a reply to the same request and prompt was saved.
  void restore(std::span<const std::byte> bytes) { try_restore(bytes).value(); }
  /// `restore`, without exceptions.
  Status try_restore(std::span<const std::byte> bytes);

 private:
  friend class Responder;

  explicit Reply(std::unique_ptr<detail::replies::ReplyState> state);

  Result<std::vector<Delta>> judge(std::span<const detail::Proposal> proposals,
                                   std::span<const Logits> rows, Acceptance acceptance);

  std::unique_ptr<detail::replies::ReplyState> state_;
};

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/reply/implementation/reply.hpp"
#endif
