#pragma once

// The samplers whose states are in stored/samplers.txt, and how each came to be where it was saved.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <istream>
#include <optional>
#include <ostream>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <tokendraw/grammar.hpp>
#include <tokendraw/tokendraw.hpp>
#include <vector>

#include "sequel.hpp"
#include "toy_model.hpp"

namespace pinned {

struct Scene {
  std::string name;
  std::function<td::AnySampler()> fresh;
  std::function<void(td::AnySampler&)> advance;  ///< From fresh to the moment of saving.
  td::Count width = 0;                           ///< Of its rows.
  Tokens rest{};                                 ///< A legal way to go on.
  std::optional<td::Count> forgotten{};          ///< Tokens that its matcher has let go.
};

// Stages and generators. Their rows are narrow, so that tokens repeat.

inline constexpr td::Count narrow = 12;

/// A user's stage with a state of its own: it bans the sum of the output, modulo the row's width.
struct BanSum {
  static constexpr std::string_view name = "ban_sum";

  void describe(td::Description& out) const {
    out.add("ratio", 0.1);
    out.add("label", "sum");
    out.add_list("list", std::span<const td::Token>{listed});
  }
  void mask(td::Candidates& candidates) const {
    candidates.ban(Tokens{static_cast<td::Token>(sum % narrow)});
  }
  [[nodiscard]] bool allows(td::Token /*token*/) const { return !refuses; }
  void accept(td::Token token) { sum += token; }
  void rollback(td::Count count, const td::History& history) {
    for (const td::Token token : history.last(count)) sum -= token;
  }
  void save(td::StateWriter& out) const { out.write_count(sum); }
  void restore(td::StateReader& in) { sum = in.read_count(); }

  Tokens listed = Tokens(40, 7);
  td::Count sum = 0;
  bool refuses = false;
};

/// A user's generator of 32 bits, which is saved through its stream operators.
struct Xorshift {
  using result_type = std::uint32_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return 0xffffffffU; }
  result_type operator()() {
    state ^= state << 13U;
    state ^= state >> 17U;
    return state ^= state << 5U;
  }
  friend std::ostream& operator<<(std::ostream& out, Xorshift self) { return out << self.state; }
  friend std::istream& operator>>(std::istream& in, Xorshift& self) { return in >> self.state; }

  result_type state = 2463534242U;
};

/// The stages that keep nothing themselves. A state opens only if they describe themselves alike.
inline std::vector<td::AnyStage> stateless_stages() {
  const td::Cut cut{.min_keep = 4, .ties = td::Ties::keep_all};
  return {td::RepairLogits{},
          td::Bitmask{},
          td::AllowedTokens{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}},
          td::BannedTokens{{10}},
          td::BannedFirstTokens{{3, 4}},
          td::BannedSequences{{{5, 6}, {7, 8, 9}}, td::Prompt::excluded},
          td::MinLength{44, {0}},
          td::ForcedTokens{42, {1, 2}},
          td::LogitBias{{{1, 0.1}, {2, -1e-7}, {11, 1e21}}},
          td::SequenceBias{{{{1, 2}, 1.5}, {{4}, -1.0 / 3}}},
          td::StopBoost{45, 1.05, {0}},
          td::Temperature{1.7},
          td::DynamicTemperature{1.2, 0.4, 1.5},
          td::TopNSigma{2.5, cut},
          td::TopK{9, td::Ties::keep_all},
          td::TopH{0.95, cut},
          td::TopP{0.97, cut},
          td::MinP{0.02, cut},
          td::Typical{0.98, cut},
          td::Epsilon{3e-4},
          td::Eta{2e-3}};
}

inline void add_stage_scenes(std::vector<Scene>& scenes) {
  const auto run = [](td::AnySampler& sampler) {
    sampler.prompt({1, 2, 3, 1, 2});
    sampled(sampler, narrow, 43);
    sampler.rollback(3);
  };
  const auto add = [&](const std::string& name, const td::AnyStage& stages,
                       const td::AnyGenerator& generator) {
    const auto fresh = [=] { return td::AnySampler{stages, generator}; };
    const auto run_bounded = [=](td::AnySampler& sampler) {
      sampler.limit({.rollback_depth = 6, .history = 16});
      sampler.prompt(Tokens(700, 5));
      run(sampler);
    };
    scenes.push_back({name, fresh, run, narrow});
    scenes.push_back({name + "/bounded", fresh, run_bounded, narrow});
  };

  const td::Philox philox{42, 7};
  add("greedy", td::Greedy{}, philox);
  add("stateless", stateless_stages(), philox);
  add("repetition_penalty", td::RepetitionPenalty{1.8, 16}, philox);
  add("frequency_penalty", td::FrequencyPenalty{0.7, 12, td::Prompt::included}, philox);
  add("presence_penalty", td::PresencePenalty{1.5, 5}, philox);
  add("dry",
      td::Dry{{.multiplier = 2, .allowed_length = 1, .window = 16, .breakers = {{4}, {6, 7}}}},
      philox);
  add("no_repeat_ngram", td::NoRepeatNgram{2, 10}, philox);
  add("xtc", td::Xtc{0.5, 0.1, 99, 2}, philox);
  add("own_stage", BanSum{}, philox);
  add("minstd_rand", td::Xtc{0.5}, std::minstd_rand{5});
  add("own_generator", td::Temperature{1.5}, Xorshift{});

  const std::vector<td::AnyStage> unwindowed{td::RepetitionPenalty{1.1}, td::FrequencyPenalty{0.3},
                                             td::PresencePenalty{0.4}, td::Dry{},
                                             td::NoRepeatNgram{4}};
  scenes.push_back({"whole_history",
                    [=] {
                      return td::AnySampler{unwindowed, philox};
                    },
                    run, narrow});
  scenes.push_back({"untouched",
                    [=] {
                      return td::AnySampler{td::Mirostat2{2}, philox};
                    },
                    [](td::AnySampler& /*sampler*/) {}, narrow});

#ifdef __GLIBCXX__
  // Each standard library writes this engine's state in its own way.
  scenes.push_back({"mt19937_64",
                    [] {
                      return td::AnySampler{td::Temperature{1.5}, std::mt19937_64{5}};
                    },
                    run, narrow});
#endif

  // A failed step leaves its uniform number for the next, and that number is saved.
  const auto run_and_fail = [=](td::AnySampler& sampler) {
    run(sampler);
    sampler.find<BanSum>()->refuses = true;
    sampler.find<BanSum>()->refuses = sampler.try_sample(row_after(0, narrow)).has_value();
  };
  scenes.push_back({"after_a_failure",
                    [] {
                      return td::AnySampler{BanSum{}, Xorshift{}};
                    },
                    run_and_fail, narrow});

  // A stage that learns is also saved between a draw and its accept.
  const auto run_and_draw = [=](td::AnySampler& sampler) {
    run(sampler);
    static_cast<void>(sampler.draw(std::vector<float>{-9, -9, 9, -9}));
  };
  const auto add_learner = [&](const std::string& name, const td::AnyStage& stage) {
    add(name, stage, philox);
    scenes.push_back({name + "/drawn",
                      [=] {
                        return td::AnySampler{stage, philox};
                      },
                      run_and_draw, narrow, Tokens{2}});
  };
  add_learner("mirostat1", td::Mirostat1{1.5, 0.6});
  add_learner("mirostat2", td::Mirostat2{1.5, 0.6});
  add_learner("adaptive_p", td::AdaptiveP{0.2, 0.5});
}

// Grammars.

/// With this rollback depth, a matcher lets go of 256 tokens once it has taken 259. From then on
/// its saved state holds the parser's own state after the 256th.
inline constexpr td::Count bounded_depth = 3;
inline constexpr td::Count first_forgotten = 256;

/// A text in which `@` marks where the parser's state is wanted. `~x` is a run of x, long enough to
/// put the mark after the 256th token, and `^y` is a run of y of the same length.
struct Script {
  std::string name;
  std::function<td::Grammar()> grammar;
  std::string text;
  std::optional<td::Phases> phases{};
};

inline Tokens spell(std::string_view text, std::size_t run) {
  const std::size_t at = text.find_first_of("~^");
  Tokens tokens = encode(text.substr(0, at));
  if (at == std::string_view::npos) return tokens;
  tokens.insert(tokens.end(), run, token_of(text.substr(at + 1, 1)));
  for (const td::Token token : spell(text.substr(at + 2), run)) tokens.push_back(token);
  return tokens;
}

inline Scene scene_of(const Script& script, bool bounded, bool budgeted) {
  const std::string head = script.text.substr(0, script.text.find('@'));
  const std::size_t run = bounded ? std::size_t{first_forgotten} - spell(head, 0).size() : 2;
  Tokens taken = spell(head, run);
  Tokens rest = spell(script.text.substr(head.size() + 1), run);
  rest.push_back(end_of_text);
  std::optional<td::FinishWithin> budget;
  if (budgeted) budget = {static_cast<td::Count>(taken.size() + rest.size()) + 2};
  taken.insert(taken.end(), rest.begin(), rest.begin() + bounded_depth);
  rest.erase(rest.begin(), rest.begin() + bounded_depth);
  if (rest.size() == 1) taken.push_back(end_of_text);  // A text that is over is saved as stopped.

  const auto fresh = [=] {
    const td::Matcher matcher =
        script.phases ? td::Matcher{script.grammar(), vocabulary(), *script.phases, budget}
                      : td::Matcher{script.grammar(), vocabulary(), budget};
    return td::AnySampler{td::GrammarMask{matcher}, td::Philox{11}};
  };
  const auto advance = [=](td::AnySampler& sampler) {
    if (bounded) sampler.limit({.rollback_depth = bounded_depth, .history = 4});
    for (const td::Token token : taken) sampler.accept(token);
  };
  return {script.name + (bounded ? "/bounded" : "") + (budgeted ? "/budget" : ""),
          fresh,
          advance,
          vocabulary().size(),
          rest,
          bounded ? first_forgotten : 0};
}

inline std::vector<Script> scripts() {
  const auto regex = [](const char* text) { return [=] { return td::Grammar::regex(text); }; };
  const auto gbnf = [](const char* text) { return [=] { return td::Grammar::gbnf(text); }; };
  const auto schema = [](const char* text, td::JsonOptions options = {}) {
    return [=] { return td::Grammar::json_schema(text, options); };
  };
  const auto json = [] { return td::Grammar::json({.whitespace = td::JsonWhitespace::compact}); };
  const auto labels = [] {
    std::vector<std::string> all{"no"};
    for (const int run : {2, 253, 254, 255}) {
      for (const char* end : {"yes", "yet again", "you"})
        all.push_back(std::string(static_cast<std::size_t>(run), 'z') + end);
    }
    return td::Grammar::choice(all);
  };
  const auto calls = [](td::ToolChoice choice) {
    return [=] {
      const std::vector<td::Tool> tools{
          {"f", R"({"properties":{"s":{"type":"string"}},"additionalProperties":false})"},
          {"go", R"({"properties":{"n":{"enum":[1,22]}},"additionalProperties":false})"}};
      return td::Grammar::tool_calls(tools, {.choice = choice,
                                             .max_calls = 2,
                                             .before = "<call>",
                                             .after = "</call>",
                                             .separator = "; ",
                                             .json = {.whitespace = td::JsonWhitespace::compact}});
    };
  };
  const auto optional_calls = calls(td::ToolChoice::automatic);
  const auto required_calls = calls(td::ToolChoice::required);
  const std::string long_call = R"(<call>{"name":"f","arguments":{"s":"~z)";
  const std::string last_call = R"(<call>{"name":"go","arguments":{}}</call>)";

  const td::Reasoning musing{.begin = "<muse>", .end = "</muse>"};
  const td::Phases reasoning{.reasoning = musing};
  const td::Phases short_reasoning{
      .reasoning = {{.begin = "[", .end = "[end]", .already_open = true, .max_tokens = 262}}};
  const td::Phases triggered{.reasoning = musing, .triggers = {"ANSWER:", td::Token{3}}};
  const td::Phases read_trigger{
      .triggers = {"{\"k"}, .grammar_reads_trigger = true, .may_stop_before_trigger = true};

  return {
      {"regex/counted", regex(R"([x-z]{2,258}(ab|c)+\d{2})"), "~z@zzabc42"},
      {"regex/look_ahead", regex(R"((?=.*!)(?!.*qq)(?i:[a-z ]+)\b[!?]{1,2})"), "~zq@A bc?!"},
      {"regex/half_character", regex(R"([a-z\u00c0\p{Greek}]+\.)"), "~z\xC3@\x80xy."},
      {"regex/stopped", regex("z+!"), "~z@zz!"},
      {"gbnf/deep", gbnf(R"~(root ::= "(" root ")" | "[" root "]" | [a-c]+)~"), "[(~(a@bc^))]"},
      {"gbnf/ambiguous", gbnf("root ::= root \"+\" root | \"<\" root \">\" | \"'\" [a-z]* \"'\""),
       "'a'+<'b'+'~z@z'>+'c'"},
      {"gbnf/named_tokens", gbnf(R"(root ::= <muse> !</muse>* </muse> <[3]> [0-9]{1,3})"),
       "<muse>~z@the x</muse><call>12"},
      {"choice", labels, "~zye@t again"},
      {"json/deep", json, R"({"a":[{"b":~[1@2.5^]}],"c":null})"},
      {"json/escape", json, R"({"k":1,"kk":["~z\u00@e9x"],"kkk":true})"},
      {"schema/pattern",
       schema(R"({"type":"string","pattern":"^z+(ab|cd){2}-[0-9]+$","maxLength":262})"),
       R"("~zabc@d-123")"},
      {"schema/length", schema(R"({"type":"string","minLength":4,"maxLength":258})"),
       "\"~z\xC3@\x80xyz\""},
      {"schema/format",
       schema(R"({"prefixItems":[{"type":"string"},{"type":"string","format":"date"}]})"),
       R"(["~z", "2024-0@2-29"])"},
      {"schema/number", schema(R"({"prefixItems":[{"type":"string"},
                 {"type":"number","minimum":-130,"maximum":-120,"multipleOf":0.25}]})"),
       R"(["~z",-12@3.75])"},
      {"schema/key",
       schema(R"({"properties":{"note":{"type":"string"},"name":{"const":1},"names":{"const":2}},
                  "required":["name","names"],"additionalProperties":false})"),
       R"({"note":"~z","name":1,"n@ames":2})"},
      {"schema/free_keys",
       schema(
           R"({"type":"object","patternProperties":{"^k":{"type":"boolean"}},"maxProperties":3})"),
       R"({"kxyw":true,"s":"~z","k@xywv":false})"},
      {"schema/unique_items", schema(R"({"type":"array","uniqueItems":true})"),
       R"(["wxyz",12,"~z","@wxyzz",123])"},
      {"schema/union",
       schema(R"({"anyOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/b"}],"$defs":{
                  "a":{"properties":{"s":{"type":"string"},"t":{"const":1}},"required":["t"]},
                  "b":{"properties":{"s":{"pattern":"^z*$"},"t":{"const":2}},"required":["t"]}}})",
              {.key_order = td::KeyOrder::schema, .whitespace = td::JsonWhitespace::fixed}),
       R"({"s": "~z@z", "t": 2})"},
      {"schema/whitespace", schema(R"({"items":{"type":"string"}})", {.max_whitespace = 6}),
       R"(["~z",  @    "x"])"},
      {"calls/free_text", optional_calls, "Well ~z@ then " + last_call},
      {"calls/inside", optional_calls, "So " + long_call + "@zz\"}}</call>"},
      {"calls/closing", required_calls, long_call + "\"}@}</call>; " + last_call},
      {"calls/between", required_calls, long_call + "\"}}</call>;@ " + last_call},
      {"calls/second", required_calls,
       long_call + R"("}}</call>; <call>{"name":"g@o","arguments":{"n":22}}</call>)"},
      {"phases/reasoning", regex("yes|no"), "<muse>~z@ hm</muse>yes", reasoning},
      {"phases/reasoning_limit", regex("yes|no"), "~z[e@xy [end]no", short_reasoning},
      {"phases/free_text", gbnf("root ::= [0-9]+"), "<muse>x</muse>~zAN@SWER:12", triggered},
      {"phases/trigger", json, R"(~z{@"key":1})", read_trigger},
      {"phases/grammar", schema(R"({"type":"string"})"), "<muse>x</muse>So<call>\"~z@abc d\"",
       triggered},
      {"phases/choice", labels, "<muse>~z</muse>z@zyet again", reasoning},
      {"phases/reasoning_before_calls", optional_calls, "<muse>~z@ hm</muse>ok" + last_call,
       reasoning},
      {"phases/between_calls", required_calls,
       "<muse>x</muse>" + long_call + "\"}}</call>@; " + last_call, reasoning},
  };
}

inline std::vector<Scene> all_scenes() {
  std::vector<Scene> scenes;
  add_stage_scenes(scenes);
  for (const Script& script : scripts()) {
    for (const bool bounded : {false, true}) {
      for (const bool budgeted : {false, true})
        scenes.push_back(scene_of(script, bounded, budgeted));
    }
  }
  return scenes;
}

}  // namespace pinned
