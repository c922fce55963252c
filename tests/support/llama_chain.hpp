#pragma once

#include <llama.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

// The only way to DRY without a model. The library exports it, but llama.h does not declare it.
llama_sampler* llama_sampler_init_dry_testing(
    std::int32_t context_size, float multiplier, float base, std::int32_t allowed_length,
    std::int32_t window, const std::vector<std::vector<llama_token>>& breakers);

namespace support {

/// llama.cpp's samplers, driven as `llama_sampler_sample` drives them but without a model.
class LlamaChain {
 public:
  /// Takes over the samplers.
  explicit LlamaChain(const std::vector<llama_sampler*>& samplers) {
    for (llama_sampler* sampler : samplers) llama_sampler_chain_add(chain_.get(), sampler);
  }

  /// Fills the array of candidates and runs the chain. The result lasts until the next call.
  llama_token_data_array apply(std::span<const float> logits) {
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
