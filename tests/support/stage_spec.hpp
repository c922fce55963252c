#pragma once

// A stage as plain data, from which tests make both the real stage and its reference.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "tokendraw/tokendraw.hpp"

namespace support {

/// The numbers are the constructor's, in order, with 0 and 1 for the two-way options.
struct StageSpec {
  std::string name;
  std::vector<double> numbers{};
  std::vector<std::vector<tokendraw::Token>> lists{};

  double operator[](std::size_t at) const { return numbers.at(at); }
  [[nodiscard]] tokendraw::Count count(std::size_t at) const {
    return static_cast<tokendraw::Count>(numbers.at(at));
  }
  [[nodiscard]] bool flag(std::size_t at) const { return at < numbers.size() && numbers[at] != 0; }
  [[nodiscard]] const std::vector<tokendraw::Token>& ids() const { return lists.at(0); }
};

inline tokendraw::AnyStage make_stage(const StageSpec& s) {
  namespace td = tokendraw;
  const auto ties = [&](std::size_t at) {
    return s.flag(at) ? td::Ties::keep_all : td::Ties::lower_id;
  };
  const auto prompt = [&](std::size_t at) {
    return s.flag(at) ? td::Prompt::included : td::Prompt::excluded;
  };
  const auto cut = [&] { return td::Cut{s.count(1), ties(2)}; };
  const std::string& name = s.name;

  if (name == "temperature") return td::Temperature{s[0]};
  if (name == "dynamic_temperature") return td::DynamicTemperature{s[0], s[1], s[2]};
  if (name == "top_k") return td::TopK{s.count(0), ties(1)};
  if (name == "top_p") return td::TopP{s[0], cut()};
  if (name == "min_p") return td::MinP{s[0], cut()};
  if (name == "typical") return td::Typical{s[0], cut()};
  if (name == "epsilon") return td::Epsilon{s[0], {s.count(1), td::Ties::keep_all}};
  if (name == "eta") return td::Eta{s[0], {s.count(1), td::Ties::keep_all}};
  if (name == "top_n_sigma") return td::TopNSigma{s[0], cut()};
  if (name == "top_h") return td::TopH{s[0], cut()};
  if (name == "xtc") return td::Xtc{s[0], s[1], static_cast<std::uint64_t>(s[2]), s.count(3)};
  if (name == "mirostat1") return td::Mirostat1{s[0], s[1]};
  if (name == "mirostat2") return td::Mirostat2{s[0], s[1]};
  if (name == "adaptive_p") return td::AdaptiveP{s[0], s[1]};
  if (name == "repetition") return td::RepetitionPenalty{s[0], s.count(1), prompt(2)};
  if (name == "frequency") return td::FrequencyPenalty{s[0], s.count(1), prompt(2)};
  if (name == "presence") return td::PresencePenalty{s[0], s.count(1), prompt(2)};
  if (name == "dry") return td::Dry{{s[0], s[1], s.count(2), s.count(3), s.lists}};
  if (name == "stop_boost") return td::StopBoost{s.count(0), s[1], s.ids()};
  if (name == "guidance") return td::Guidance{s[0]};
  if (name == "repair") return td::RepairLogits{};
  if (name == "bitmask") return td::Bitmask{};
  if (name == "allowed") return td::AllowedTokens{s.ids()};
  if (name == "banned") return td::BannedTokens{s.ids()};
  if (name == "banned_first") return td::BannedFirstTokens{s.ids()};
  if (name == "banned_sequences") return td::BannedSequences{s.lists, prompt(0)};
  if (name == "no_repeat_ngram") {
    return td::NoRepeatNgram{s.count(0), s.numbers.size() > 1 ? s.count(1) : td::unlimited};
  }
  if (name == "min_length") return td::MinLength{s.count(0), s.ids(), prompt(1)};
  if (name == "forced") return td::ForcedTokens{s.count(0), s.ids(), prompt(1)};
  if (name == "logit_bias") {
    std::vector<td::TokenBias> biases;
    for (const td::Token id : s.ids()) biases.push_back({id, s[biases.size()]});
    return td::LogitBias{biases};
  }
  if (name != "sequence_bias") throw std::invalid_argument{"no stage is named " + name};
  std::vector<td::BiasedSequence> sequences;
  sequences.reserve(s.lists.size());
  for (const auto& tokens : s.lists) sequences.push_back({tokens, s[sequences.size()]});
  return td::SequenceBias{sequences};
}

inline tokendraw::AnySampler make_sampler(
    const std::vector<StageSpec>& specs, tokendraw::Philox generator,
    const tokendraw::Kernels& kernels = tokendraw::default_kernels()) {
  std::vector<tokendraw::AnyStage> stages;
  stages.reserve(specs.size());
  for (const StageSpec& spec : specs) stages.push_back(make_stage(spec));
  return {stages, generator, kernels};
}

}  // namespace support
