// What the library calls of SPQLIOS. Like a kernel, it is one table of functions.
#pragma once

#include "kernels/table.h"

namespace toruslab::kernels {

/// The members are those of `Table`. `forward` and `backward_add` need spectra aligned to 32 bytes.
struct Spqlios {
  void* (*forward_tables)(std::int32_t degree);
  void* (*backward_tables)(std::int32_t degree);
  void (*forward)(const void* tables, std::size_t degree, const std::uint64_t* words, Field field,
                  double* spectrum);
  void (*backward_add)(const void* tables, std::size_t degree, double* spectrum, unsigned shift,
                       std::uint64_t* words);
  void (*multiply_add)(std::size_t points, const double* left, const double* right, double* sum);

  /// Its own wrapper for 64-bit words, for timing only: it is right for just one degree in a
  /// process, and for one thread. These are null in a copy that has no such wrapper.
  void* (*new_wrapper)(std::int32_t degree);
  void (*wrapper_forward)(void* wrapper, const std::uint64_t* words, double* spectrum);
  void (*wrapper_backward)(void* wrapper, const double* spectrum, std::uint64_t* words);
};

/// Defined only in a build that has SPQLIOS.
extern const Spqlios spqlios;

}  // namespace toruslab::kernels
