#pragma once

// From settings to a reply: all the tokendraw calls of the example.

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tokendraw/adapters/llama_cpp.hpp>
#include <tokendraw/decode.hpp>
#include <tokendraw/request.hpp>
#include <vector>

#include "chat/engine.hpp"
#include "chat/options.hpp"

namespace chat {

struct Beam {
  std::string text;
  double score;
};

struct Outcome {
  td::Generation generation;
  std::vector<Beam> beams{};  ///< Under beam search, all results; the first is the generation.
};

class Session {
 public:
  using Receiver = std::function<void(std::string_view)>;

  explicit Session(const EngineOptions& options) : engine_{options}, widest_{options.beams} {}

  [[nodiscard]] const td::Vocabulary& vocabulary() const { return vocabulary_; }

  Outcome reply(const Options& options, std::span<const common::Message> messages,
                const Receiver& receiver) {
    std::string text;
    for (const common::Message& message : messages) text += message.text;
    const std::vector<td::Token> prompt =
        engine_.tokenize(options.raw ? text : engine_.format(messages));
    td::Config config = options.config;
    config.max_tokens = length_for(options, std::ssize(prompt));
    for (const td::Token id : td::suppressed_tokens(engine_.vocab()))
      config.suppress_tokens.push_back(id);
    if (config.n != 1 && config.num_beams == 1) throw std::runtime_error{"n must be 1"};
    if (config.num_beams == 1) return {sample(options, config, prompt, receiver)};
    Outcome found = search(options, config, prompt);
    receiver(found.generation.text);
    return found;
  }

 private:
  [[nodiscard]] td::Count length_for(const Options& options, td::Count prompt_size) const {
    const td::Config& config = options.config;
    const td::Count room = std::min(engine_.length_limit(), config.max_length) - prompt_size;
    const td::Count usual = options.budget ? *options.budget + 1 : 256;
    const td::Count length =
        std::min(room, config.max_tokens == td::unlimited ? usual : config.max_tokens);
    if (length >= std::max<td::Count>(options.budget.value_or(0), 1)) return length;
    throw std::runtime_error{"after a prompt of " + std::to_string(prompt_size) +
                             " tokens, --context and --max-tokens leave too little for the reply"};
  }

  [[nodiscard]] td::AnyStage stages_for(td::Config config, std::optional<td::Count> budget) const {
    if (!budget) return td::make_stages(config, vocabulary_, encode_);
    const std::optional<td::Grammar> grammar = td::make_grammar(config);
    if (!grammar) throw std::runtime_error{"--budget needs --schema, --regex or --grammar"};
    // A mask with the budget takes the place of the config's own.
    config.json_schema = config.regex = config.grammar = "";
    config.choice.clear();
    config.tool_choice = td::ToolChoice::none;
    return std::vector<td::AnyStage>{
        td::GrammarMask{td::Matcher{*grammar, vocabulary_, td::FinishWithin{*budget}}},
        td::make_stages(config, vocabulary_, encode_)};
  }

  td::Generation sample(const Options& options, td::Config config, std::vector<td::Token> tokens,
                        const Receiver& receiver) {
    config.finish_in_time = options.budget.has_value();
    if (options.budget) config.max_tokens = *options.budget;
    if (options.append_forced && config.logprobs)
      throw std::runtime_error{"--append-forced cannot go with --logprobs"};
    config.notes.clear();  // They have been printed.
    td::Reply reply = responder_.start(config, tokens);
    // The budget is checked as for beams, where one that cannot be kept is an error.
    if (options.budget) static_cast<void>(stages_for(config, options.budget));
    for (const std::string& note : reply.notes()) std::cerr << "note: " << note << '\n';

    td::Generation made;
    while (!reply.finish_reason()) {
      if (!options.append_forced || !takes_forced_token(reply)) {
        reply.step(engine_(tokens));
        ++made.model_calls;
      }
      const td::Delta& delta = reply.delta();
      tokens.push_back(delta.token);
      if (delta.logprobs) made.logprobs.push_back(*delta.logprobs);
      std::cerr << delta.reasoning;
      std::string text = delta.content;
      for (const td::ToolCallDelta& call : delta.tool_calls)
        text += (call.name.empty() ? "" : "\n" + call.name + " ") + call.arguments;
      made.text += text;
      receiver(text);
    }
    made.tokens = reply.message().tokens;
    made.reason = reply.finish_reason().value_or(td::StopReason::length);
    return made;
  }

  /// A row of that token alone counts as a draw, and fails if a stage bans the token.
  static bool takes_forced_token(td::Reply& reply) {
    const std::vector<td::Token> forced = reply.forced_tokens();
    const std::array<float, 1> logit{};
    return !forced.empty() && reply.try_step(td::Logits::sparse({forced.data(), 1}, logit));
  }

  Outcome search(const Options& options, td::Config config, std::span<const td::Token> prompt) {
    if (config.logprobs || !config.stop.empty() || options.append_forced)
      throw std::runtime_error{"--beams cannot go with --logprobs, --stop or --append-forced"};
    if (config.num_beams > widest_)
      throw std::runtime_error{"a request cannot have more beams than the command line's --beams"};
    config.greedy = true;  // It turns off the temperature and the cuts.
    td::BeamOptions settings{config.num_beams, config.max_tokens, config.length_penalty,
                             config.stop_ids(), config.early_stopping};
    if (!config.ignore_eos) {
      for (const td::Token id : vocabulary_.stop_ids()) settings.stop_ids.push_back(id);
    }
    td::BeamSearch search{stages_for(config, options.budget), settings};
    Outcome reply{{.model_calls = engine_.run(search, prompt)}};
    const std::vector<td::BeamResult> results = search.results();
    for (const td::BeamResult& result : results)
      reply.beams.push_back({text_of(result), result.score});
    reply.generation.tokens = results[0].tokens;
    reply.generation.text = reply.beams[0].text;
    reply.generation.reason = results[0].reason;
    return reply;
  }

  [[nodiscard]] std::string text_of(const td::BeamResult& result) const {
    const std::size_t size =
        result.tokens.size() - (result.reason == td::StopReason::stop_id ? 1 : 0);
    td::StopScanner whole_characters;
    std::string text;
    for (const td::Token token : std::span{result.tokens}.first(size))
      text += whole_characters.push(vocabulary_.bytes(token));
    return text + whole_characters.flush();
  }

  Engine engine_;
  td::Count widest_;
  td::Vocabulary vocabulary_ = td::to_vocabulary(engine_.vocab());
  td::Encode encode_ = [this](std::string_view text) { return engine_.encode(text); };
  td::Responder responder_{vocabulary_, {.encode = encode_}};
};

}  // namespace chat
