#pragma once

#include <llama-cpp.h>

#include <catch2/catch_test_macros.hpp>
#include <initializer_list>
#include <vector>

#include "tokendraw/adapters/llama_cpp.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

using Tokens = std::vector<td::Token>;

inline llama_sampler_ptr chain_of(std::initializer_list<llama_sampler*> samplers) {
  llama_sampler_ptr chain{llama_sampler_chain_init(llama_sampler_chain_default_params())};
  for (llama_sampler* sampler : samplers) llama_sampler_chain_add(chain.get(), sampler);
  return chain;
}

/// A sampler that reads its history and learns from its draws.
inline auto stateful_sampler() {
  return td::Sampler{td::Pipeline{td::RepetitionPenalty{1.3}, td::FrequencyPenalty{0.2},
                                  td::Temperature{0.9}, td::Mirostat2{4}},
                     td::Philox{42}};
}
