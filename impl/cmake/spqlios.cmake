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
foreach(name fft ifft new_fft_table new_ifft_table fft_table_get_buffer ifft_table_get_buffer
        fft_model ifft_model)
  target_compile_definitions(spqlios PRIVATE ${name}=toruslab_${name} _${name}=_toruslab_${name})
endforeach()

add_library(spqlios_wrapper OBJECT "${PROJECT_SOURCE_DIR}/src/kernels/spqlios.cpp")
target_include_directories(spqlios_wrapper PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(spqlios_wrapper PRIVATE TORUSLAB_LANES=4)
target_compile_options(spqlios_wrapper PRIVATE $<$<CONFIG:Release>:-O2> -mavx2 -mfma)

target_sources(toruslab PRIVATE $<TARGET_OBJECTS:spqlios> $<TARGET_OBJECTS:spqlios_wrapper>)
set_source_files_properties(src/math/spqlios_transform.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                      TORUSLAB_HAS_SPQLIOS)
