#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <utility>

#include "tokendraw/config/config.hpp"
#include "tokendraw/reply/cache_counts.hpp"
#include "tokendraw/reply/reply.hpp"
#include "tokendraw/reply/responder_options.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

namespace detail::replies {
class ResponderState;
}

/// Starts the replies of one model. A cheap handle to shared data, for any number of threads. Its
/// replies may outlive it.
class Responder {
 public:
  /// Fails if one of the options is out of range, or a format is malformed.
  explicit Responder(const Vocabulary& vocabulary, const ResponderOptions& options = {})
      : Responder{try_make(vocabulary, options).value()} {}

  /// The constructor, without exceptions.
  static Result<Responder> try_make(const Vocabulary& vocabulary,
                                    const ResponderOptions& options = {});

  /// The reply to a request, before its first token. It is sample 0: see `fork_samples`. Each fault
  /// of the request shows here, so call it before the prefill.
  [[nodiscard]] Reply start(const Config& config, std::span<const Token> prompt = {}) const {
    return try_start(config, prompt).value();
  }
  [[nodiscard]] Reply start(const Config& config, std::initializer_list<Token> prompt) const {
    return try_start(config, prompt).value();
  }

  /// `start`, without exceptions.
  Result<Reply> try_start(const Config& config, std::span<const Token> prompt = {}) const;
  Result<Reply> try_start(const Config& config, std::initializer_list<Token> prompt) const {
    return try_start(config, std::span{prompt.begin(), prompt.size()});
  }

  /// How its cache of grammars has done.
  [[nodiscard]] CacheCounts cache_counts() const;

 private:
  explicit Responder(std::shared_ptr<detail::replies::ResponderState> state)
      : state_{std::move(state)} {}

  std::shared_ptr<detail::replies::ResponderState> state_;
};

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/reply/implementation/responder.hpp"
#endif
