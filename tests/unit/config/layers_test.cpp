#include <string_view>
#include <vector>

#include "support/configs.hpp"

namespace config_test {

Config over_model(std::string_view request, Dialect dialect, std::string_view model) {
  return Config::parse(request, dialect, Config::parse(model, Dialect::transformers));
}

TEST_CASE("a request goes over the model's file, and that over the dialect's defaults") {
  const std::string_view model = R"({"do_sample":true,"temperature":1.0,"top_p":0.9,"top_k":20})";
  CHECK(stages_of(over_model(R"({"top_k":5,"top_p":null})", Dialect::llama_cpp, model)) ==
        "top_k(k=5) -> top_p(p=0.9) -> min_p(p=0.05)");
  CHECK(stages_of(over_model(R"({"top_k":-1,"top_p":1})", Dialect::vllm, model)).empty());
}

TEST_CASE("what a model's file does not say is not taken from Transformers") {
  const Config config = over_model("{}", Dialect::openai, R"({"eos_token_id":2})");
  CHECK(stages_of(config).empty());
  CHECK(config.max_length == td::unlimited);
  CHECK(config.stop_ids() == Tokens{2});
}

TEST_CASE("a model that says greedy is so until the request gives a temperature") {
  const std::string_view model = R"({"do_sample":false,"temperature":0.6,"top_k":0})";
  CHECK(stages_of(over_model("{}", Dialect::openai, model)) == "greedy");
  CHECK(stages_of(over_model(R"({"temperature":0.5})", Dialect::openai, model)) ==
        "temperature(t=0.5)");
  CHECK(stages_of(over_model(R"({"do_sample":true})", Dialect::transformers, model)) ==
        "temperature(t=0.6)");
}

TEST_CASE("defaults can be filled by hand, and layers stack") {
  Config server;
  server.min_p = 0.1;
  const Config model =
      Config::parse(R"({"do_sample":true,"top_k":50})", Dialect::transformers, server);
  CHECK(stages_of(Config::parse("{}", Dialect::openai, model)) == "top_k(k=50) -> min_p(p=0.1)");
}

TEST_CASE("defaults mean the same whether they are parsed or filled by hand") {
  for (const Config& server : {Config::parse(R"({"temperature":0.5})"), Config{.temperature = 0.5}})
    CHECK(stages_of(Config::parse(R"({"top_k":0})", Dialect::transformers, server)) ==
          "temperature(t=0.5)");
}

TEST_CASE("what a field implies also goes over the defaults") {
  const Config defaults =
      Config::parse(R"({"schema_key_order":false,"logprobs":false,"regex":"a"})");
  CHECK(Config::parse(R"({"responseSchema":{"properties":{},"propertyOrdering":[]}})",
                      Dialect::gemini, defaults)
            .schema_key_order);
  CHECK(Config::parse(R"({"output_scores":true})", Dialect::transformers, defaults).logprobs);
  CHECK(Config::parse(R"({"responseMimeType":"text/plain"})", Dialect::gemini, defaults)
            .regex.empty());
}

TEST_CASE("each request gets a fresh seed, unless the defaults give one") {
  const Config unseeded = Config::parse("{}");
  const auto record = [](std::string_view json, const Config& defaults) {
    return Config::parse(json, Dialect::llama_cpp, defaults).to_json();
  };
  CHECK(record("{}", unseeded) != record("{}", unseeded));
  const Config seeded = Config::parse(R"({"seed":7})");
  CHECK_THAT(record("{}", seeded), ContainsSubstring("\"seed\": 7,"));
  CHECK(record(R"({"seed":-1})", seeded) != record(R"({"seed":-1})", seeded));
  CHECK_FALSE(Config::parse(R"({"seed":4294967295})", Dialect::llama_cpp).seed);
}

TEST_CASE("ignore_eos bans the end in llama.cpp, and only fails to stop in vLLM") {
  const std::string_view model = R"({"eos_token_id":[0]})";
  const std::vector<float> flat(3);
  CHECK(kept_by(td::make_sampler(over_model(R"({"ignore_eos":true})", Dialect::llama_cpp, model)),
                flat) == Tokens{1, 2});
  const Config vllm = over_model(R"({"ignore_eos":true,"stop_token_ids":[1],"min_tokens":1})",
                                 Dialect::vllm, model);
  CHECK(vllm.stop_ids() == Tokens{1});
  td::AnySampler sampler = td::make_sampler(vllm);
  CHECK(sampler.sample(flat) == 2);
  CHECK(kept_by(sampler, flat) == Tokens{0, 1, 2});
}

TEST_CASE("a stage that a request adds to a record finds a place in its order") {
  const Config record = Config::parse(Config::parse(R"({"temperature":2,"min_p":0.1})").to_json());
  CHECK(stages_of(Config::parse(R"({"top_k":4})", Dialect::native, record)) ==
        "temperature(t=2) -> top_k(k=4) -> min_p(p=0.1)");
}

TEST_CASE("a request's constraint replaces that of the defaults") {
  const Config defaults = Config::parse(R"({"regex":"a+"})");
  CHECK(Config::parse("{}", Dialect::openai, defaults).regex == "a+");
  for (const char* json : {R"({"response_format":{"type":"text"}})", R"({"guided_choice":["b"]})"})
    CHECK(Config::parse(json, Dialect::openai, defaults).regex.empty());
}

}  // namespace config_test
