#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

ResponseHead head_of(const tokendraw_response_head* given) {
  const tokendraw_response_head& head = sized(given, "head");
  return {std::string{text_of(head.id, "head->id")},
          std::string{text_of(head.model, "head->model")}, head.created};
}

/// The library wants the replies side by side. They are copied once for each response.
std::vector<Reply> choices_of(tokendraw_reply* const* handles, std::size_t count) {
  std::vector<Reply> choices;
  for (const tokendraw_reply* handle : array_of(handles, count, "choices"))
    choices.push_back(get(handle));
  return choices;
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_openai_chunk(const tokendraw_response_head* head,
                                        const tokendraw_reply* reply, int64_t choice,
                                        tokendraw_buffer* out) {
  return guarded([&] {
    const auto& object = object_of<ReplyObject>(reply);
    unwrap(detail::check_count("choice", choice, 0));
    fill_buffer(out, openai_chunk(head_of(head), object.reply, object.last_delta(), choice));
  });
}

tokendraw_status tokendraw_openai_usage_chunk(const tokendraw_response_head* head,
                                              tokendraw_reply* const* choices, size_t count,
                                              tokendraw_buffer* out) {
  return guarded(
      [&] { fill_buffer(out, openai_usage_chunk(head_of(head), choices_of(choices, count))); });
}

tokendraw_status tokendraw_openai_completion(const tokendraw_response_head* head,
                                             tokendraw_reply* const* choices, size_t count,
                                             tokendraw_buffer* out) {
  return guarded(
      [&] { fill_buffer(out, openai_completion(head_of(head), choices_of(choices, count))); });
}

tokendraw_status tokendraw_openai_error(const char* message, tokendraw_buffer* out) {
  return guarded([&] {
    const Error error{ErrorCode::bad_input, std::string{text_of(message, "message")}};
    fill_buffer(out, openai_error(error));
  });
}
