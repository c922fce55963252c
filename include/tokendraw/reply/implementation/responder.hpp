#pragma once

#include <memory>
#include <span>
#include <utility>

#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/reply/implementation/opening.hpp"
#include "tokendraw/reply/responder.hpp"

namespace tokendraw {

TOKENDRAW_ENTRY_POINT Result<Responder> Responder::try_make(const Vocabulary& vocabulary,
                                                            const ResponderOptions& options) {
  using namespace detail;
  const Status valid =
      check_all({check_count("ResponderOptions::cache_bytes", options.cache_bytes, 0),
                 options.limits ? configs::check_parameters(*options.limits) : Status{}});
  if (!valid) return valid.error();
  Result<replies::KnownFormats> formats = replies::KnownFormats::make(options.formats, vocabulary);
  if (!formats) return formats.error();
  return Responder{
      std::make_shared<replies::ResponderState>(vocabulary, options, std::move(*formats))};
}

TOKENDRAW_ENTRY_POINT Result<Reply> Responder::try_start(const Config& config,
                                                         std::span<const Token> prompt) const {
  auto state = detail::replies::Opening{*state_, config, prompt}.open();
  if (!state) return state.error();
  return Reply{std::move(*state)};
}

TOKENDRAW_ENTRY_POINT CacheCounts Responder::cache_counts() const { return state_->cache.counts(); }

}  // namespace tokendraw
