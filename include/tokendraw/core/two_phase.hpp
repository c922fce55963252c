#pragma once

// How a sampler changes several stages all or nothing. It first has each two-phase stage do all
// that can fail, without a visible change. It then calls the other stages, which may throw, and
// rolls those back if one does. Last come the two-phase stages' members, which can no longer fail.

namespace tokendraw::detail {

/// True for our stages whose `accept` or `reset` may allocate. Their first phase is in these
/// friends, of which only `offer` is required:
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
