// How each dialect reads the fields that need no vocabulary.

#include <string>
#include <string_view>
#include <tuple>

#include "support/configs.hpp"

namespace config_test {

TEST_CASE("every dialect's thinking budget is the reasoning budget") {
  const auto budget = [](std::string_view json, Dialect dialect) {
    const Config config = Config::parse(json, dialect, Config{.chat_format = "qwen3"});
    CHECK(config.notes.empty());
    CHECK(Config::parse(config.to_json()).reasoning_budget == config.reasoning_budget);
    return config.reasoning_budget;
  };
  CHECK(budget(R"({"thinking_token_budget":9})", Dialect::vllm) == 9);
  CHECK(budget(R"({"thinking_token_budget":-1})", Dialect::vllm) == td::unlimited);
  CHECK(budget(R"({"reasoning_budget_tokens":8})", Dialect::llama_cpp) == 8);
  CHECK(budget(R"({"thinking_budget_tokens":7})", Dialect::openai) == 7);
  CHECK(budget(R"({"thinking":{"type":"enabled","budget_tokens":6}})", Dialect::anthropic) == 6);
  CHECK(budget(R"({"generationConfig":{"thinkingConfig":{"thinkingBudget":5}}})",
               Dialect::gemini) == 5);
  CHECK(budget(R"({"sampling_params":{"custom_params":{"thinking_budget":4}}})", Dialect::sglang) ==
        4);
  CHECK(budget(R"({"max_thinking_tokens":3})", Dialect::sglang) == 3);
  CHECK(budget(R"({"think":true})", Dialect::ollama) == td::unlimited);
  CHECK(budget(R"({"think":false})", Dialect::ollama) == 0);
  CHECK(budget(R"({"thinking":{"type":"disabled"}})", Dialect::anthropic) == 0);
  CHECK(budget(R"({"reasoning":{"effort":"none"}})", Dialect::openai) == 0);
  CHECK(budget(R"({"chat_template_kwargs":{"enable_thinking":false},"thinking_token_budget":9})",
               Dialect::vllm) == 0);
  CHECK_THAT(refusal(R"({"thinking_token_budget":-2})", Dialect::vllm),
             ContainsSubstring("thinking_token_budget is -2"));
}

TEST_CASE("a bare sampler refuses a budget, unless it is advice") {
  CHECK_THAT(refusal(R"({"reasoning_budget":4})", Dialect::native), ContainsSubstring("Responder"));
  CHECK_THAT(refusal(R"({"reasoning_budget_tokens":4})", Dialect::llama_cpp),
             ContainsSubstring("Responder"));
  const Config advised = Config::parse(R"({"thinking":{"budget_tokens":4}})", Dialect::anthropic);
  CHECK(advised.notes ==
        Texts{"reasoning_budget: with no chat_format, only a reply's text in <think> counts"});
  CHECK(td::try_make_sampler(advised));
  CHECK(td::try_make_sampler(Config::parse(advised.to_json())));
  CHECK(td::try_make_sampler(Config::parse("{}", Dialect::openai, advised)));
}

TEST_CASE("a last message of the assistant is the text so far, where it is continued") {
  const std::string messages = R"("messages":[{"role":"user","content":"?"},{"role":"assistant",
      "content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}]})";
  for (const Dialect always : {Dialect::anthropic, Dialect::llama_cpp, Dialect::ollama})
    CHECK(Config::parse("{" + messages, always).text_so_far == "ab");
  for (const Dialect asked : {Dialect::vllm, Dialect::sglang, Dialect::openai}) {
    CHECK(Config::parse("{" + messages, asked).text_so_far.empty());
    CHECK(Config::parse(R"({"continue_final_message":true,)" + messages, asked).text_so_far ==
          "ab");
  }
  CHECK(Config::parse(R"({"messages":[{"role":"user","content":"?"}]})", Dialect::anthropic)
            .text_so_far.empty());
  CHECK(Config::parse(R"({"continue_final_message":"reasoning_content"})", Dialect::llama_cpp)
            .reasoning_open == true);
}

TEST_CASE("a record that lacks a later setting has it off, and a new record keeps it") {
  const Config old = Config::parse(R"({"version":1})");
  CHECK_FALSE((old.finish_in_time || old.stop_ids_wait || old.free_unmarked_calls ||
               old.newline_after_calls));
  CHECK_THAT(old.to_json(), !ContainsSubstring("finish_in_time"));
  const Config fresh = Config::parse(Config::parse("{}", Dialect::openai).to_json());
  CHECK((fresh.finish_in_time && fresh.stop_ids_wait && fresh.free_unmarked_calls &&
         fresh.newline_after_calls));

  const Config model = Config::parse(R"({"chat_format":"qwen3","reasoning_open":false,
      "whitespace_pattern":"","stop_regex":"a+","finish_in_time":false,
      "grammar_triggers":[{"kind":"token","token":3},{"kind":"pattern","text":"b"}],
      "tools":[{"name":"f","schema":{},"rules":"strict","input_grammar":"start: A"}]})");
  const Config again = Config::parse(Config::parse("{}", Dialect::openai, model).to_json());
  CHECK(again.chat_format == "qwen3");
  CHECK(again.reasoning_open == false);
  CHECK(again.whitespace_pattern == "");
  CHECK(again.stop_regex == Texts{"a+"});
  CHECK((!again.finish_in_time && again.stop_ids_wait));
  CHECK((again.grammar_triggers.at(0).token == 3 && again.grammar_triggers.at(1).text == "b"));
  CHECK(again.tools.at(0).rules == td::ToolRules::strict);
  CHECK(again.tools.at(0).input_grammar == "start: A");
}

TEST_CASE("llama-server's fields are read as it reads them") {
  const auto llama = [](std::string_view json) { return Config::parse(json, Dialect::llama_cpp); };
  CHECK(llama("{}").parallel_tool_calls);
  CHECK(llama(R"({"logprobs":true})").top_logprobs == 20);
  CHECK(llama(R"({"logprobs":true,"top_logprobs":2})").top_logprobs == 2);
  const Config dry =
      llama(R"({"dry_multiplier":0.8,"dry_base":0.5,"dry_sequence_breakers":"[\"a\",\"b\"]"})");
  CHECK((dry.dry_multiplier == 0.8 && dry.dry_base == 1.75));
  CHECK(dry.dry_sequence_breakers == Texts{"a", "b"});
  CHECK_THAT(refusal(R"({"dry_sequence_breakers":"[\"a"})", Dialect::llama_cpp),
             ContainsSubstring("must be a list"));
  CHECK(stages_of(llama(
            R"({"samplers":["topk","Min_P","adaptive-p"],"min_p":1.5,"adaptive_target":1.5})")) ==
        "top_k(k=40) -> min_p(p=1) -> adaptive_p(target=1, decay=0.9)");
  CHECK_THAT(
      Config::try_parse(R"({"grammar":"root ::= [a]","ignore_eos":true})", Dialect::llama_cpp)
          .error()
          .what(),
      ContainsSubstring("ignore_eos bans the end tokens"));
}

TEST_CASE("vLLM's fields are read as it reads them") {
  const auto vllm = [](std::string_view json) { return Config::parse(json, Dialect::vllm); };
  CHECK(vllm(R"({"input":"hi"})").max_tokens == td::unlimited);
  const Config echo = vllm(R"({"echo":true,"logprobs":3,"max_tokens":0})");
  CHECK((echo.prompt_logprobs == 3 && echo.max_tokens == 0));
  CHECK_THAT(refusal(R"({"max_tokens":0})", Dialect::vllm), ContainsSubstring("max_tokens is 0"));
  CHECK(
      Config::parse(R"({"stop_token_ids":[1,2]})", Dialect::vllm, Config{.extra_stop_ids = {2, 3}})
          .extra_stop_ids == Tokens{1, 2, 3});
  CHECK(vllm(R"({"logit_bias":{"1":1000}})").logit_bias.at(0).bias == 100);
  CHECK(refusal(R"({"repetition_detection":{"max_pattern_size":0,"min_count":0}})",
                Dialect::vllm) == "accepted");
  const Config spaced = vllm(R"({"structured_outputs":{"json":{},"whitespace_pattern":" ?"}})");
  CHECK(spaced.whitespace_pattern == " ?");
}

TEST_CASE("OpenAI's include asks for logprobs") {
  CHECK(Config::parse(R"({"include":["message.output_text.logprobs"]})", Dialect::openai).logprobs);
  CHECK_FALSE(
      Config::parse(R"({"include":["file_search_call.results"]})", Dialect::openai).logprobs);
}

TEST_CASE("Transformers leaves a cut out where its value is past the range") {
  CHECK(stages_of(R"({"do_sample":true,"top_k":0,"top_p":1.5,"typical_p":1.5})",
                  Dialect::transformers)
            .empty());
  CHECK(stages_of(R"({"top_k":-1})", Dialect::transformers) == "greedy");
  CHECK_THAT(refusal(R"({"do_sample":true,"top_k":-1})", Dialect::transformers),
             ContainsSubstring("top_k is -1"));
}

TEST_CASE("SGLang's fields are read as it reads them") {
  const auto sglang = [](std::string_view json) { return Config::parse(json, Dialect::sglang); };
  const Config config = sglang(R"({"text":"hi","return_logprob":true,"top_logprobs_num":2,
      "logprob_start_len":0,"sampling_params":{"temperature":2.5,"top_k":-1,"min_p":0.1,"top_p":0.9,
      "stop_regex":"\\d+","sampling_seed":7,"no_stop_trim":true,"regex":"","min_new_tokens":0}})");
  CHECK(stages_of(config) == "temperature(t=2.5) -> top_p(p=0.9) -> min_p(p=0.1)");
  CHECK(config.stop_regex == Texts{"\\d+"});
  CHECK((config.seed == 7U && config.include_stop && config.regex.empty()));
  CHECK((config.logprobs && config.top_logprobs == 2 && config.prompt_logprobs == 2));
  CHECK(config.max_tokens == 128);
  CHECK(stages_of(Config::parse(sglang(R"({"repetition_penalty":2})").to_json())) ==
        "repetition_penalty(strength=2, prompt=excluded)");
  CHECK(stages_of(sglang(R"({"top_k":2,"top_p":0.5})")) == "top_p(p=0.5) -> top_k(k=2)");
  CHECK(sglang(R"({"prompt":"hi"})").max_tokens == 16);
  CHECK(sglang(R"({"messages":[]})").max_tokens == td::unlimited);
  CHECK(sglang(R"({"sampling_params":{"max_new_tokens":null}})").max_tokens == td::unlimited);
  CHECK(sglang(R"({"temperature":1e-7})").temperature == 0);
  CHECK_THAT(refusal(R"({"sampling_params":[{}]})", Dialect::sglang),
             ContainsSubstring("must be an object"));
}

TEST_CASE("Ollama's options are read, in any dialect") {
  CHECK(stages_of("{}", Dialect::ollama) == "top_k(k=40) -> top_p(p=0.9) -> temperature(t=0.8)");
  CHECK(Config::parse(R"({"options":{"num_predict":-2}})", Dialect::ollama).max_tokens ==
        td::unlimited);
  for (const Dialect dialect : {Dialect::ollama, Dialect::openai}) {
    const Config config = Config::parse(R"({"logprobs":true,"options":{"num_predict":9,"num_ctx":8,
        "repeat_penalty":1.2,"repeat_last_n":5,"seed":3,"stop":["a"],"temperature":3}})",
                                        dialect);
    CHECK(
        (config.max_tokens == 9 && config.repetition_penalty == 1.2 && config.penalty_window == 5));
    CHECK((config.seed == 3U && config.stop == Texts{"a"} && config.temperature == 3));
    CHECK((config.logprobs && config.top_logprobs == 0));
  }
}

TEST_CASE("a field that cannot be honoured is refused or noted, in every dialect of requests") {
  using Member = std::tuple<std::string, std::string>;
  for (const Dialect dialect :
       {Dialect::llama_cpp, Dialect::vllm, Dialect::openai, Dialect::anthropic, Dialect::gemini,
        Dialect::sglang, Dialect::ollama}) {
    for (const auto& [key, value] : {Member{"logprob_token_ids", "[1]"},
                                     {"trace_decode_token_ids", "[1]"},
                                     {"token_ids_logprob", "[1]"},
                                     {"watermarking", "true"},
                                     {"watermark", R"({"enabled":true})"},
                                     {"n_indent", "2"},
                                     {"custom_logit_processor", R"("x")"},
                                     {"format", R"("yaml")"},
                                     {"repetition_detection", R"({"max_pattern_size":3})"}}) {
      CHECK_THAT(refusal(td::detail::concat("{\"", key, "\":", value, "}"), dialect),
                 ContainsSubstring(key + " is "));
    }
    for (const auto& [key, value] : {Member{"skip_special_tokens", "false"},
                                     {"reasoning_effort", R"("high")"},
                                     {"think", R"("low")"},
                                     {"verbosity", R"("low")"},
                                     {"t_max_predict_ms", "5"},
                                     {"vllm_xargs", R"({"a":1})"},
                                     {"custom_params", R"({"a":1})"},
                                     {"reasoning_budget_message", R"("Enough")"}}) {
      const Texts notes =
          Config::parse(td::detail::concat("{\"", key, "\":", value, "}"), dialect).notes;
      REQUIRE(notes.size() == 1);
      CHECK(notes[0].starts_with(key + " has no effect"));
    }
    CHECK(Config::parse(R"({"skip_special_tokens":true,"echo":false,"vllm_xargs":{}})", dialect)
              .notes.empty());
  }
}

TEST_CASE("the limits bound patterns, triggers and the text so far") {
  const auto refused = [](std::string_view json) -> std::string {
    const td::RequestLimits limits{
        .row_width = 9, .stop_bytes = 8, .patterns = 1, .text_so_far_bytes = 2};
    const auto config = Config::try_parse(json, Dialect::native, {}, limits);
    return config ? "accepted" : config.error().what();
  };
  CHECK(refused(R"({"stop_regex":["a"],"text_so_far":"abc"})") == "accepted");
  CHECK_THAT(refused(R"({"stop_regex":"a","grammar_triggers":[{"kind":"pattern","text":"b"}]})"),
             ContainsSubstring("RequestLimits::patterns"));
  CHECK_THAT(refused(R"({"stop_regex":"123456789"})"),
             ContainsSubstring("RequestLimits::stop_bytes"));
  CHECK_THAT(refused(R"({"regex":".*","text_so_far":"abc"})"),
             ContainsSubstring("text_so_far_bytes"));
  CHECK_THAT(refused(R"({"grammar_triggers":[{"kind":"token","token":9}]})"),
             ContainsSubstring("names token 9"));
  CHECK_THAT(td::try_make_sampler(Config{.grammar_triggers = {65, {.text = "a"}}}).error().what(),
             ContainsSubstring("more than 64"));
}

}  // namespace config_test
