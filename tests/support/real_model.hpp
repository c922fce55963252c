#pragma once

#include <llama-cpp.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/adapters/llama/direct.hpp"

namespace support {

/// The GGUF file for the tests tagged [.model], which run only when they are asked for.
inline std::string model_path() {
  if (const char* path = std::getenv("TOKENDRAW_MODEL")) return path;
  throw std::runtime_error{"TOKENDRAW_MODEL names no GGUF file; .ci/run real-model sets it"};
}

/// A GGUF model on one thread, with one sequence of up to 512 tokens. It is a `td::Model`.
class RealModel {
 public:
  explicit RealModel(const std::string& path = model_path()) {
    llama_log_set(log_errors, nullptr);
    ggml_backend_load_all();
    model_.reset(llama_model_load_from_file(path.c_str(), llama_model_default_params()));
    if (!model_) throw std::runtime_error{"cannot load " + path + " as a GGUF model"};
    llama_context_params params = llama_context_default_params();
    params.n_ctx = max_tokens;
    params.n_threads = params.n_threads_batch = 1;
    context_.reset(llama_init_from_model(model_.get(), params));
    if (!context_) throw std::runtime_error{"llama.cpp cannot make a context for " + path};
  }

  [[nodiscard]] llama_context* context() const { return context_.get(); }
  [[nodiscard]] const llama_vocab* vocab() const { return llama_model_get_vocab(model_.get()); }

  [[nodiscard]] std::vector<llama_token> tokenize(std::string_view text) const {
    std::vector<llama_token> tokens(max_tokens);
    const auto length = static_cast<std::int32_t>(text.size());
    tokens.resize(static_cast<std::size_t>(
        llama_tokenize(vocab(), text.data(), length, tokens.data(), max_tokens, true, true)));
    return tokens;
  }

  /// A user's turn in the model's chat template, if it has one that llama.cpp knows.
  [[nodiscard]] std::string as_question(const char* text) const {
    const char* pattern = llama_model_chat_template(model_.get(), nullptr);
    if (pattern == nullptr) return text;
    const llama_chat_message message{"user", text};
    constexpr std::int32_t room = 4096;
    std::string turn(room, '\0');
    const std::int32_t size =
        llama_chat_apply_template(pattern, &message, 1, true, turn.data(), room);
    return size < 0 ? text : turn.substr(0, static_cast<std::size_t>(size));
  }

  /// The row after `tokens`, which must extend those of the last call since `forget`.
  tokendraw::Logits operator()(std::span<const llama_token> tokens) {
    std::vector<llama_token> added(tokens.begin() + decoded_, tokens.end());
    const auto count = static_cast<std::int32_t>(added.size());
    if (llama_decode(context(), llama_batch_get_one(added.data(), count)) != 0)
      throw std::runtime_error{"llama_decode failed"};
    decoded_ += count;
    return tokendraw::logits_of(context());
  }

  void forget() {
    llama_memory_clear(llama_get_memory(context()), false);
    decoded_ = 0;
  }

 private:
  static constexpr std::int32_t max_tokens = 512;

  static void log_errors(ggml_log_level level, const char* text, void* /*user*/) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
  }

  llama_model_ptr model_;
  llama_context_ptr context_;
  std::int32_t decoded_ = 0;
};

}  // namespace support
