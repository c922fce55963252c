#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/compile/shapes.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/grammar/schema/text/automata.hpp"

namespace tokendraw::detail::schema {

/// Whether the algebra takes pains to keep lists of shapes short. See `compile_with`.
enum class Pruning : std::uint8_t { off, on };

/// What the parts of the compiler share while one grammar is built. They call back into the
/// `Expander`, which is made of them, through its three virtual functions.
class CompileContext {
 public:
  CompileContext(const JsonOptions& given, Pruning pruning)
      : options{given}, prunes{pruning == Pruning::on} {}
  CompileContext(const CompileContext&) = delete;
  virtual ~CompileContext() = default;

  /// The normal form of a term. It lives as long as the context.
  virtual const NormalForm& expand(SchemaTerm term) = 0;

  /// "Plainly", here and elsewhere: true is certain, and false promises nothing.
  virtual bool is_plainly_empty(SchemaTerm term) = 0;

  /// Whether the two plainly have no value in common.
  virtual bool are_plainly_apart(SchemaTerm a, SchemaTerm b) = 0;

  /// Whether plainly every value of `a` is one of `b`.
  bool implies(SchemaTerm a, SchemaTerm b) {
    if (terms.implies(a, b)) return true;
    return prunes && terms[a].is_leaf && terms[b].is_leaf &&
           is_plainly_empty(terms.both(a, negated(b)));
  }

  /// A refusal to mark a normal form with. It lives as long as the context.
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

  /// Adds to `Grammar::notes()`, once for each keyword.
  void note(const KeywordPlace& at, std::string_view remark) {
    if (work.exhausted() || noted_[at.value]++ > 0) return;
    notes.push_back(concat(at.describe(), ": ", remark));
    work.spend(notes.back().size() / 16);
  }

  const JsonOptions options;
  const bool prunes;
  Work work{options.limits.build_work};
  SchemaTerms terms{work};
  Automata automata{work};
  DecimalStore decimals;
  KeywordPlace place;  ///< The keyword being applied.
  std::vector<std::string> notes;

 private:
  std::list<KeywordRefusal> refusals_;
  NumbersByJson noted_;
};

}  // namespace tokendraw::detail::schema
