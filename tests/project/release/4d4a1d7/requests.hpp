#pragma once

// The requests whose records are in stored/.

#include <string>
#include <tokendraw/request.hpp>
#include <vector>

#include "sequel.hpp"
#include "toy_model.hpp"

namespace pinned {

struct Request {
  std::string name;
  td::Dialect dialect;
  std::string json;
  bool constrained = false;  ///< What a dialect makes of a constraint may be corrected.
};

inline std::vector<Request> all_requests() {
  const std::string object = R"({"type":"object","properties":{"n":{"enum":[1,22,"x"]}},
                                 "required":["n"],"additionalProperties":false})";
  return {
      {"native", td::Dialect::native, R"({
        "guidance_scale":1.25,"logit_bias":[[20,1.5],[21,false]],"text_bias":[["the",2]],
        "sequence_bias":[[[30,31],3]],"repetition_penalty":1.1,"frequency_penalty":0.1,
        "presence_penalty":0.2,"penalty_window":12,"penalize_prompt":true,"dry_multiplier":0.8,
        "dry_base":2,"dry_allowed_length":1,"dry_window":20,"dry_sequence_breakers":["\n","ab"],
        "stop_boost_start":25,"stop_boost_factor":1.01,"temperature":0.9,"dynatemp_range":0.2,
        "dynatemp_exponent":1.5,"top_n_sigma":3,"top_h":0.99,"top_k":70,"top_p":0.98,"min_p":0.01,
        "typical_p":0.97,"epsilon_cutoff":0.0003,"eta_cutoff":0.002,"xtc_probability":0.5,
        "xtc_threshold":0.05,"adaptive_target":0.1,"adaptive_decay":0.8,"min_keep":2,
        "keep_ties":true,"suppress_tokens":[1,2],"begin_suppress_tokens":[40],
        "bad_words_ids":[[50,51]],"bad_words":["no"],"no_repeat_ngram_size":3,"min_tokens":4,
        "min_length":9,"forced_eos_ids":[0],"repair_logits":true,"n":2,"max_tokens":30,
        "max_length":99,"stop":["é\n"],"include_stop":true,"eos_ids":[0],"extra_stop_ids":[4],
        "logprobs":true,"top_logprobs":2,"logprob_kind":"final","prompt_logprobs":1,
        "seed":18446744073709551615,"stream":3})"},
      {"native_order", td::Dialect::native, R"({"order":["top_k","temperature","mirostat"],
        "top_k":30,"temperature":0.5,"mirostat":1,"mirostat_tau":3,"mirostat_eta":0.3,
        "allowed_token_ids":[0,9,10,11,12,13,14,15,16],"ban_eos":true,"ignore_eos":true})"},
      {"native_beams", td::Dialect::native, R"({"greedy":true,"forced_bos_ids":[7],
        "begin_suppress_tokens":[8],"num_beams":3,"length_penalty":0.5,"early_stopping":"never"})"},
      {"llama_cpp", td::Dialect::llama_cpp, R"({"seed":7,"repeat_penalty":1.2,"repeat_last_n":8,
        "dry_multiplier":0.5,"xtc_probability":0.3,"logit_bias":[[15,false]],"n_probs":2})"},
      {"llama_cpp_mirostat", td::Dialect::llama_cpp, R"({"mirostat":2,"mirostat_tau":4})"},
      {"transformers", td::Dialect::transformers, R"({"do_sample":true,"temperature":0.7,
        "top_p":0.9,"repetition_penalty":1.3,"eos_token_id":[0],"bad_words_ids":[[12,13]],
        "no_repeat_ngram_size":2,"exponential_decay_length_penalty":[20,1.1],"max_new_tokens":40})"},
      {"transformers_greedy", td::Dialect::transformers, R"({"repetition_penalty":1.5})"},
      {"vllm", td::Dialect::vllm, R"({"seed":8,"temperature":1.2,"top_k":20,"min_p":0.1,
        "presence_penalty":0.5,"min_tokens":3,"bad_words":["ab"],"max_tokens":50})"},
      {"openai", td::Dialect::openai, R"({"messages":[],"seed":9,"temperature":0.6,"top_p":0.8,
        "frequency_penalty":0.4,"logit_bias":{"33":5},"logprobs":true,"top_logprobs":3})"},
      {"anthropic", td::Dialect::anthropic,
       R"({"max_tokens":64,"temperature":0.5,"top_k":10,"stop_sequences":["END"]})"},
      {"gemini", td::Dialect::gemini,
       R"({"generationConfig":{"seed":10,"topK":25,"topP":0.85,"temperature":1.4}})"},
      {"native_choice", td::Dialect::native, R"({"choice":["yes","no","the end"]})", true},
      {"native_calls", td::Dialect::native,
       R"({"tool_choice":"required","parallel_tool_calls":true,"schema_key_order":true,
           "tools":[{"name":"go","schema":)" +
           object + "}]}",
       true},
      {"llama_cpp_grammar", td::Dialect::llama_cpp,
       R"({"grammar":"root ::= [a-z]{2,5} (\",\" [0-9]+){3}"})", true},
      {"vllm_regex", td::Dialect::vllm, R"({"structured_outputs":{"regex":"[a-f]{4}-\\d{6}"}})",
       true},
      {"openai_schema", td::Dialect::openai,
       R"({"response_format":{"type":"json_schema","json_schema":{"strict":true,"schema":)" +
           object + "}}}",
       true},
      {"anthropic_tools", td::Dialect::anthropic,
       R"({"tool_choice":{"type":"any","disable_parallel_tool_use":true},
           "tools":[{"name":"go","input_schema":)" +
           object + "}]}",
       true},
      {"gemini_schema", td::Dialect::gemini,
       R"({"generationConfig":{"responseMimeType":"application/json",
           "responseSchema":{"type":"ARRAY","minItems":3,"items":{"type":"BOOLEAN"}}}})",
       true},
  };
}

/// The request over a server's defaults.
inline td::Config config_of(const Request& request) {
  td::Config defaults;
  defaults.seed = 2026;
  defaults.fixed_whitespace = true;
  defaults.tool_call_before = "<call>";
  defaults.tool_call_after = "</call>";
  return td::Config::parse(request.json, request.dialect, defaults);
}

inline td::AnySampler sampler_of(td::Config config) {
  config.num_beams = 1;  // A sampler follows one sequence.
  return td::make_sampler(config, vocabulary(), encode);
}

/// After a prompt and two tokens.
inline td::AnySampler begun(td::AnySampler sampler) {
  sampler.prompt(encode("the cab"));
  sampled(sampler, vocabulary().size(), 2);
  return sampler;
}

inline std::string rest_of_reply(td::AnySampler sampler) {
  return "tokens" + sampled(sampler, vocabulary().size(), 40);
}

}  // namespace pinned
