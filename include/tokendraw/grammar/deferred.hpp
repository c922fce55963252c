#pragma once

namespace tokendraw::detail {

/// `template <class = Deferred>` marks code that is a template for one reason only: a compiler
/// instantiates all that an inline function uses, called or not, but leaves a template alone. So a
/// source pays only for the kinds of grammar that it makes.
struct Deferred;

}  // namespace tokendraw::detail
