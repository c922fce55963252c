// What the page calls. Each function takes JSON, and gives JSON that lasts until the next call.

#include <exception>
#include <string>

#include "web/messages.hpp"
#include "web/row_view.hpp"
#include "web/schema_view.hpp"

namespace {

using web::Json;

const char* answer(const char* request, Json (*view)(const Json&)) {
  static std::string reply;
  try {
    reply = write_json(view(tokendraw::detail::parse_json(request).value()));
  } catch (const std::exception& error) {
    Json failure = Json::object();
    failure.add("error", web::text(error.what()));
    reply = write_json(failure);
  }
  return reply.c_str();
}

}  // namespace

extern "C" const char* view_row(const char* request) { return answer(request, web::row_view); }

extern "C" const char* view_schema(const char* request) {
  return answer(request, web::schema_view);
}
