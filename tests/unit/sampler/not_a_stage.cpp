// With FORGET_CONST this must not compile, and the error must say why.

#include "tokendraw/sampler/pipeline.hpp"

struct Halve {
#ifdef FORGET_CONST
  void apply(tokendraw::Candidates& candidates) { candidates.temper(2); }
#else
  void apply(tokendraw::Candidates& candidates) const { candidates.temper(2); }
#endif
};

const tokendraw::Pipeline pipeline{Halve{}};
