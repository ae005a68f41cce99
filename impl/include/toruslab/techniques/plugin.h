// The one function of a paper's C++ module. See docs/adding-a-paper.md.
//
// This header is public, as toruslab/toruslab.h is, and gives the same names.
#pragma once

#include "toruslab/toruslab.h"

/// Adds the module's parameter keys, steps and techniques. The module defines it, and it may be
/// called several times, each with another registry. If it throws, nothing of it is kept.
extern "C" [[gnu::visibility("default")]] void toruslab_register(toruslab::Registry& registry);
