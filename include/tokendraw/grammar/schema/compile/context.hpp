#pragma once

#include <list>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/shapes.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/grammar/schema/text/automata.hpp"

namespace tokendraw::detail::schema {

/// What the parts of the compiler share while one grammar is built.
class Context {
 public:
  explicit Context(const JsonOptions& given) : options{given} {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// The normal form of a term. It lives as long as the context.
  virtual const Union& expand(SchemaTerm term) = 0;

  /// False does not promise a value.
  virtual bool is_plainly_empty(SchemaTerm term) = 0;

  /// Whether the two plainly have no value in common.
  virtual bool are_plainly_apart(SchemaTerm a, SchemaTerm b) = 0;

  const KeywordRefusal* refuse(ErrorCode code, const KeywordPlace& at, std::string_view reason) {
    work.spend(4 + reason.size() / 32);
    if (options.lenient) note(at, concat("ignored: ", reason));
    return &refusals_.emplace_back(KeywordRefusal{code, at, std::string{reason}});
  }

  /// For an operation on shapes that cannot be carried out at `place`.
  const KeywordRefusal* refuse_as_too_large() {
    return refuse(ErrorCode::limit_exceeded, place,
                  concat("it takes more than ", max_alternatives, " alternatives, ", max_dfa_states,
                         " automaton states or 18 digits of a multiple"));
  }

  void note(const KeywordPlace& at, std::string_view remark) {
    if (work.exhausted() || !noted_.emplace(at.value, 0).second) return;
    notes.push_back(describe(at, remark));
    work.spend(notes.back().size() / 16);
  }

  static std::string describe(const KeywordPlace& at, std::string_view remark) {
    return concat(at.keyword, " at ", at.document->place_of(*at.value), ": ", remark);
  }

  const JsonOptions options;
  Work work{options.limits.build_work};
  SchemaTerms terms{work};
  Automata automata{work};
  KeywordPlace place;  ///< The keyword being applied.
  std::vector<std::string> notes;

 private:
  std::list<KeywordRefusal> refusals_;
  NumbersByJson noted_;
};

}  // namespace tokendraw::detail::schema
