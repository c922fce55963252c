#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/base/table.hpp"
#include "tokendraw/grammar/schema/base/text.hpp"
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
  virtual const Union& expand(Term term) = 0;

  /// False does not promise a value.
  virtual bool is_plainly_empty(Term term) = 0;

  /// Whether the two plainly have no value in common.
  virtual bool are_plainly_apart(Term a, Term b) = 0;

  const Refusal* refuse(ErrorCode code, const Place& at, std::string_view reason) {
    work.spend(4 + reason.size() / 32);
    if (options.lenient) note(at, join({"ignored: ", reason}));
    return &refusals_.add(Refusal{code, at, std::string{reason}});
  }

  /// For an operation on shapes that cannot be carried out at `place`.
  const Refusal* refuse_as_too_large() {
    return refuse(ErrorCode::limit_exceeded, place,
                  join({"it takes more than ", max_alternatives, " alternatives, ", max_dfa_states,
                        " automaton states or 18 digits of a multiple"}));
  }

  void note(const Place& at, std::string_view remark) {
    if (work.exhausted() || !noted_.insert(key_of(at.value))) return;
    notes.push_back(describe(at, remark));
    work.spend(notes.back().size() / 16);
  }

  static std::string describe(const Place& at, std::string_view remark) {
    return join({at.keyword, " at ", at.document->place_of(*at.value), ": ", remark});
  }

  const JsonOptions options;
  Work work{options.limits.build_work};
  Terms terms{work};
  Automata automata{work};
  Place place;  ///< The keyword being applied.
  std::vector<std::string> notes;

 private:
  Pool<Refusal> refusals_;
  KeyNumbers noted_;
};

}  // namespace tokendraw::detail::schema
