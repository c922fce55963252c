#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/decode/stop_reason.hpp"
#include "tokendraw/sampler/logprobs.hpp"

namespace tokendraw {

/// A call that the model has made, or begun.
struct ToolCall {
  std::string id{};         ///< The model's own, or else one made from the seed.
  std::string name{};       ///< The tool's.
  std::string arguments{};  ///< JSON text, however the model spelled it.
};

/// All that a reply has said so far. Its texts are UTF-8, without markers or padding.
struct Message {
  std::string content{};               ///< The answer.
  std::string reasoning{};             ///< What the model thought before it.
  std::vector<ToolCall> tool_calls{};  ///< In their order.
  std::vector<Token> tokens{};         ///< The one that stopped the reply too.
  /// If they are asked for, one for each token. A token that was drawn elsewhere has none.
  std::vector<std::optional<Logprobs>> logprobs{};
};

/// More of one call. Only its first piece has the id and the name.
struct ToolCallDelta {
  Count index = 0;          ///< In `Message::tool_calls`.
  std::string id{};         ///< As in `ToolCall`.
  std::string name{};       ///< As in `ToolCall`.
  std::string arguments{};  ///< The next part of the JSON text.
};

/// What one token adds to the message. Text that may yet prove to be a marker or a stop string
/// comes with a later one.
struct Delta {
  Token token = -1;                           ///< -1 where there is no last step.
  Count position = 0;                         ///< The token's index in `Message::tokens`.
  std::string content{};                      ///< More of `Message::content`.
  std::string reasoning{};                    ///< More of `Message::reasoning`.
  std::vector<ToolCallDelta> tool_calls{};    ///< At most one for each call.
  std::optional<Logprobs> logprobs{};         ///< If they are asked for, and it was drawn here.
  std::optional<StopReason> finish_reason{};  ///< Set in the last delta.
};

}  // namespace tokendraw
