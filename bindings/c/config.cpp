#include <array>

#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

constexpr std::array dialects{Dialect::native, Dialect::llama_cpp, Dialect::transformers,
                              Dialect::vllm,   Dialect::openai,    Dialect::anthropic,
                              Dialect::gemini, Dialect::sglang,    Dialect::ollama};

RequestLimits limits_of(const tokendraw_limits& given) {
  RequestLimits limits;
  const auto take = [](auto& limit, Count value) {
    if (value != 0) limit = value;
  };
  take(limits.row_width, given.row_width);
  take(limits.json_bytes, given.json_bytes);
  take(limits.json_values, given.json_values);
  take(limits.samples, given.samples);
  take(limits.top_logprobs, given.top_logprobs);
  take(limits.listed_ids, given.listed_ids);
  take(limits.stop_bytes, given.stop_bytes);
  take(limits.encoded_bytes, given.encoded_bytes);
  take(limits.dry_breakers, given.dry_breakers);
  take(limits.repeat_length, given.repeat_length);
  take(limits.stage_repeats, given.stage_repeats);
  take(limits.patterns, given.patterns);
  take(limits.text_so_far_bytes, given.text_so_far_bytes);
  return limits;
}

Result<Config> parse_config(std::string_view json, Dialect dialect,
                            const tokendraw_config* defaults, const tokendraw_limits* given) {
  if (given == nullptr) {
    return defaults == nullptr ? Config::try_parse(json, dialect)
                               : Config::try_parse(json, dialect, get(defaults));
  }
  const RequestLimits limits = limits_of(sized(given, "limits"));
  return defaults == nullptr ? Config::try_parse(json, dialect, {}, limits)
                             : Config::try_parse(json, dialect, get(defaults), limits);
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_config_parse(const char* json, size_t size, tokendraw_dialect dialect,
                                        const tokendraw_config* defaults,
                                        const tokendraw_limits* limits, tokendraw_config** out) {
  return guarded([&] {
    const std::string_view text = text_of(json, size, "json");
    const Dialect known = enumerator(dialect, dialects, "dialect");
    make_handle<ConfigObject>(out, unwrap(parse_config(text, known, defaults, limits)));
  });
}

tokendraw_status tokendraw_config_free(tokendraw_config* config) {
  return free_handle<ConfigObject>(config);
}

tokendraw_status tokendraw_config_get_info(const tokendraw_config* config,
                                           const tokendraw_config_info** out) {
  return guarded([&] { required(out, "out") = &object_of<ConfigObject>(config).info; });
}

tokendraw_status tokendraw_config_to_json(const tokendraw_config* config, tokendraw_buffer* out) {
  return guarded([&] { fill_buffer(out, unwrap(get(config).try_to_json())); });
}
