#pragma once

// A small inference engine on llama.cpp: the model's side of tokendraw's loops.

#include <llama-cpp.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "common/gguf_model.hpp"
#include "tokendraw/adapters/llama/direct.hpp"
#include "tokendraw/decode/beam_search.hpp"

namespace chat {

namespace td = tokendraw;

struct EngineOptions {
  std::string path{};
  td::Count threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  td::Count context = 2048;  ///< Tokens in the KV cache, of all beams together.
  td::Count beams = 1;
};

/// A GGUF model with its KV cache. It is a `td::Model`.
class Engine : public common::GgufModel {
 public:
  explicit Engine(const EngineOptions& options)
      : GgufModel{options.path}, beams_{static_cast<llama_seq_id>(options.beams)} {
    llama_context_params params = llama_context_default_params();
    params.n_ctx = static_cast<std::uint32_t>(options.context);
    params.n_threads = params.n_threads_batch = static_cast<std::int32_t>(options.threads);
    params.n_seq_max = beams_ == 1 ? 1 : 2 * static_cast<std::uint32_t>(beams_);
    params.kv_unified = true;  // Beams then share the cells of their common start.
    context_.reset(llama_init_from_model(model(), params));
    if (!context_) throw std::runtime_error{"llama.cpp cannot make a context for " + options.path};
    length_limit_ = std::min<td::Count>(options.context, llama_model_n_ctx_train(model()));
  }

  [[nodiscard]] llama_context* context() const { return context_.get(); }

  /// The most tokens in one sequence.
  [[nodiscard]] td::Count length_limit() const { return length_limit_; }

  /// The row after `tokens`. Only those that the cache lacks are run, and at least the last.
  td::Logits operator()(std::span<const td::Token> tokens) {
    const auto shared =
        std::mismatch(cached_.begin(), cached_.end(), tokens.begin(), tokens.end() - 1).first;
    cached_.erase(shared, cached_.end());
    // A recurrent model cannot drop the end of a sequence.
    if (!llama_memory_seq_rm(memory(), 0, static_cast<llama_pos>(cached_.size()), -1)) forget();
    while (cached_.size() < tokens.size()) {
      const std::size_t start = cached_.size();
      const std::size_t size =
          std::min<std::size_t>(tokens.size() - start, llama_n_batch(context()));
      cached_.insert(cached_.end(), &tokens[start], &tokens[start] + size);
      decode(llama_batch_get_one(&cached_[start], static_cast<std::int32_t>(size)));
    }
    return td::logits_of(context());
  }

  /// Runs a search that is at most `EngineOptions::beams` wide, and gives its number of steps.
  template <td::Stage Stages>
  td::Count run(td::BeamSearch<Stages>& search, std::span<const td::Token> prompt) {
    search.prompt(prompt);
    std::vector<td::BeamLink> links = search.step({(*this)(prompt)});
    td::Count steps = 1;
    // Each step copies the parents' sequences to the other half of the sequence ids.
    for (llama_seq_id half = 0; !search.done(); half = beams_ - half, ++steps)
      links = search.step(extend(links, half));
    forget();
    return steps;
  }

  void forget() {
    llama_memory_clear(memory(), false);
    cached_.clear();
  }

 private:
  [[nodiscard]] llama_memory_t memory() const { return llama_get_memory(context()); }

  void decode(const llama_batch& batch) {
    const std::int32_t status = llama_decode(context(), batch);
    if (status == 0) return;
    forget();
    throw std::runtime_error{status == 1 ? "the KV cache is full; raise --context"
                                         : "llama_decode failed"};
  }

  std::vector<td::Logits> extend(std::span<const td::BeamLink> links, llama_seq_id old_half) {
    const std::size_t size = links.size();
    std::vector<td::Token> tokens(size);
    std::vector<llama_seq_id> ids(size);
    std::vector<llama_seq_id*> id_lists(size);
    for (std::size_t beam = 0; beam < size; ++beam) {
      tokens[beam] = links[beam].token;
      ids[beam] = beams_ - old_half + static_cast<llama_seq_id>(beam);
      id_lists[beam] = &ids[beam];
      const llama_seq_id parent = old_half + static_cast<llama_seq_id>(links[beam].parent);
      llama_memory_seq_cp(memory(), parent, ids[beam], -1, -1);
    }
    for (llama_seq_id beam = 0; beam < beams_; ++beam)
      llama_memory_seq_rm(memory(), old_half + beam, -1, -1);

    std::vector<std::int32_t> list_sizes(size, 1);
    std::vector<std::int8_t> wants_row(size, 1);
    decode({static_cast<std::int32_t>(size), tokens.data(), nullptr, nullptr, list_sizes.data(),
            id_lists.data(), wants_row.data()});
    std::vector<td::Logits> rows;
    rows.reserve(size);
    for (std::size_t beam = 0; beam < size; ++beam)
      rows.push_back(td::logits_of(context(), static_cast<std::int32_t>(beam)));
    return rows;
  }

  llama_seq_id beams_;
  llama_context_ptr context_;
  td::Count length_limit_ = 0;
  std::vector<td::Token> cached_;  ///< What sequence 0 of the KV cache holds.
};

}  // namespace chat
