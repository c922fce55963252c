// Any bytes give an error, or a grammar whose masks have no dead end and agree with `accept`.
#include "tokendraw/grammar/lark.hpp"

#include "grammar_properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source{reinterpret_cast<const char*>(data), size};
  fuzz::check_grammar(tokendraw::Grammar::try_lark(source, fuzz::small_limits, fuzz::small_json),
                      source);
  return 0;
}
