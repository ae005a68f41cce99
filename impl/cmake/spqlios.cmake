# Compiles SPQLIOS into the library, from TORUSLAB_SPQLIOS_DIR or from where `./run` leaves it.
# Sets spqlios_digest, which is empty without it.

set(spqlios_digest "")
set(spqlios_dir "$ENV{TORUSLAB_SPQLIOS_DIR}")
if(TORUSLAB_CORE_ONLY OR NOT TARGET kernel_avx2)
  return()
elseif(NOT spqlios_dir)
  cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)
  set(spqlios_dir "${root}/build/spqlios")
  file(GLOB fetched CONFIGURE_DEPENDS "${spqlios_dir}/spqlios-*")
  if(NOT fetched)
    return()
  endif()
endif()

set(spqlios_sources spqlios-fft-impl.cpp spqlios-fft-fma.s spqlios-ifft-fma.s)
list(TRANSFORM spqlios_sources PREPEND "${spqlios_dir}/")
foreach(source IN LISTS spqlios_sources)
  if(NOT EXISTS "${source}")
    message(FATAL_ERROR "${source} is missing. TORUSLAB_SPQLIOS_DIR must name the folder "
                        "src/libtfhe/fft_processors/spqlios of the TFHE library.")
  endif()
  file(SHA256 "${source}" digest)
  string(SHA256 spqlios_digest "${spqlios_digest}${digest}")
endforeach()
string(SUBSTRING "${spqlios_digest}" 0 16 spqlios_digest)

enable_language(ASM)
add_library(spqlios OBJECT ${spqlios_sources})
# Not ours to lint. Its names are too common to export as they are.
set_target_properties(spqlios PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(spqlios PRIVATE -w
                       "$<$<COMPILE_LANGUAGE:ASM>:SHELL:-x assembler-with-cpp -Wa,--noexecstack>")

add_library(spqlios_calls OBJECT "${PROJECT_SOURCE_DIR}/src/kernels/spqlios.cpp")
target_include_directories(spqlios_calls PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(spqlios_calls PRIVATE TORUSLAB_LANES=4)
target_compile_options(spqlios_calls PRIVATE $<$<CONFIG:Release>:-O2> -mavx2 -mfma)

# The crate's copy has a wrapper for 64-bit words, which is timed too. The TFHE library's has none.
set(wrapper "${spqlios_dir}/fft_processor_spqlios.cpp")
file(STRINGS "${spqlios_dir}/spqlios-fft.h" declared REGEX "execute_direct_torus64")
if(declared AND EXISTS "${wrapper}")
  target_sources(spqlios PRIVATE "${wrapper}")
  set_source_files_properties("${wrapper}" PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  target_include_directories(spqlios_calls SYSTEM PRIVATE "${spqlios_dir}")
  target_compile_definitions(spqlios_calls PRIVATE TORUSLAB_SPQLIOS_WRAPPER)
endif()

foreach(name fft ifft new_fft_table new_ifft_table fft_table_get_buffer ifft_table_get_buffer
        fft_model ifft_model rev)
  foreach(target spqlios spqlios_calls)
    target_compile_definitions(${target} PRIVATE ${name}=toruslab_${name})
  endforeach()
  target_compile_definitions(spqlios PRIVATE _${name}=_toruslab_${name})  # As macOS spells it.
endforeach()

target_sources(toruslab PRIVATE $<TARGET_OBJECTS:spqlios> $<TARGET_OBJECTS:spqlios_calls>)
set_source_files_properties(src/math/spqlios_transform.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                      TORUSLAB_HAS_SPQLIOS)
