#pragma once

namespace tokendraw::detail {

/// True for our stages whose `accept` or `reset` may allocate. A sampler first has them do what can
/// fail, through those of these friends that they have, so that the member itself cannot:
///
///     Result<bool> offer(S&, Token);   // before `accept`; false forbids the token
///     void withdraw(S&);               // after `offer`, if no `accept` follows
///     void prepare_reset(S&);          // before `reset`
///
/// These friends stand in for `allows` and `save`, which have no way to return an error:
///
///     Result<bool> try_allows(const S&, Token);
///     Status try_save(const S&, StateWriter&);
///
/// It names exact types, as a class derived from one of them may have members of its own.
template <class S>
inline constexpr bool is_two_phase = false;

}  // namespace tokendraw::detail
