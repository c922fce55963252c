// An OpenAI-compatible chat server on llama.cpp, for this machine alone. `run`, beside this file,
// gets a model and builds it.

#include <httplib.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <ctime>
#include <functional>
#include <iostream>
#include <tokendraw/adapters/llama/vocabulary.hpp>

#include "server/batcher.hpp"
#include "server/prompt.hpp"

namespace server {
namespace {

using namespace std::chrono_literals;

struct Options {
  std::string model;
  std::string chat_format;
  int port = 8080;
  int slots = 8;
  int context = 2048;
  int threads = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
};

class ChatServer {
 public:
  explicit ChatServer(const Options& options)
      : options_{options}, batcher_{model_, options.slots, options.context, options.threads} {
    const char* jinja = model_.chat_template();
    defaults_.chat_format = options.chat_format;
    if (options.chat_format.empty())
      defaults_.chat_format =
          td::detect_chat_format(jinja != nullptr ? jinja : "").value_or("qwen3");
    defaults_.suppress_tokens = td::suppressed_tokens(model_.vocab());
    static_cast<void>(responder_.start(defaults_));
  }

  [[nodiscard]] std::size_t load() { return batcher_.load(); }

  /// Throws if the request is bad.
  void complete(const httplib::Request& request, httplib::Response& response) {
    td::Config config = td::Config::parse(request.body, td::Dialect::openai, defaults_, {});
    config.max_length = std::min<td::Count>(config.max_length, options_.context);
    const nlohmann::json body = nlohmann::json::parse(request.body);
    std::vector<common::Message> messages = messages_of(body);
    if (!config.text_so_far.empty()) messages.pop_back();
    const std::vector<td::Token> prompt =
        model_.tokenize(model_.format(messages) + config.text_so_far);

    const auto job = std::make_shared<Job>();
    job->choices = td::fork_samples(responder_.start(config, prompt), config.n);
    for (const std::string& note : job->choices[0].notes()) std::cerr << "note: " + note + '\n';
    if (job->is_done()) throw std::runtime_error{"max_tokens and the context leave no room"};
    batcher_.submit(job, prompt);

    const td::ResponseHead head{"chatcmpl-" + std::to_string(++requests_),
                                std::filesystem::path{options_.model}.stem(), std::time(nullptr)};
    if (!is_set(body, "/stream")) return answer(head, *job, request, response);
    const bool has_usage = is_set(body, "/stream_options/include_usage");
    response.set_chunked_content_provider("text/event-stream",
                                          [=](std::size_t /*sent*/, httplib::DataSink& sink) {
                                            return stream(head, *job, has_usage, sink);
                                          });
  }

 private:
  static bool is_set(const nlohmann::json& body, const char* path) {
    const nlohmann::json::json_pointer flag{path};
    return body.contains(flag) && body[flag] == true;
  }

  static void answer(const td::ResponseHead& head, Job& job, const httplib::Request& request,
                     httplib::Response& response) {
    std::unique_lock lock{job.mutex};
    while (!job.changed.wait_for(lock, 100ms, [&] { return job.is_done(); })) {
      if (request.is_connection_closed()) return;
    }
    if (job.error) throw td::Error{*job.error};
    response.set_content(td::openai_completion(head, job.choices), "application/json");
  }

  /// Sends what has come. False if the client has gone.
  static bool stream(const td::ResponseHead& head, Job& job, bool has_usage,
                     httplib::DataSink& sink) {
    std::unique_lock lock{job.mutex};
    job.changed.wait_for(lock, 100ms, [&] { return !job.unsent.empty() || job.is_done(); });
    std::string events;
    const auto add = [&](const std::string& data) { events += "data: " + data + "\n\n"; };
    for (const auto& [choice, delta] : std::exchange(job.unsent, {}))
      add(td::openai_chunk(head, job.choices[static_cast<std::size_t>(choice)], delta, choice));
    const bool is_done = job.is_done();
    if (job.error) add(td::openai_error(*job.error));
    if (is_done && has_usage) add(td::openai_usage_chunk(head, job.choices));
    if (is_done) add("[DONE]");
    lock.unlock();
    if (events.empty()) return sink.is_writable();
    if (!sink.write(events.data(), events.size())) return false;
    if (is_done) sink.done();
    return true;
  }

  Options options_;
  common::GgufModel model_{options_.model};
  td::Config defaults_;
  td::Responder responder_{
      td::to_vocabulary(model_.vocab()),
      {.encode = [this](std::string_view text) { return model_.encode(text); }}};
  Batcher batcher_;
  std::atomic<td::Count> requests_ = 0;
};

void serve(const Options& options) {
  ChatServer chat{options};
  httplib::Server http;
  http.set_payload_max_length(static_cast<std::size_t>(td::RequestLimits{}.json_bytes));
  http.Post("/v1/chat/completions",
            [&](const httplib::Request& request, httplib::Response& response) {
              try {
                chat.complete(request, response);
              } catch (const std::exception& error) {
                response.status = httplib::BadRequest_400;
                response.set_content(td::openai_error({td::ErrorCode::bad_config, error.what()}),
                                     "application/json");
              }
            });
  http.Get("/health", [&](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content(nlohmann::json{{"sequences", chat.load()}}.dump(), "application/json");
  });
  const std::string loopback = "127.0.0.1";
  const int port = options.port == 0                           ? http.bind_to_any_port(loopback)
                   : http.bind_to_port(loopback, options.port) ? options.port
                                                               : -1;
  if (port < 0) throw std::runtime_error{"cannot listen on port " + std::to_string(options.port)};
  std::cout << "listening on http://" << loopback << ':' << port << "/v1" << std::endl;
  http.listen_after_bind();
}

}  // namespace
}  // namespace server

int main(int count, char** arguments) try {
  server::Options options;
  CLI::App app{"Serves a GGUF model as OpenAI's chat completions, on the loopback address."};
  app.option_defaults()->always_capture_default();
  app.add_option("--model", options.model, "any GGUF model")->required();
  app.add_option("--chat-format", options.chat_format, "else the template's, else qwen3");
  app.add_option("--port", options.port, "0 takes a free one")->check(CLI::Range(0, 65535));
  app.add_option("--slots", options.slots, "sequences in a batch")->check(CLI::Range(1, 64));
  app.add_option("--context", options.context, "tokens of each")->check(CLI::Range(16, 1 << 20));
  app.add_option("--threads", options.threads, "for the model")->check(CLI::Range(1, 256));
  CLI11_PARSE(app, count, arguments);
  server::serve(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "server: " << error.what() << '\n';
  return 1;
}
