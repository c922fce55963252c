#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects.hpp"
#include "options.hpp"

namespace tokendraw::python {
namespace {

Vocabulary make_vocabulary(nb::handle tokens, nb::handle stop_ids, nb::handle special_tokens,
                           nb::handle drops_first_space) {
  if (nb::isinstance<nb::dict>(tokens)) {
    Argument{tokens, "tokens"}.refuse(
        "a list of each token's bytes (a tokenizer's own spellings need from_tokenizer)");
  }
  const Vocabulary vocabulary{take<std::vector<std::string>>(tokens, "tokens"),
                              take<std::vector<Token>>(stop_ids, "stop_ids"),
                              take<std::vector<SpecialToken>>(special_tokens, "special_tokens")};
  return vocabulary.with_first_space_dropped(take<bool>(drops_first_space, "drops_first_space"));
}

template <Vocabulary (*parse)(std::string_view, VocabularyOptions)>
Vocabulary load(nb::handle file, nb::handle given) {
  const auto text = take<std::string_view>(file, "the file");
  auto options = take<VocabularyOptions>(given, "the options");
  return without_gil([&] { return parse(text, std::move(options)); });
}

nb::bytes spell(Vocabulary& self, nb::handle tokens) {
  std::string bytes;
  for (const Token token : take<std::vector<Token>>(tokens, "tokens")) {
    if (!self.contains(token)) {
      throw make_error(ErrorCode::bad_token, "token ", token, " is outside the vocabulary of ",
                       self.size());
    }
    bytes += self.bytes(token);
  }
  return nb::bytes{bytes.data(), bytes.size()};
}

nb::list special_tokens(Vocabulary& self) {
  nb::list pairs;
  for (const auto& [id, name] : self.special_tokens())
    pairs.append(nb::make_tuple(to_python(name), id));
  return pairs;
}

}  // namespace

void bind_vocabularies(nb::module_& module) {
  nb::class_<Vocabulary> type{module, "Vocabulary"};
  type.def("size", &Vocabulary::size);
  type.def("mask_words", &Vocabulary::mask_words);
  type.def("drops_first_space", &Vocabulary::drops_first_space);
  define(type, "stop_ids", [](Vocabulary& self) { return to_python(self.stop_ids()); });
  define(type, "special_tokens", special_tokens);
  define(type, "spell", spell);
  define(module, "make_vocabulary", make_vocabulary);
  define(module, "parse_tiktoken", load<parse_tiktoken>);
  define(module, "parse_tokenizer_json", load<parse_tokenizer_json>);
}

}  // namespace tokendraw::python
