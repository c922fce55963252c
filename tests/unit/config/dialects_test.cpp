#include <cstdint>
#include <string>
#include <vector>

#include "support/configs.hpp"

namespace config_test {

TEST_CASE("an empty request has its dialect's defaults") {
  CHECK(stages_of("{}", Dialect::llama_cpp) ==
        "top_k(k=40) -> top_p(p=0.95) -> min_p(p=0.05) -> temperature(t=0.8)");
  CHECK(stages_of("{}", Dialect::transformers) == "greedy");
  CHECK(stages_of(R"({"do_sample":true})", Dialect::transformers) == "top_k(k=50, ties=keep_all)");
  for (const Dialect plain :
       {Dialect::native, Dialect::vllm, Dialect::openai, Dialect::anthropic, Dialect::gemini})
    CHECK(stages_of("{}", plain).empty());
  CHECK(Config::parse("{}", Dialect::vllm).max_tokens == 16);
  CHECK(Config::parse(R"({"max_tokens":null})", Dialect::vllm).max_tokens == td::unlimited);
  CHECK(Config::parse(R"({"sampling_params":{"max_tokens":null}})", Dialect::vllm).max_tokens ==
        td::unlimited);
  CHECK(Config::parse("{}", Dialect::transformers).max_length == 20);
}

TEST_CASE("each dialect has its own order") {
  const std::string json = R"({"min_p":0.1,"top_p":0.9,"top_k":3,"temperature":0.5})";
  const std::string usual = "temperature(t=0.5) -> top_k(k=3) -> top_p(p=0.9) -> min_p(p=0.1)";
  const std::string last = "top_k(k=3) -> top_p(p=0.9) -> min_p(p=0.1) -> temperature(t=0.5)";
  CHECK(stages_of(json, Dialect::native) == usual);
  CHECK(stages_of(json, Dialect::openai) == usual);
  CHECK(stages_of(json, Dialect::anthropic) == usual);
  CHECK(stages_of(json, Dialect::gemini) == last);
  CHECK(stages_of(json, Dialect::llama_cpp) == last);
  CHECK(stages_of(json, Dialect::vllm) ==
        "temperature(t=0.5) -> min_p(p=0.1) -> top_k(k=3, ties=keep_all) -> top_p(p=0.9)");
}

TEST_CASE("each dialect has its own ways to say off") {
  CHECK(stages_of(R"({"top_k":-5,"top_p":1.5,"min_p":-1,"temperature":1,"top_n_sigma":-1,
                      "typical_p":2,"xtc_probability":1,"xtc_threshold":0.6,"adaptive_target":-1,
                      "repeat_penalty":2,"repeat_last_n":0,"dry_multiplier":0,"dry_base":0.5,
                      "min_keep":0,"n_predict":-1,"tfs_z":1.0,"grammar":"","logit_bias":[]})",
                  Dialect::llama_cpp)
            .empty());
  CHECK(stages_of(R"({"do_sample":true,"top_k":0,"epsilon_cutoff":1,"eta_cutoff":0,"min_p":null,
                      "guidance_scale":1,"penalty_alpha":0,"num_beam_groups":1})",
                  Dialect::transformers)
            .empty());
  CHECK(stages_of(R"({"top_k":-1,"best_of":1,"use_beam_search":false})", Dialect::vllm).empty());
  CHECK(stages_of(R"({"temperature":0.001})", Dialect::vllm) == "temperature(t=0.01)");
  CHECK(stages_of(R"({"temperature":-1,"samplers":"t"})", Dialect::llama_cpp) ==
        "temperature(t=0)");
}

TEST_CASE("llama.cpp's samplers set the order, and its mirostat replaces them") {
  CHECK(stages_of(R"({"samplers":["temperature","top-k"]})", Dialect::llama_cpp) ==
        "temperature(t=0.8) -> top_k(k=40)");
  CHECK(stages_of(R"({"samplers":"amk","adaptive_target":0.5,"adaptive_decay":7})",
                  Dialect::llama_cpp) ==
        "min_p(p=0.05) -> top_k(k=40) -> adaptive_p(target=0.5, decay=0.99)");
  const Config mirostat = Config::parse(R"({"mirostat":2,"repeat_penalty":1.2,"dynatemp_range":1})",
                                        Dialect::llama_cpp);
  CHECK(stages_of(mirostat) == "temperature(t=0.8) -> mirostat2(tau=5, eta=0.1)");
  CHECK(mirostat.notes == Texts{"repetition_penalty has no effect: mirostat takes its place"});
  CHECK(Config::parse(R"({"adaptive_target":0.5})", Dialect::llama_cpp).notes ==
        Texts{"adaptive_p has no effect: the order leaves it out"});
}

TEST_CASE("only llama.cpp counts the prompt in a presence penalty") {
  const auto choice = [](Dialect dialect) {
    td::AnySampler sampler =
        td::make_sampler(Config::parse(R"({"presence_penalty":2,"temperature":0})", dialect));
    sampler.prompt({0});
    return sampler.sample(std::vector{1.0F, 0.0F});
  };
  CHECK(choice(Dialect::llama_cpp) == 1);
  CHECK(choice(Dialect::vllm) == 0);
  CHECK(choice(Dialect::openai) == 0);
}

TEST_CASE("bodies are read as people send them") {
  const std::string image(1 << 20, 'A');
  const Config openai = Config::parse(
      "\xEF\xBB\xBF{\r\n\"model\":\"m\",\"messages\":[{\"temperature\":9,\"url\":\"" + image +
          R"("}],"temperature":null,"top_k":40.0,"n":2,"stop":"END","seed":-2,"stream":true,
          "logit_bias":{"7":-100},"logprobs":true,"top_logprobs":3,"max_tokens":5,
          "max_completion_tokens":9e0,"repetition_penalty":1.1})",
      Dialect::openai);
  CHECK(openai.temperature == 1);
  CHECK(openai.top_k == 40);
  CHECK(openai.repetition_penalty == 1.1);
  CHECK(openai.n == 2);
  CHECK(openai.stop == Texts{"END"});
  CHECK(openai.seed == ~std::uint64_t{1});
  CHECK(openai.stream == 0);
  CHECK(openai.logit_bias.at(0).bias == -100);
  CHECK(openai.logprob_request().value().top == 3);
  CHECK(openai.max_tokens == 9);

  for (const char* json :
       {R"({"contents":[],"generationConfig":{"topK":40.0,"candidateCount":3,"maxOutputTokens":7,
           "stopSequences":["a"],"responseLogprobs":true,"logprobs":2}})",
        R"({"top_k":40,"candidate_count":3,"max_output_tokens":7,"stop_sequences":["a"],
           "response_logprobs":true,"logprobs":2})"}) {
    const Config gemini = Config::parse(json, Dialect::gemini);
    CHECK(gemini.top_k == 40);
    CHECK(gemini.n == 3);
    CHECK(gemini.max_tokens == 7);
    CHECK(gemini.stop == Texts{"a"});
    CHECK(gemini.logprob_request().value().top == 2);
  }

  const Config anthropic =
      Config::parse(R"({"max_tokens":9,"stop_sequences":["b"],"thinking":{"budget_tokens":4}})",
                    Dialect::anthropic);
  CHECK(anthropic.stop == Texts{"b"});
  CHECK(anthropic.notes.size() == 1);
  CHECK_FALSE(anthropic.logprob_request());
}

TEST_CASE("logprobs are asked for in several ways") {
  const Config llama =
      Config::parse(R"({"n_probs":4,"post_sampling_probs":true})", Dialect::llama_cpp);
  CHECK(llama.logprob_request().value().top == 4);
  CHECK(llama.logprob_request().value().kind == td::LogprobKind::final);
  CHECK_FALSE(Config::parse(R"({"n_probs":0})", Dialect::llama_cpp).logprobs);
  CHECK(Config::parse(R"({"logprobs":0})", Dialect::vllm).logprobs);
  td::Logprobs all = Config::parse(R"({"logprobs":-1})", Dialect::vllm).logprob_request().value();
  td::make_sampler(Config{}).sample(std::vector<float>(700), all);
  CHECK(all.alternatives.size() == 700);
}

TEST_CASE("another dialect's sampling field is honoured, or noted in a model's file") {
  CHECK(stages_of(R"({"typical_p":0.5})", Dialect::openai) == "typical(p=0.5)");
  CHECK(Config::parse(R"({"repetition_penalty":2,"repeat_penalty":3})", Dialect::llama_cpp)
            .repetition_penalty == 3);
  const Config model = Config::parse(R"({"presence_penalty":1.5})", Dialect::transformers);
  CHECK(model.presence_penalty == 0);
  CHECK(model.notes == Texts{"presence_penalty has no effect: Transformers ignores it"});
}

TEST_CASE("settings that are text go through the caller's encoder") {
  const td::Encode letters = [](std::string_view text) {
    Tokens ids;
    for (const char letter : text) ids.push_back(letter == ' ' ? 3 : letter - 'a');
    return ids;
  };
  const std::vector<float> flat(4);
  const Config biased =
      Config::parse(R"({"logit_bias":[["ab",false],[3,false]]})", Dialect::llama_cpp);
  CHECK(kept_by(td::make_sampler(biased, letters), flat) == Tokens{2});

  td::AnySampler sampler =
      td::make_sampler(Config::parse(R"({"bad_words":["ab"]})", Dialect::vllm), letters);
  sampler.prompt({0});
  CHECK(kept_by(sampler, flat) == Tokens{0, 1, 2, 3});
  sampler.accept(0);
  CHECK(kept_by(sampler, flat) == Tokens{0, 2, 3});
}

TEST_CASE("a sampler from a config takes the host's mask") {
  const std::vector<std::uint32_t> only_two{0b100};
  td::AnySampler sampler = td::make_sampler(Config::parse(R"({"top_k":1})"));
  CHECK(sampler.sample(std::vector{9.0F, 5.0F, 0.0F}, td::StepInputs{.mask = only_two}) == 2);
}

TEST_CASE("each kind of early stopping is read, and recorded under its own name") {
  const auto read = [](const std::string& value) {
    return Config::parse("{\"early_stopping\":" + value + "}", Dialect::transformers);
  };
  CHECK(read("false").early_stopping == td::EarlyStopping::heuristic);
  CHECK(read("true").early_stopping == td::EarlyStopping::when_full);
  CHECK(read("\"never\"").early_stopping == td::EarlyStopping::never);
  CHECK_THAT(read("true").to_json(), ContainsSubstring(R"("early_stopping": "when_full")"));
}

TEST_CASE("the stages for beams keep enough tokens, and are not greedy") {
  const auto kept = [](std::string_view json) {
    const td::AnyStage stages = td::make_stages(Config::parse(json, Dialect::transformers));
    return kept_by({stages, td::Philox{0}}, {4, 3, 2, 1});
  };
  CHECK(kept(R"({"num_beams":2})") == Tokens{0, 1, 2, 3});
  CHECK(kept(R"({"num_beams":2,"do_sample":true,"top_k":1,"eos_token_id":[0,1]})") ==
        Tokens{0, 1, 2});
}

}  // namespace config_test
