#include <functional>
#include <string>

#include "support/real_model.hpp"
#include "tokendraw/decode.hpp"
#include "unit/adapters/common.hpp"

namespace {

/// The next 24 tokens, each chosen by `choose` from the context's last row.
Tokens continuation(support::RealModel& model, Tokens tokens,
                    const std::function<td::Token()>& choose) {
  model.forget();
  for (int count = 0; count < 24; ++count) {
    model(tokens);
    tokens.push_back(choose());
  }
  return {tokens.end() - 24, tokens.end()};
}

Tokens continuation(support::RealModel& model, const Tokens& prompt,
                    const llama_sampler_ptr& sampler) {
  for (const td::Token token : prompt) llama_sampler_accept(sampler.get(), token);
  return continuation(model, prompt,
                      [&] { return llama_sampler_sample(sampler.get(), model.context(), -1); });
}

}  // namespace

TEST_CASE("greedy text equals llama.cpp's own", "[.model]") {
  support::RealModel model;
  const Tokens prompt = model.tokenize("The capital of France is");
  const Tokens theirs = continuation(model, prompt, chain_of({llama_sampler_init_greedy()}));
  td::Sampler greedy{td::Greedy{}, td::Philox{1}};
  CHECK(continuation(model, prompt, chain_of({td::to_llama_sampler(greedy)})) == theirs);

  model.forget();
  greedy.prompt(prompt);
  const td::Generation ours = td::generate(model, greedy, td::to_vocabulary(model.vocab()),
                                           {.max_tokens = 24, .ignore_eos = true});
  CHECK(ours.tokens == theirs);
  std::string text(1000, '\0');
  text.resize(static_cast<std::size_t>(
      llama_detokenize(model.vocab(), theirs.data(), 24, text.data(), 1000, false, false)));
  CHECK(ours.text == text);
}

TEST_CASE("samplers on the backend do not change the direct call's greedy text", "[.model]") {
  const llama_sampler_ptr top_k = chain_of({llama_sampler_init_top_k(40)});
  const llama_sampler_ptr whole_rows[] = {chain_of({llama_sampler_init_temp(0.5F)}),
                                          chain_of({llama_sampler_init_greedy()})};
  const llama_sampler_ptr lists[] = {
      chain_of({llama_sampler_init_top_p(0.9F, 1)}),
      chain_of({llama_sampler_init_top_k(40), llama_sampler_init_min_p(0.1F, 1),
                llama_sampler_init_dist(1)})};
  const auto greedy_text = [](llama_sampler* backend, bool is_list, td::Count size = 0) {
    support::RealModel model;
    if (backend != nullptr) REQUIRE(llama_set_sampler(model.context(), 0, backend));
    td::Sampler greedy{td::Greedy{}, td::Philox{1}};
    Tokens text = continuation(model, model.tokenize("The capital of France is"),
                               [&] { return td::sample(greedy, model.context()); });
    const td::Logits row = td::logits_of(model.context());
    CHECK(row.is_sparse() == is_list);
    if (size != 0) CHECK(row.size() == size);
    return text;
  };
  const Tokens plain = greedy_text(nullptr, false);
  CHECK(greedy_text(top_k.get(), true, 40) == plain);
  for (const llama_sampler_ptr& chain : whole_rows) CHECK(greedy_text(chain.get(), false) == plain);
  for (const llama_sampler_ptr& chain : lists) CHECK(greedy_text(chain.get(), true) == plain);
}

TEST_CASE("one seed gives one text through the adapter and the direct call", "[.model]") {
  support::RealModel model;
  const Tokens prompt = model.tokenize("Once upon a time");
  auto sampler = stateful_sampler();
  auto other = sampler.fork(1);
  const Tokens adapted = continuation(model, prompt, chain_of({td::to_llama_sampler(sampler)}));
  sampler.prompt(prompt);
  other.prompt(prompt);
  CHECK(continuation(model, prompt, [&] { return td::sample(sampler, model.context()); }) ==
        adapted);
  CHECK(continuation(model, prompt, [&] { return td::sample(other, model.context()); }) != adapted);
  CHECK(td::try_sample(sampler, model.context(), 7).error().code() == td::ErrorCode::bad_input);
}

TEST_CASE("the vocabulary spells what llama.cpp tokenized", "[.model]") {
  const support::RealModel model;
  const td::Vocabulary vocabulary = td::to_vocabulary(model.vocab());
  const std::string text = "naïve  café\n\t日本語 🦜 {\"a\": 1}";
  std::string spelled;
  for (const td::Token token : model.tokenize(text)) spelled += vocabulary.bytes(token);
  CHECK(spelled == text);
  const td::Token eos = llama_vocab_eos(model.vocab());
  CHECK(vocabulary.size() == llama_vocab_n_tokens(model.vocab()));
  CHECK(vocabulary.is_stop(eos));
  CHECK(vocabulary.is_special(eos));
  CHECK(vocabulary.find_special(llama_vocab_get_text(model.vocab(), eos)) == eos);
}
