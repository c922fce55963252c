#pragma once

#include <llama.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

// The only way to DRY without a model. The library exports it, but llama.h does not declare it.
llama_sampler* llama_sampler_init_dry_testing(
    std::int32_t context_size, float multiplier, float base, std::int32_t allowed_length,
    std::int32_t window, const std::vector<std::vector<llama_token>>& breakers);
// As later releases have it.
llama_sampler* llama_sampler_init_dry_testing(
    float multiplier, float base, std::int32_t allowed_length, std::int32_t window,
    const std::vector<std::vector<llama_token>>& breakers);

namespace support {

/// Whether this is a release whose penalties take the vocabulary's size, and whose DRY takes no
/// context's. `Int` makes the answer wait for a template's instantiation.
template <std::same_as<std::int32_t> Int>
constexpr bool is_later_llama =
    std::invocable<decltype(llama_sampler_init_penalties), Int, Int, float, float, float>;

template <std::same_as<std::int32_t> Int>
llama_sampler* llama_penalties(Int window, float repetition, float frequency, float presence) {
  if constexpr (is_later_llama<Int>) {
    // Only a sampler on the backend reads the size.
    return llama_sampler_init_penalties(0, window, repetition, frequency, presence);
  } else {
    return llama_sampler_init_penalties(window, repetition, frequency, presence);
  }
}

template <std::same_as<std::int32_t> Int>
llama_sampler* llama_dry(Int context_size, float multiplier, float base,
                         std::int32_t allowed_length, std::int32_t window,
                         const std::vector<std::vector<llama_token>>& breakers) {
  if constexpr (is_later_llama<Int>) {
    return llama_sampler_init_dry_testing(multiplier, base, allowed_length,
                                          window < 0 ? context_size : window, breakers);
  } else {
    return llama_sampler_init_dry_testing(context_size, multiplier, base, allowed_length, window,
                                          breakers);
  }
}

/// llama.cpp's samplers, driven as `llama_sampler_sample` drives them but without a model.
class LlamaChain {
 public:
  /// Takes over the samplers.
  explicit LlamaChain(const std::vector<llama_sampler*>& samplers) {
    for (llama_sampler* sampler : samplers) llama_sampler_chain_add(chain_.get(), sampler);
  }

  /// Fills the array of candidates and runs the chain. The result lasts until the next call.
  /// It is never inlined, so that benchmarks give both sides the same filling code.
  [[gnu::noinline]] llama_token_data_array apply(std::span<const float> logits) {
    records_.resize(logits.size());
    for (std::size_t id = 0; id < logits.size(); ++id) {
      records_[id] = {static_cast<llama_token>(id), logits[id], 0};
    }
    llama_token_data_array array{records_.data(), records_.size(), -1, false};
    llama_sampler_apply(chain_.get(), &array);
    return array;
  }

  /// The chain must end in a sampler that selects.
  llama_token draw(std::span<const float> logits) {
    const llama_token_data_array array = apply(logits);
    return array.data[array.selected].id;
  }

  void accept(llama_token token) { llama_sampler_accept(chain_.get(), token); }

 private:
  std::unique_ptr<llama_sampler, decltype(&llama_sampler_free)> chain_{
      llama_sampler_chain_init({.no_perf = true}), llama_sampler_free};
  std::vector<llama_token_data> records_;
};

}  // namespace support
