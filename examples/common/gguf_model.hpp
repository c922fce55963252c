#pragma once

// A model in llama.cpp, with its tokenizer and its chat template.

#include <llama-cpp.h>

#include <cstdint>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace common {

struct Message {
  std::string role;
  std::string text;
};

class GgufModel {
 public:
  explicit GgufModel(const std::string& path) {
    llama_log_set(log_errors, nullptr);
    ggml_backend_load_all();
    model_.reset(llama_model_load_from_file(path.c_str(), llama_model_default_params()));
    if (!model_) throw std::runtime_error{"cannot load " + path + " as a GGUF model"};
    if (llama_model_has_encoder(model_.get()))
      throw std::runtime_error{path + " has an encoder; this engine runs decoders only"};
  }

  [[nodiscard]] llama_model* model() const { return model_.get(); }
  [[nodiscard]] const llama_vocab* vocab() const { return llama_model_get_vocab(model_.get()); }

  /// Null if the model has none.
  [[nodiscard]] const char* chat_template() const {
    return llama_model_chat_template(model(), nullptr);
  }

  /// A prompt's tokens, special ones too. An empty one becomes the token that begins a text.
  [[nodiscard]] std::vector<tokendraw::Token> tokenize(std::string_view text) const {
    std::vector<tokendraw::Token> tokens = encode(text, true);
    if (tokens.empty()) tokens.push_back(llama_vocab_bos(vocab()));
    return tokens;
  }

  [[nodiscard]] std::vector<tokendraw::Token> encode(std::string_view text,
                                                     bool special = false) const {
    const auto fill = [&](std::span<tokendraw::Token> out) {
      return llama_tokenize(vocab(), text.data(), static_cast<std::int32_t>(text.size()),
                            out.data(), static_cast<std::int32_t>(out.size()), special, special);
    };
    std::vector<tokendraw::Token> tokens(static_cast<std::size_t>(-fill({})));
    fill(tokens);
    return tokens;
  }

  /// The conversation in the model's chat template; a model without one just continues the texts.
  [[nodiscard]] std::string format(std::span<const Message> messages) const {
    const char* pattern = chat_template();
    std::string text;
    std::vector<llama_chat_message> views;
    for (const Message& message : messages) {
      views.push_back({message.role.c_str(), message.text.c_str()});
      text += message.text;
    }
    if (pattern == nullptr) return text;
    const auto fill = [&](char* out, std::int32_t size) {
      return llama_chat_apply_template(pattern, views.data(), views.size(), true, out, size);
    };
    const std::int32_t size = fill(nullptr, 0);
    if (size < 0) throw std::runtime_error{"llama.cpp does not know this chat template"};
    text.resize(static_cast<std::size_t>(size) + 1);
    fill(text.data(), size + 1);
    text.pop_back();
    return text;
  }

 private:
  static void log_errors(ggml_log_level level, const char* text, void* /*user*/) {
    if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
  }

  llama_model_ptr model_;
};

}  // namespace common
