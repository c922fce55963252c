#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "tokendraw/config/config.hpp"
#include "tokendraw/sampler/any_stage.hpp"
#include "tokendraw/sampler/batch.hpp"  // IWYU pragma: export
#include "tokendraw/stages/adaptive_p.hpp"
#include "tokendraw/stages/allowed_tokens.hpp"
#include "tokendraw/stages/banned_first_tokens.hpp"
#include "tokendraw/stages/banned_sequences.hpp"
#include "tokendraw/stages/banned_tokens.hpp"
#include "tokendraw/stages/bitmask.hpp"
#include "tokendraw/stages/dry.hpp"
#include "tokendraw/stages/dynamic_temperature.hpp"
#include "tokendraw/stages/epsilon.hpp"
#include "tokendraw/stages/eta.hpp"
#include "tokendraw/stages/forced_tokens.hpp"
#include "tokendraw/stages/frequency_penalty.hpp"
#include "tokendraw/stages/greedy.hpp"
#include "tokendraw/stages/guidance.hpp"
#include "tokendraw/stages/logit_bias.hpp"
#include "tokendraw/stages/min_length.hpp"
#include "tokendraw/stages/min_p.hpp"
#include "tokendraw/stages/mirostat1.hpp"
#include "tokendraw/stages/mirostat2.hpp"
#include "tokendraw/stages/no_repeat_ngram.hpp"
#include "tokendraw/stages/presence_penalty.hpp"
#include "tokendraw/stages/repair_logits.hpp"
#include "tokendraw/stages/repetition_penalty.hpp"
#include "tokendraw/stages/sequence_bias.hpp"
#include "tokendraw/stages/stop_boost.hpp"
#include "tokendraw/stages/temperature.hpp"
#include "tokendraw/stages/top_h.hpp"
#include "tokendraw/stages/top_k.hpp"
#include "tokendraw/stages/top_n_sigma.hpp"
#include "tokendraw/stages/top_p.hpp"
#include "tokendraw/stages/typical.hpp"
#include "tokendraw/stages/xtc.hpp"

namespace tokendraw {

/// The model's tokenizer, for settings that are given as text. It must add no special tokens.
using Encode = std::function<std::vector<Token>(std::string_view)>;

}  // namespace tokendraw
