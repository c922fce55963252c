#include <cstdlib>
#include <functional>
#include <string>

#include "chat/engine.hpp"
#include "tokendraw/decode.hpp"
#include "unit/adapters/common.hpp"

namespace {

chat::Engine real_engine(td::Count beams = 1) {
  const char* path = std::getenv("TOKENDRAW_MODEL");
  if (path == nullptr) SKIP("TOKENDRAW_MODEL names no GGUF file; .ci/run real-model sets it");
  return chat::Engine{{.path = path, .threads = 1, .context = 256, .beams = beams}};
}

/// The next 24 tokens, each chosen by `choose` from the context's last row.
Tokens continuation(chat::Engine& engine, Tokens tokens, const std::function<td::Token()>& choose) {
  engine.forget();
  for (int count = 0; count < 24; ++count) {
    engine(tokens);
    tokens.push_back(choose());
  }
  return {tokens.end() - 24, tokens.end()};
}

Tokens continuation(chat::Engine& engine, const Tokens& prompt, const llama_sampler_ptr& sampler) {
  for (const td::Token token : prompt) llama_sampler_accept(sampler.get(), token);
  return continuation(engine, prompt,
                      [&] { return llama_sampler_sample(sampler.get(), engine.context(), -1); });
}

}  // namespace

TEST_CASE("greedy text equals llama.cpp's own", "[model][heavy]") {
  chat::Engine engine = real_engine();
  const Tokens prompt = engine.tokenize("The capital of France is");
  const Tokens theirs = continuation(engine, prompt, chain_of({llama_sampler_init_greedy()}));
  td::Sampler greedy{td::Greedy{}, td::Philox{1}};
  CHECK(continuation(engine, prompt, chain_of({td::to_llama_sampler(greedy)})) == theirs);

  engine.forget();
  greedy.prompt(prompt);
  const td::Generation ours = td::generate(engine, greedy, td::to_vocabulary(engine.vocab()),
                                           {.max_tokens = 24, .ignore_eos = true});
  CHECK(ours.tokens == theirs);
  std::string text(1000, '\0');
  text.resize(static_cast<std::size_t>(
      llama_detokenize(engine.vocab(), theirs.data(), 24, text.data(), 1000, false, false)));
  CHECK(ours.text == text);
}

TEST_CASE("samplers on the backend do not change the direct call's greedy text", "[model][heavy]") {
  const llama_sampler_ptr top_k = chain_of({llama_sampler_init_top_k(40)});
  const llama_sampler_ptr whole_rows[] = {chain_of({llama_sampler_init_temp(0.5F)}),
                                          chain_of({llama_sampler_init_greedy()})};
  const llama_sampler_ptr lists[] = {
      chain_of({llama_sampler_init_top_p(0.9F, 1)}),
      chain_of({llama_sampler_init_top_k(40), llama_sampler_init_min_p(0.1F, 1),
                llama_sampler_init_dist(1)})};
  const auto greedy_text = [](llama_sampler* backend, bool is_list, td::Count size = 0) {
    chat::Engine engine = real_engine();
    if (backend != nullptr) REQUIRE(llama_set_sampler(engine.context(), 0, backend));
    td::Sampler greedy{td::Greedy{}, td::Philox{1}};
    Tokens text = continuation(engine, engine.tokenize("The capital of France is"),
                               [&] { return td::sample(greedy, engine.context()); });
    const td::Logits row = td::logits_of(engine.context());
    CHECK(row.is_sparse() == is_list);
    if (size != 0) CHECK(row.size() == size);
    return text;
  };
  const Tokens plain = greedy_text(nullptr, false);
  CHECK(greedy_text(top_k.get(), true, 40) == plain);
  for (const llama_sampler_ptr& chain : whole_rows) CHECK(greedy_text(chain.get(), false) == plain);
  for (const llama_sampler_ptr& chain : lists) CHECK(greedy_text(chain.get(), true) == plain);
}

TEST_CASE("one seed gives one text through the adapter and the direct call", "[model][heavy]") {
  chat::Engine engine = real_engine();
  const Tokens prompt = engine.tokenize("Once upon a time");
  auto sampler = stateful_sampler();
  auto other = sampler.fork(1);
  const Tokens adapted = continuation(engine, prompt, chain_of({td::to_llama_sampler(sampler)}));
  sampler.prompt(prompt);
  other.prompt(prompt);
  CHECK(continuation(engine, prompt, [&] { return td::sample(sampler, engine.context()); }) ==
        adapted);
  CHECK(continuation(engine, prompt, [&] { return td::sample(other, engine.context()); }) !=
        adapted);
  CHECK(td::try_sample(sampler, engine.context(), 7).error().code() == td::ErrorCode::bad_input);
}

TEST_CASE("the vocabulary spells what llama.cpp tokenized", "[model][heavy]") {
  const chat::Engine engine = real_engine();
  const td::Vocabulary vocabulary = td::to_vocabulary(engine.vocab());
  const std::string text = "naïve  café\n\t日本語 🦜 {\"a\": 1}";
  std::string spelled;
  for (const td::Token token : engine.tokenize(text)) spelled += vocabulary.bytes(token);
  CHECK(spelled == text);
  const td::Token eos = llama_vocab_eos(engine.vocab());
  CHECK(vocabulary.size() == llama_vocab_n_tokens(engine.vocab()));
  CHECK(vocabulary.is_stop(eos));
  CHECK(vocabulary.is_special(eos));
  CHECK(vocabulary.find_special(llama_vocab_get_text(engine.vocab(), eos)) == eos);
}

TEST_CASE("beam links reorder the KV cache rightly", "[model][heavy]") {
  chat::Engine engine = real_engine(3);
  const Tokens prompt = engine.tokenize("Once upon a time");
  td::BeamSearch search{td::Pipeline{}, {.width = 3, .max_tokens = 8}};
  engine.run(search, prompt);
  const td::Sampler scorer{td::Pipeline{}, td::Philox{1}};
  for (const td::BeamResult& result : search.results()) {
    Tokens tokens = prompt;
    double logprob = 0;
    for (const td::Token token : result.tokens) {
      logprob += scorer.logprob(engine(tokens), token);
      tokens.push_back(token);
    }
    // Quantised kernels round differently for each shape of batch.
    CHECK(std::abs(logprob - result.logprob) < 0.3);
  }
  CHECK(search.results().size() == 3);
}
