// The llama.cpp adapter. The case tagged [model] needs a GGUF file, named by TOKENDRAW_MODEL.

#include <llama-cpp.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <optional>
#include <tokendraw/adapters/llama_cpp.hpp>
#include <tokendraw/tokendraw.hpp>
#include <vector>

namespace pinned::llama {

namespace td = tokendraw;

inline td::Token selected(const llama_sampler_ptr& sampler) {
  std::vector<llama_token_data> records{{0, 1, 0}, {1, 3, 0}, {2, 2, 0}};
  llama_token_data_array array{records.data(), records.size(), -1, false};
  llama_sampler_apply(sampler.get(), &array);
  return array.data[array.selected].id;
}

TEST_CASE("4d4a1d7: a sampler inside llama.cpp") {
  const llama_sampler_ptr greedy{td::to_llama_sampler(td::Sampler{td::Greedy{}, td::Philox{1}})};
  CHECK(selected(greedy) == 1);
  CHECK_FALSE(td::take_error(greedy.get()).has_value());

  const td::AnySampler stuck{td::BannedTokens{{0, 1, 2}}, td::Philox{1}};
  const llama_sampler_ptr failing{td::to_llama_sampler(stuck, 2)};
  CHECK(selected(failing) == 2);
  const std::optional<td::Error> error = td::take_error(failing.get());
  CHECK(error.value().code() == td::ErrorCode::no_candidates);
}

TEST_CASE("4d4a1d7: a model's vocabulary and rows", "[.model]") {
  const char* path = std::getenv("TOKENDRAW_MODEL");
  REQUIRE(path != nullptr);
  ggml_backend_load_all();
  const llama_model_ptr model{llama_model_load_from_file(path, llama_model_default_params())};
  REQUIRE(model != nullptr);
  const llama_vocab* vocab = llama_model_get_vocab(model.get());
  CHECK(td::to_vocabulary(vocab).size() == llama_vocab_n_tokens(vocab));
  CHECK(td::try_to_vocabulary(vocab).value().is_stop(llama_vocab_eos(vocab)));

  llama_context_params parameters = llama_context_default_params();
  parameters.n_ctx = 64;
  parameters.n_threads = 1;
  const llama_context_ptr owner{llama_init_from_model(model.get(), parameters)};
  llama_context* context = owner.get();
  llama_token token = 100;
  REQUIRE(llama_decode(context, llama_batch_get_one(&token, 1)) == 0);
  const llama_sampler_ptr theirs{llama_sampler_init_greedy()};
  const td::Token top = llama_sampler_sample(theirs.get(), context, -1);

  CHECK(td::argmax(td::logits_of(context)) == top);
  CHECK(td::argmax(td::logits_of(context, 0)) == top);
  CHECK(td::argmax(td::try_logits_of(context).value()) == top);
  CHECK(td::argmax(td::try_logits_of(context, 0).value()) == top);
  td::Sampler greedy{td::Greedy{}, td::Philox{1}};
  CHECK(td::sample(greedy, context) == top);
  CHECK(td::sample(greedy, context, 0) == top);
  CHECK(td::try_sample(greedy, context).value() == top);
  CHECK(td::try_sample(greedy, context, 0).value() == top);
}

}  // namespace pinned::llama
