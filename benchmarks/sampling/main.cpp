// tokendraw, llama.cpp's sampler chain and the floor, side by side. See `usage`.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "adapter.hpp"
#include "cases.hpp"
#include "costly.hpp"
#include "table.hpp"

namespace bench {
namespace {

constexpr const char* usage =
    R"(bench_sampling [--kernels=NAME] [--turns=N] [Google Benchmark's flags]

A case is named group/chain/rows/size; choose some with --benchmark_filter=REGEX. The groups:
  core     the usual chains, on Zipf and real rows
  costly   wide cuts, edits before an uncut draw, and logprobs
  evicted  the same, with the caches emptied before each step and each read
  adapter  tokendraw as a llama_sampler, at llama.cpp's defaults
  stage    each stage that llama.cpp has, then the draw
  own      the other stages, then the draw
  history  100,000 tokens of history; the baseline is 10,000
  f16      and bf16: the baseline is float32, as is the floor
  race     DrawRule::race; the baseline is the cumulative rule
  cliff    awkward rows and settings
  large    2,621,440 logits
Times are the mean CPU time of a step. "refined" and "float64" are the shares of draws that the
crudest pass, and the float32 passes, could not decide. For plot.py and compare_dispatch.py, write
the figures with --benchmark_out=FILE.json.

)";

using Samplers = std::vector<llama_sampler*>;

llama_sampler* dist() { return llama_sampler_init_dist(1); }
llama_sampler* temp() { return llama_sampler_init_temp(0.8F); }

const td::Temperature cooler{0.8};
const td::Pipeline chat_stages{cooler, td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}};

Samplers before_chat(Samplers first) {
  first.insert(first.end(),
               {temp(), llama_sampler_init_top_k(40), llama_sampler_init_top_p(0.95F, 1),
                llama_sampler_init_min_p(0.05F, 1), dist()});
  return first;
}

Chain top_p_chain(const std::string& name, double p) {
  return chain(name, td::Pipeline{cooler, td::TopP{p}}, [p](int) -> Samplers {
    return {temp(), llama_sampler_init_top_p(static_cast<float>(p), 1), dist()};
  });
}

const Chain greedy =
    chain("greedy", td::Greedy{}, [](int) -> Samplers { return {llama_sampler_init_greedy()}; });
const Chain min_p = chain("min_p", td::Pipeline{cooler, td::MinP{0.05}}, [](int) -> Samplers {
  return {temp(), llama_sampler_init_min_p(0.05F, 1), dist()};
});
const Chain chat = chain("chat", chat_stages, [](int) { return before_chat({}); });
const Chain penalty_chat =
    chain("penalty+chat", td::Pipeline{td::RepetitionPenalty{1.1, 1000}, chat_stages},
          [](int) { return before_chat({support::llama_penalties(1000, 1.1F, 0, 0)}); });
const Chain top_p = top_p_chain("top_p", 0.95);
const Chain temperature = chain("temperature", cooler, [](int) -> Samplers {
  return {temp(), dist()};
});

void add_core(Cases& cases) {
  std::vector<RowSet> sets = real_sets();
  for (const std::size_t size : {262'144, 128'256, 32'000}) {
    sets.insert(sets.begin(), zipf("peaked", support::peaked, size));
  }
  for (const RowSet& set : sets) {
    for (const Chain& each : {greedy, min_p, chat}) cases.add("core", each, set);
    cases.add("core", penalty_chat, set, {.history = 1000});
    for (const Chain& each : {top_p, temperature}) cases.add("core", each, set);
  }
  for (const std::size_t size : {32'000, 128'256, 262'144}) {
    for (const Chain& each : {top_p, temperature})
      cases.add("core", each, zipf("flat", support::flat, size));
  }
}

/// One stage of each side, then the draw. `AnyStage` keeps the number of sampler types down.
Chain stage(const std::string& name, const td::AnyStage& ours,
            const std::function<llama_sampler*(int)>& theirs, bool theirs_draws = false) {
  return chain(name, ours, [=](int size) {
    return theirs_draws ? Samplers{theirs(size)} : Samplers{theirs(size), dist()};
  });
}

void add_stages(Cases& cases, const RowSet& set) {
  std::vector<td::TokenBias> biases;
  std::vector<llama_logit_bias> their_biases;
  for (td::Token id = 0; id < 30'000; id += 300) {
    biases.push_back({id, id % 600 == 0 ? 2.0 : -2.0});
    their_biases.push_back({id, static_cast<float>(biases.back().bias)});
  }
  const auto add = [&](const Chain& each, std::size_t history = 0) {
    cases.add("stage", each, set, {.history = history});
  };
  add(stage("temperature", cooler, [](int) { return temp(); }));
  add(stage("top_k", td::TopK{40}, [](int) { return llama_sampler_init_top_k(40); }));
  add(stage("top_p", td::TopP{0.95}, [](int) { return llama_sampler_init_top_p(0.95F, 1); }));
  add(stage("min_p", td::MinP{0.05}, [](int) { return llama_sampler_init_min_p(0.05F, 1); }));
  add(stage("typical", td::Typical{0.9}, [](int) { return llama_sampler_init_typical(0.9F, 1); }));
  add(stage("top_n_sigma", td::TopNSigma{1},
            [](int) { return llama_sampler_init_top_n_sigma(1); }));
  add(stage("xtc", td::Xtc{0.5, 0.1},
            [](int) { return llama_sampler_init_xtc(0.5F, 0.1F, 1, 1); }));
  add(stage("dynamic_temperature", td::DynamicTemperature{0.8, 0.5},
            [](int) { return llama_sampler_init_temp_ext(0.8F, 0.5F, 1); }));
  add(stage(
      "mirostat1", td::Mirostat1{3},
      [](int size) { return llama_sampler_init_mirostat(size, 1, 3, 0.1F, 100); }, true));
  add(stage(
      "mirostat2", td::Mirostat2{3}, [](int) { return llama_sampler_init_mirostat_v2(1, 3, 0.1F); },
      true));
  add(stage(
      "adaptive_p", td::AdaptiveP{0.3},
      [](int) { return llama_sampler_init_adaptive_p(0.3F, 0.9F, 1); }, true));
  add(stage("logit_bias", td::LogitBias{biases}, [their_biases](int size) {
    return llama_sampler_init_logit_bias(size, 100, their_biases.data());
  }));
  add(stage("penalties",
            td::Pipeline{td::RepetitionPenalty{1.1, 1000},
                         td::FrequencyPenalty{0.1, 1000, td::Prompt::included},
                         td::PresencePenalty{0.1, 1000, td::Prompt::included}},
            [](int) { return support::llama_penalties(1000, 1.1F, 0.1F, 0.1F); }),
      1000);
  add(stage("dry", td::Dry{{.window = 1000, .breakers = {{13}}}},
            [](int) { return support::llama_dry(1000, 0.8F, 1.75F, 2, 1000, {{13}}); }),
      1000);
}

void add_own_stages(Cases& cases, const RowSet& set) {
  cases.add("own", chain<td::AnyStage>("epsilon", td::Epsilon{3e-4}), set);
  cases.add("own", chain<td::AnyStage>("eta", td::Eta{3e-4}), set);
  cases.add("own", chain<td::AnyStage>("top_h", td::TopH{0.4}), set);
}

void add_histories(Cases& cases, const RowSet& set) {
  const auto add = [&](const std::string& name, const td::AnyStage& first) {
    cases.add("history", chain(name + "+chat", td::Pipeline{first, chat_stages}), set,
              {.history = 100'000}, Variant{.history = 10'000});
  };
  add("repetition", td::RepetitionPenalty{1.1});
  add("frequency", td::FrequencyPenalty{0.1, td::unlimited, td::Prompt::included});
  add("presence", td::PresencePenalty{0.5, td::unlimited, td::Prompt::included});
  add("dry", td::Dry{});
  add("no_repeat_ngram", td::NoRepeatNgram{3});
}

void add_races(Cases& cases) {
  std::vector<RowSet> sets{zipf("peaked", support::peaked), zipf("flat", support::flat)};
  for (const std::vector<RowSet>& more : {real_sets(), awkward_sets()})
    sets.insert(sets.end(), more.begin(), more.end());
  for (const RowSet& set : sets) {
    for (const Chain& each : {chat, temperature, top_p})
      cases.add("race", each, set, {.rule = td::DrawRule::race}, Variant{});
  }
}

void add_cliffs(Cases& cases) {
  const Chain wide_top_k =
      chain("top_k_10000", td::Pipeline{cooler, td::TopK{10'000}}, [](int) -> Samplers {
        return {temp(), llama_sampler_init_top_k(10'000), dist()};
      });
  const Chain wide_top_p = top_p_chain("top_p_0.9999", 0.9999);
  for (const RowSet& set : {zipf("peaked", support::peaked), zipf("flat", support::flat)}) {
    for (const Chain& each : {wide_top_k, wide_top_p}) cases.add("cliff", each, set);
  }
  for (const RowSet& set : awkward_sets()) {
    for (const Chain& each : {greedy, min_p, chat, top_p, temperature, wide_top_k, wide_top_p})
      cases.add("cliff", each, set);
  }
}

void add_all(Cases& cases) {
  const RowSet usual = zipf("peaked", support::peaked);
  add_core(cases);
  add_costly(cases);
  add_adapter(cases);
  add_stages(cases, usual);
  if (const auto real = real_sets(); !real.empty()) add_stages(cases, real.front());
  add_own_stages(cases, usual);
  add_histories(cases, usual);
  for (const Chain& each : {greedy, chat, top_p, temperature}) {
    cases.add("f16", each, usual, {.format = Format::f16}, Variant{});
    cases.add("bf16", each, usual, {.format = Format::bf16}, Variant{});
  }
  add_races(cases);
  add_cliffs(cases);
  for (const Chain& each : {greedy, chat, top_p, temperature}) {
    cases.add("large", each, zipf("peaked", support::peaked, 2'621'440));
  }
}

bool read_flag(std::string_view flag, Settings& settings) {
  if (flag.starts_with("--turns="))
    return (settings.turns = std::atoi(&flag[flag.find('=')] + 1)) > 0;
  for (const td::Kernels* kernels : td::supported_kernels()) {
    if (flag != "--kernels=" + std::string{kernels->name}) continue;
    settings.kernels = kernels;
    return true;
  }
  return false;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, [] { std::fputs(bench::usage, stdout); });
  bench::Settings settings;
  for (int at = 1; at < argc; ++at) {
    if (bench::read_flag(argv[at], settings)) continue;
    std::fprintf(stderr, "cannot use %s\n\n%s", argv[at], bench::usage);
    return 2;
  }
  bench::Cases cases{settings};
  bench::add_all(cases);

  const std::string kernels{settings.kernels->name};
  benchmark::AddCustomContext("cpu", bench::cpu_name());
  benchmark::AddCustomContext("kernels", kernels);
  std::printf("CPU: %s. Kernels: %s.%s\n\n", bench::cpu_name().c_str(), kernels.c_str(),
              support::real_rows().empty() ? " Real rows skipped: run .ci/setup." : "");
  bench::Table table;
  return benchmark::RunSpecifiedBenchmarks(&table) > 0 ? 0 : 1;
}
