// Chats with any GGUF model through llama.cpp, sampled by tokendraw. `run`, beside this file, gets
// a model and builds it.

#include <unistd.h>

#include <exception>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "chat/options.hpp"
#include "chat/session.hpp"

namespace chat {
namespace {

using Json = nlohmann::json;

/// A token may hold part of a character.
std::string line_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_json(const Outcome& reply) {
  const td::Generation& made = reply.generation;
  Json out{{"text", made.text},
           {"tokens", made.tokens},
           {"reason", td::to_string(made.reason)},
           {"model_calls", made.model_calls}};
  for (const Beam& beam : reply.beams)
    out["beams"].push_back({{"text", beam.text}, {"score", beam.score}});
  for (const td::Logprobs& step : made.logprobs) {
    Json top = Json::array();
    for (const auto [id, logprob] : step.alternatives)
      top.push_back({{"id", id}, {"logprob", logprob}});
    out["logprobs"].push_back({{"logprob", step.chosen}, {"top", top}});
  }
  std::cout << line_of(out) << std::endl;
}

/// What follows the streamed text.
void print_details(const Outcome& reply, const td::Vocabulary& vocabulary) {
  const td::Generation& made = reply.generation;
  const auto shown = [&](td::Token id) {
    return vocabulary.is_special(id) ? "<" + std::to_string(id) + ">"
                                     : line_of(vocabulary.bytes(id));
  };
  std::cout << std::fixed << std::setprecision(3) << '\n';
  for (const Beam& beam : reply.beams)
    std::cout << std::setw(8) << beam.score << ' ' << line_of(beam.text) << '\n';
  for (std::size_t at = 0; at < made.logprobs.size(); ++at) {
    std::cout << std::setw(8) << made.logprobs[at].chosen << ' ' << shown(made.tokens[at]);
    for (const auto [id, logprob] : made.logprobs[at].alternatives)
      std::cout << "\t| " << logprob << ' ' << shown(id);
    std::cout << '\n';
  }
  std::cout.flush();
  std::cerr << '[' << made.tokens.size() << " tokens; " << td::to_string(made.reason) << "]\n";
}

/// Adds a turn of the user's and one of the model's to `messages`.
void answer(Session& session, const Options& options, const std::string& prompt,
            std::vector<common::Message>& messages) {
  if (messages.empty() && !options.system.empty()) messages.push_back({"system", options.system});
  messages.push_back({"user", prompt});
  const Outcome reply = session.reply(options, messages, [&](std::string_view text) {
    if (!options.json) std::cout << text << std::flush;
  });
  if (options.json) {
    print_json(reply);
  } else {
    print_details(reply, session.vocabulary());
  }
  messages.push_back({"assistant", reply.generation.text});
}

void run_requests(Session& session, const Options& shared) {
  std::istringstream lines{read_file(shared.requests)};
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      const Options options =
          parse_options(Json::parse(line).get<std::vector<std::string>>(), shared);
      std::vector<common::Message> messages;
      answer(session, options, options.prompt.value_or(""), messages);
    } catch (const std::exception& error) {
      throw std::runtime_error{shared.requests + ", line " + std::to_string(number) + ": " +
                               error.what()};
    }
  }
}

void run(const Options& options) {
  if (options.help) {
    std::cout << *options.help;
    return;
  }
  if (options.engine.path.empty())
    throw std::runtime_error{"--model is missing; examples/chat/run gets one"};
  for (const std::string& note : options.config.notes) std::cerr << "note: " << note << '\n';
  Session session{options.engine};
  if (!options.requests.empty()) return run_requests(session, options);
  std::vector<common::Message> messages;
  if (options.prompt) return answer(session, options, *options.prompt, messages);
  const char* const cue = isatty(STDIN_FILENO) != 0 ? "> " : "";
  for (std::string line; std::cerr << cue && std::getline(std::cin, line);)
    answer(session, options, line, messages);
}

}  // namespace
}  // namespace chat

int main(int count, char** arguments) {
  try {
    const std::vector<std::string> words(arguments + 1, arguments + count);
    chat::run(chat::parse_options(words, chat::default_options()));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "chat: " << error.what() << '\n';
    return 1;
  }
}
