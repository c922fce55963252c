// An engine with its own single-header json.hpp, at the path OWN_JSON, before our headers or after.

#ifdef OWN_JSON_FIRST
#include OWN_JSON
#endif

#include "tokendraw/config.hpp"

#ifndef OWN_JSON_FIRST
#include OWN_JSON
#endif

int main() {
  const nlohmann::json request = {{"top_k", 40}, {"top_p", 0.25}};
  const tokendraw::Config config = tokendraw::Config::parse(request.dump());
  return config.top_k == 40 && nlohmann::json::parse(config.to_json())["top_p"] == 0.25 ? 0 : 1;
}
