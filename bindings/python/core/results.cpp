#include "results.hpp"

namespace tokendraw::python {
namespace {

nb::object make_result(const char* type, const auto&... members) {
  return nb::module_::import_("tokendraw._results").attr(type)(to_python(members)...);
}

}  // namespace

nb::object to_python(const std::vector<TokenProbability>& distribution) {
  nb::dict probabilities;
  for (const auto& [id, probability] : distribution) probabilities[nb::int_{id}] = probability;
  return probabilities;
}

nb::object to_python(const StageEffect& effect) {
  return make_result("StageEffect", effect.stage, effect.kept, effect.mass, effect.raw_mass,
                     effect.entropy);
}

nb::object to_python(const Capture& capture) {
  return make_result("Capture", capture.name, capture.text, capture.is_closed);
}

nb::object to_python(const ToolCall& call) {
  return make_result("ToolCall", call.id, call.name, call.arguments);
}

nb::object to_python(const ToolCallDelta& piece) {
  return make_result("ToolCallDelta", piece.index, piece.id, piece.name, piece.arguments);
}

nb::object to_python(Token token, const std::optional<Logprobs>& logprobs) {
  if (!logprobs) return nb::none();
  nb::dict alternatives;
  for (const auto& [id, logprob] : logprobs->alternatives) alternatives[nb::int_{id}] = logprob;
  return make_result("Logprobs", token, logprobs->chosen, logprobs->rank, alternatives);
}

nb::object to_python(const Delta& delta) {
  return make_result("Delta", delta.token, delta.position, delta.content, delta.reasoning,
                     delta.tool_calls, to_python(delta.token, delta.logprobs), delta.finish_reason);
}

nb::object to_python(const Message& message) {
  nb::list logprobs;
  for (std::size_t at = 0; at < message.logprobs.size(); ++at)
    logprobs.append(to_python(message.tokens.at(at), message.logprobs[at]));
  return make_result("Message", message.content, message.reasoning, message.tool_calls,
                     message.tokens, logprobs);
}

}  // namespace tokendraw::python
