#pragma once

// Replies as the JSON of OpenAI's chat completions. Each text is one line of valid UTF-8, whatever
// bytes the model or the client wrote.

#include <cstdint>
#include <span>
#include <string>

#include "tokendraw/reply/reply.hpp"

namespace tokendraw {

/// What each chunk and completion of one response repeats.
struct ResponseHead {
  std::string id{};          ///< Such as `chatcmpl-1`.
  std::string model{};       ///< The model's name.
  std::int64_t created = 0;  ///< In seconds since 1970.
};

/// A `chat.completion.chunk` for a delta of the reply, which is the choice with that index.
std::string openai_chunk(const ResponseHead& head, const Reply& reply, const Delta& delta,
                         Count choice = 0);

/// The last chunk that `stream_options.include_usage` asks for.
std::string openai_usage_chunk(const ResponseHead& head, std::span<const Reply> choices);

/// A `chat.completion`, with usage. The choices are samples of one prompt.
std::string openai_completion(const ResponseHead& head, std::span<const Reply> choices);

/// The body of a response with status 400.
std::string openai_error(const Error& error);

}  // namespace tokendraw

#ifndef TOKENDRAW_COMPILED
#include "tokendraw/reply/implementation/openai.hpp"
#endif
