// A stage of `_stages.py` comes as its class's name and a dict of its fields.

#include "tokendraw/stages.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects.hpp"
#include "options.hpp"

namespace tokendraw::python {

static TokenBias convert(Argument argument, As<TokenBias> /*as*/) {
  const auto [id, bias] = take_pair<Token, double>(argument);
  return {id, bias};
}

static BiasedSequence convert(Argument argument, As<BiasedSequence> /*as*/) {
  auto [tokens, bias] = take_pair<std::vector<Token>, double>(argument);
  return {std::move(tokens), bias};
}

namespace {

using Sequences = std::vector<std::vector<Token>>;

AnyStage make_stage(nb::handle kind_name, nb::handle fields) {
  const auto kind = take<std::string_view>(kind_name, "kind");
  Options given{{fields, kind}};
  const auto real = [&](const char* key) { return given.need<double>(key); };
  const auto count = [&](const char* key) { return given.need<Count>(key); };
  const auto ids = [&](const char* key) { return given.need<std::vector<Token>>(key); };
  const Count window = given.get("window", unlimited);
  const Prompt prompt = given.get<bool>("include_prompt") ? Prompt::included : Prompt::excluded;
  const Cut cut{given.get<Count>("min_keep", 1),
                given.get<bool>("keep_ties") ? Ties::keep_all : Ties::lower_id};

  if (kind == "Temperature") return Temperature{real("temperature")};
  if (kind == "Greedy") return Greedy{};
  if (kind == "DynamicTemperature")
    return DynamicTemperature{real("middle"), real("range"), real("exponent")};

  if (kind == "TopK") return TopK{count("k"), cut.ties};
  if (kind == "TopP") return TopP{real("p"), cut};
  if (kind == "MinP") return MinP{real("p"), cut};
  if (kind == "Typical") return Typical{real("p"), cut};
  if (kind == "TopH") return TopH{real("p"), cut};
  if (kind == "Epsilon") return Epsilon{real("p"), cut};
  if (kind == "Eta") return Eta{real("p"), cut};
  if (kind == "TopNSigma") return TopNSigma{real("n"), cut};
  if (kind == "Xtc") {
    return Xtc{real("probability"), real("threshold"), given.need<std::uint64_t>("seed"),
               cut.min_keep};
  }

  if (kind == "Mirostat1") return Mirostat1{real("tau"), real("eta")};
  if (kind == "Mirostat2") return Mirostat2{real("tau"), real("eta")};
  if (kind == "AdaptiveP") return AdaptiveP{real("target"), real("decay")};

  if (kind == "RepetitionPenalty") return RepetitionPenalty{real("strength"), window, prompt};
  if (kind == "FrequencyPenalty") return FrequencyPenalty{real("strength"), window, prompt};
  if (kind == "PresencePenalty") return PresencePenalty{real("strength"), window, prompt};
  if (kind == "Dry") {
    return Dry{{real("multiplier"), real("base"), count("allowed_length"), window,
                given.need<Sequences>("breakers")}};
  }
  if (kind == "LogitBias") return LogitBias{given.need<std::vector<TokenBias>>("biases")};
  if (kind == "SequenceBias")
    return SequenceBias{given.need<std::vector<BiasedSequence>>("biases"), prompt};
  if (kind == "StopBoost") return StopBoost{count("start"), real("factor"), ids("stop_ids")};
  if (kind == "Guidance") return Guidance{real("scale")};

  if (kind == "Bitmask") return Bitmask{};
  if (kind == "AllowedTokens") return AllowedTokens{ids("ids")};
  if (kind == "BannedTokens") return BannedTokens{ids("ids")};
  if (kind == "BannedFirstTokens") return BannedFirstTokens{ids("ids")};
  if (kind == "BannedSequences") return BannedSequences{given.need<Sequences>("sequences"), prompt};
  if (kind == "NoRepeatNgram") return NoRepeatNgram{count("n"), window};
  if (kind == "MinLength") return MinLength{count("length"), ids("stop_ids"), prompt};
  if (kind == "ForcedTokens") return ForcedTokens{count("length"), ids("ids"), prompt};
  if (kind == "TokenHealing") {
    return TokenHealing{given.need<Vocabulary>("vocabulary"),
                        given.need<std::string_view>("healed_bytes")};
  }
  if (kind == "RepairLogits") return RepairLogits{};
  throw Error{ErrorCode::unsupported, "only built-in stages run in Python; write a new one in C++"};
}

nb::object find_dry_breakers(nb::handle given_vocabulary, nb::handle given_texts,
                             nb::handle given_encode) {
  const auto vocabulary = take<Vocabulary>(given_vocabulary, "vocabulary");
  const auto texts = take<std::vector<std::string>>(given_texts, "texts");
  const auto encode = take<Encode>(given_encode, "encode");
  return to_python(without_gil([&] {
    return encode ? dry_breakers(vocabulary, texts, encode) : dry_breakers(vocabulary, texts);
  }));
}

}  // namespace

void bind_stages(nb::module_& module) {
  const nb::class_<AnyStage> type{module, "Stage"};
  define(module, "make_stage", make_stage);
  define(module, "dry_breakers", find_dry_breakers);
}

}  // namespace tokendraw::python
