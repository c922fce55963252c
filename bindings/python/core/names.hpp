#pragma once

// Python has each enum as strings: the enumerators' names, in their order.

#include <array>

#include "arguments.hpp"
#include "tokendraw/request.hpp"

namespace tokendraw::python {

#define TOKENDRAW_NAMES(Enum, last, ...)                                   \
  template <>                                                              \
  struct Names<Enum> {                                                     \
    static constexpr std::array all{__VA_ARGS__};                          \
    static_assert(all.size() == static_cast<std::size_t>(Enum::last) + 1); \
  }

TOKENDRAW_NAMES(Acceptance, matching, "rejection", "matching");
TOKENDRAW_NAMES(ArgumentSyntax, python, "json", "elements", "gemma", "python");
TOKENDRAW_NAMES(Dialect, ollama, "native", "llama_cpp", "transformers", "vllm", "openai",
                "anthropic", "gemini", "sglang", "ollama");
TOKENDRAW_NAMES(DrawRule, race, "cumulative", "race");
TOKENDRAW_NAMES(ErrorCode, limit_exceeded, "bad_parameter", "bad_logit", "overflow", "empty_row",
                "no_candidates", "bad_token", "forbidden_token", "bad_input", "truncated_list",
                "bad_probabilities", "bad_rollback", "bad_state", "bad_config", "bad_vocabulary",
                "syntax", "unsupported", "unsatisfiable", "limit_exceeded");
TOKENDRAW_NAMES(JsonWhitespace, flexible, "compact", "fixed", "flexible");
TOKENDRAW_NAMES(KeyOrder, schema, "any", "schema");
TOKENDRAW_NAMES(LogprobKind, final, "raw", "tempered", "final");
TOKENDRAW_NAMES(SchemaDraft, draft2020_12, "detect", "draft4", "draft6", "draft7", "draft2019_09",
                "draft2020_12");
TOKENDRAW_NAMES(TextBesideCalls, never, "before", "either_side", "never");
TOKENDRAW_NAMES(ToolChoice, none, "automatic", "required", "none");

#undef TOKENDRAW_NAMES

}  // namespace tokendraw::python
