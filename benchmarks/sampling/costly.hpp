#pragma once

// Settings that clients send every day, and that cost the most: wide cuts, edits before an uncut
// draw, and logprobs. A batch waits for its slowest row.

#include <string>
#include <vector>

#include "cases.hpp"

namespace bench {

struct Setting {
  std::string name;
  std::vector<td::AnyStage> stages;
  Variant variant{};
};

inline std::vector<Setting> costly_settings(double temperature) {
  const td::Temperature tempered{temperature};
  const td::Pipeline penalties{td::FrequencyPenalty{0.3, td::unlimited, td::Prompt::included},
                               td::PresencePenalty{0.5, td::unlimited, td::Prompt::included}};
  return {
      {"top_p_0.95", {tempered, td::TopP{0.95}}},
      {"top_p_0.9999", {tempered, td::TopP{0.9999}}},
      {"top_k_10000", {tempered, td::TopK{10'000}}},
      {"bias", {td::LogitBias{{{1234, 2.0}}}, tempered}},
      {"penalties_1000", {penalties, tempered}, {.history = 1000}},
      {"penalties_100000", {penalties, tempered}, {.history = 100'000}},
      {"penalties_1000+top_p", {penalties, tempered, td::TopP{0.95}}, {.history = 1000}},
      {"chat+logprobs", {tempered, td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}}, {.logprobs = 5}},
  };
}

inline void add_costly(Cases& cases, const RowSet& set, const std::string& temperature) {
  for (const Caches caches : {Caches::warm, Caches::evicted}) {
    for (Setting& setting : costly_settings(std::stod(temperature))) {
      setting.variant.caches = caches;
      cases.add(caches == Caches::warm ? "costly" : "evicted",
                chain<td::AnyStage>(setting.name + "/T" + temperature, setting.stages), set,
                setting.variant);
    }
  }
}

inline void add_costly(Cases& cases) {
  add_costly(cases, zipf("peaked", support::peaked), "0.8");
  add_costly(cases, zipf("flat", support::flat), "0.8");
  for (const RowSet& set : real_sets()) {
    for (const char* temperature : {"1", "1.5"}) add_costly(cases, set, temperature);
  }
}

}  // namespace bench
