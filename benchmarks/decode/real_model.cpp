// Sampling's share of a decode step on a real model, with llama.cpp's samplers and with ours.
// Each step is timed where it happens: after the model has run through all the caches.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sampling/table.hpp"
#include "support/real_model.hpp"
#include "tokendraw/adapters/llama_cpp.hpp"
#include "tokendraw/grammar/gbnf.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

constexpr const char* json_gbnf = R"(
root   ::= object
object ::= "{" gap (pair ("," gap pair)*)? gap "}"
pair   ::= string ":" gap value
value  ::= object | list | string | number | "true" | "false" | "null"
list   ::= "[" gap (value ("," gap value)*)? gap "]"
string ::= "\"" ([^"\\\x00-\x1F] | "\\" ["\\/bfnrt] | "\\u" [0-9a-fA-F]{4})* "\""
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+-]? [0-9]+)?
gap    ::= [ \n]{0,12}
)";

struct Setting {
  const char* name;
  std::int32_t top_k;
  bool json;
};

/// Picks the next token of one request.
using Pick = std::function<td::Token(llama_context*)>;

struct Way {
  const char* name;
  std::function<Pick(std::uint32_t seed)> start;
  double model_seconds = 0;
  double sampling_seconds = 0;
  int tokens = 0;
};

/// Wall time counts other programs, and CPU time its own cold system call: the lesser is nearer.
template <std::invocable Work>
double seconds_of(const Work& work) {
  const std::clock_t cpu_before = std::clock();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  return std::min(wall.count(), static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC);
}

std::shared_ptr<llama_sampler> shared(llama_sampler* sampler) {
  return {sampler, llama_sampler_free};
}

Pick through_llama(llama_sampler* sampler) {
  return [owned = shared(sampler)](llama_context* context) {
    return llama_sampler_sample(owned.get(), context, -1);
  };
}

/// `llama_sampler_sample` keeps its array of records only for a chain.
llama_sampler* in_chain(llama_sampler* sampler) {
  llama_sampler* chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  llama_sampler_chain_add(chain, sampler);
  return chain;
}

/// It reads nothing, and so shows what llama.cpp spends on any sampler.
llama_sampler* idle_sampler() {
  static llama_sampler_i table = [] {
    llama_sampler_i made{};
    made.name = [](const llama_sampler*) { return "idle"; };
    made.apply = [](llama_sampler*, llama_token_data_array* array) {
      array->selected = std::int64_t{1000} % static_cast<std::int64_t>(array->size);
    };
    return made;
  }();
  return llama_sampler_init(&table, nullptr);
}

/// llama-server's default chain, less the stages that are off.
llama_sampler* their_chain(std::int32_t top_k, llama_sampler* grammar, std::uint32_t seed) {
  llama_sampler* chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  for (llama_sampler* stage :
       {grammar, llama_sampler_init_top_k(top_k), llama_sampler_init_top_p(0.95F, 0),
        llama_sampler_init_min_p(0.05F, 0), llama_sampler_init_temp(0.8F),
        llama_sampler_init_dist(seed)}) {
    if (stage != nullptr) llama_sampler_chain_add(chain, stage);
  }
  return chain;
}

/// As llama-server does: it draws without the grammar, and masks only if that token is illegal.
Pick retrying(llama_sampler* chain, llama_sampler* grammar) {
  return [chain = shared(chain), grammar = shared(grammar),
          records = std::vector<llama_token_data>{}](llama_context* context) mutable {
    const auto draw = [&](bool masks) {
      const float* row = llama_get_logits_ith(context, -1);
      records.resize(static_cast<std::size_t>(td::logits_of(context).size()));
      for (std::size_t id = 0; id < records.size(); ++id)
        records[id] = {static_cast<llama_token>(id), row[id], 0};
      llama_token_data_array array{records.data(), records.size(), -1, false};
      if (masks) llama_sampler_apply(grammar.get(), &array);
      llama_sampler_apply(chain.get(), &array);
      return array.data[array.selected];
    };
    llama_token_data drawn = draw(false);
    llama_token_data_array alone{&drawn, 1, -1, false};
    llama_sampler_apply(grammar.get(), &alone);
    if (std::isinf(drawn.logit)) drawn = draw(true);
    llama_sampler_accept(grammar.get(), drawn.id);
    llama_sampler_accept(chain.get(), drawn.id);
    return drawn.id;
  };
}

class Bench {
 public:
  Bench(const std::string& path, int requests) : model_{path}, requests_{requests} {}

  void measure(const Setting& setting) {
    const char* question = setting.json ? "Describe a city in JSON." : "Tell me a story.";
    const std::vector<td::Token> prompt = model_.tokenize(model_.as_question(question));
    std::vector<Way> ways = ways_for(setting);
    for (int request = 0; request < requests_; ++request) {
      for (Way& way : ways) generate(way, prompt, static_cast<std::uint32_t>(request));
    }
    const auto each = [](const Way& way) { return way.sampling_seconds / way.tokens; };
    // The model's time is pooled: its noise is larger than most of the sampling times.
    double model_seconds = 0;
    for (const Way& way : ways)
      model_seconds += way.model_seconds / way.tokens / static_cast<double>(ways.size());
    for (const Way& way : ways) {
      const double step = model_seconds + each(way);
      std::printf("| %-12s | %-24s | %8.1f | %6.2f%% | %5.2f | %6.3f |\n", setting.name, way.name,
                  1e6 * each(way), 100 * each(way) / step, 1 / step, each(way) / each(ways[0]));
    }
  }

 private:
  td::AnySampler our_sampler(const Setting& setting, std::uint32_t seed) const {
    std::vector<td::AnyStage> stages{td::TopP{0.95}, td::MinP{0.05}, td::Temperature{0.8}};
    if (setting.top_k != 0) stages.insert(stages.begin(), td::TopK{setting.top_k});
    if (setting.json) stages.emplace_back(td::GrammarMask{td::Matcher{grammar_, vocabulary_}});
    td::AnySampler sampler{stages, td::Philox{seed}};
    sampler.reserve(vocabulary_.size(), 512);
    return sampler;
  }

  std::vector<Way> ways_for(const Setting& setting) const {
    const auto their_grammar = [this, setting] {
      return setting.json ? llama_sampler_init_grammar(model_.vocab(), json_gbnf, "root") : nullptr;
    };
    std::vector<Way> ways{{"llama.cpp's chain", [=](std::uint32_t seed) {
                             return through_llama(
                                 their_chain(setting.top_k, their_grammar(), seed));
                           }}};
    if (setting.json) {
      ways.push_back({"llama.cpp, draw and retry", [=](std::uint32_t seed) {
                        return retrying(their_chain(setting.top_k, nullptr, seed), their_grammar());
                      }});
    }
    if (!setting.json && setting.top_k != 0) {
      ways.push_back({"no work, in a chain",
                      [](std::uint32_t) { return through_llama(in_chain(idle_sampler())); }});
      ways.push_back(
          {"no work, alone", [](std::uint32_t) { return through_llama(idle_sampler()); }});
    }
    ways.push_back({"ours, adapter in a chain", [this, setting](std::uint32_t seed) {
                      return through_llama(
                          in_chain(td::to_llama_sampler(our_sampler(setting, seed))));
                    }});
    ways.push_back({"ours, adapter alone", [this, setting](std::uint32_t seed) {
                      return through_llama(td::to_llama_sampler(our_sampler(setting, seed)));
                    }});
    ways.push_back({"ours, direct", [this, setting](std::uint32_t seed) -> Pick {
                      return
                          [sampler = our_sampler(setting, seed)](llama_context* context) mutable {
                            return td::sample(sampler, context);
                          };
                    }});
    return ways;
  }

  void generate(Way& way, std::vector<td::Token> tokens, std::uint32_t seed) {
    model_.forget();
    model_(std::span{tokens}.first(tokens.size() - 1));  // Of the prompt, one token is timed.
    const Pick pick = way.start(seed);
    for (int count = 0; count < 48 && !(count > 0 && vocabulary_.is_stop(tokens.back())); ++count) {
      way.model_seconds += seconds_of([&] { model_(tokens); });
      td::Token token = 0;
      way.sampling_seconds += seconds_of([&] { token = pick(model_.context()); });
      ++way.tokens;
      tokens.push_back(token);
    }
  }

  support::RealModel model_;
  int requests_;
  td::Vocabulary vocabulary_ = td::to_vocabulary(model_.vocab());
  td::Grammar grammar_ = td::Grammar::gbnf(json_gbnf);
};

}  // namespace

int main(int count, char** arguments) {
  const int requests = count > 2 ? std::atoi(arguments[2]) : 3;
  if (count < 2 || count > 3 || requests < 1) {
    std::fputs("usage: bench_real_model MODEL.gguf [REQUESTS, of up to 48 tokens; 3]\n", stderr);
    return 2;
  }
  Bench bench{arguments[1], requests};
  std::printf("CPU: %s, one thread. Kernels: %s.\n\n", bench::cpu_name().c_str(),
              std::string{td::default_kernels().name}.c_str());
  std::puts(
      "| setting | sampler | µs a token | share of a step | tokens/s | × llama.cpp's chain |");
  std::puts("|---|---|--:|--:|--:|--:|");
  for (const Setting& setting :
       {Setting{"defaults", 40, false}, {"top-k off", 0, false}, {"JSON grammar", 40, true}})
    bench.measure(setting);
}
