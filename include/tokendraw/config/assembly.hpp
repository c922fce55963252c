#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "tokendraw/config/config.hpp"
#include "tokendraw/sampler/any_stage.hpp"
#include "tokendraw/stages.hpp"

namespace tokendraw {

/// The model's tokenizer, for settings that are given as text. It must add no special tokens.
using Encode = std::function<std::vector<Token>(std::string_view)>;

}  // namespace tokendraw
