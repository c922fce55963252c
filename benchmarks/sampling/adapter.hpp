#pragma once

// The llama.cpp adapter against llama.cpp's own chain, at its defaults. Both times include filling
// the array of records.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cases.hpp"
#include "tokendraw/adapters/llama/sampler.hpp"

namespace bench {

inline Chain adapter_chain() {
  const auto ours = [](std::span<const td::Token> /*text*/, const Variant& /*variant*/,
                       const td::Kernels& kernels) {
    const td::Pipeline stages{td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}, td::Temperature{0.8}};
    const auto host = std::make_shared<support::LlamaChain>(
        std::vector{td::to_llama_sampler({stages, td::Philox{1}, kernels})});
    const auto step = [host](const td::Logits& logits) {
      const auto* row = reinterpret_cast<const float*>(data_of(logits).bytes.data());
      host->accept(host->draw({row, data_of(logits).size()}));
    };
    static constexpr td::DrawCounts uncounted{.draws = 1};
    return Runner{step, &uncounted};
  };
  const auto theirs = [](int /*size*/) {
    return std::vector{llama_sampler_init_top_k(40), llama_sampler_init_top_p(0.95F, 0),
                       llama_sampler_init_min_p(0.05F, 0), llama_sampler_init_temp(0.8F),
                       llama_sampler_init_dist(1)};
  };
  return {"defaults", ours, theirs};
}

inline void add_adapter(Cases& cases) {
  for (const std::size_t size : {49'152, 128'256})
    cases.add("adapter", adapter_chain(), zipf("peaked", support::peaked, size));
}

}  // namespace bench
