#pragma once

#include <llama.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>

#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// The row of the last batch's token `index`, borrowed until the next `llama_decode`. As in
/// `llama_get_logits_ith`, -1 is the last row. If a sampler on llama.cpp's backend has cut or
/// sorted the row, this is the sparse list that it left.
inline Result<Logits> try_logits_of(llama_context* context, std::int32_t index = -1) {
  if (context == nullptr) return Error{ErrorCode::bad_input, "the llama_context is null"};
  const float* row = llama_get_logits_ith(context, index);
  if (row == nullptr) {
    return detail::make_error(ErrorCode::bad_input,
                              "llama.cpp's last batch has no logits at index ", index);
  }
  const std::int32_t size = llama_vocab_n_tokens(llama_model_get_vocab(llama_get_model(context)));
  const std::size_t listed = llama_get_sampled_candidates_count_ith(context, index);
  if (listed == 0) return Logits{std::span{row, static_cast<std::size_t>(size)}};
  const std::span<const Token> ids{llama_get_sampled_candidates_ith(context, index), listed};
  const std::span<const float> logits{row, llama_get_sampled_logits_count_ith(context, index)};
  return Logits::sparse(ids, logits).first(size);
}

/// `try_logits_of`, throwing its error.
inline Logits logits_of(llama_context* context, std::int32_t index = -1) {
  return try_logits_of(context, index).value();
}

/// In place of `llama_sampler_sample`: it reads the row where it lies, and can report an error.
template <Stage Stages, std::uniform_random_bit_generator Generator>
Result<Token> try_sample(Sampler<Stages, Generator>& sampler, llama_context* context,
                         std::int32_t index = -1) {
  const Result<Logits> row = try_logits_of(context, index);
  if (!row) return row.error();
  return sampler.try_sample(*row);
}

/// `try_sample`, throwing its error.
template <Stage Stages, std::uniform_random_bit_generator Generator>
Token sample(Sampler<Stages, Generator>& sampler, llama_context* context, std::int32_t index = -1) {
  return try_sample(sampler, context, index).value();
}

}  // namespace tokendraw
