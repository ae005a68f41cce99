# Installs what `toruslab.base.data` looks for. An editable install reads the checkout instead.
include_guard(GLOBAL)
if(NOT SKBUILD_STATE MATCHES "^(wheel|sdist)$")
  return()
endif()

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
install(FILES "${checkout}/Snakefile" DESTINATION toruslab/shipped)
install(FILES "${checkout}/peers/tfhe-rs/entrant.toml" DESTINATION toruslab/shipped/peers/tfhe-rs)
foreach(folder docs examples experiments hardware notebooks paper-results peers/toruslab profiles
        workflow figures/reference results/reference tables/reference)
  if(IS_DIRECTORY "${checkout}/${folder}")
    install(DIRECTORY "${checkout}/${folder}/" DESTINATION "toruslab/shipped/${folder}"
            PATTERN __pycache__ EXCLUDE PATTERN .ipynb_checkpoints EXCLUDE PATTERN logs EXCLUDE)
  endif()
endforeach()

# A wheel has no repository to ask, so it carries the answer that `commit_of` gives for a checkout:
# a new file makes the tree dirty, and a run's outputs do not.
set(commit "$ENV{TORUSLAB_COMMIT}")
if(EXISTS "${checkout}/.git")
  set(git git --no-optional-locks -C "${checkout}")
  execute_process(COMMAND ${git} rev-parse HEAD RESULT_VARIABLE failed OUTPUT_VARIABLE head
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${git} status --porcelain -- . :!results :!tables :!figures
                  OUTPUT_VARIABLE changes)
  if(failed)
    message(WARNING "git cannot read ${checkout}, so the wheel does not know its commit.")
  elseif(changes STREQUAL "")
    set(commit "${head}")
  else()
    set(commit "${head}-dirty")
  endif()
elseif(EXISTS "${checkout}/PKG-INFO" AND EXISTS "${checkout}/build/COMMIT")  # An unpacked sdist.
  file(READ "${checkout}/build/COMMIT" commit)
endif()
file(WRITE "${checkout}/build/COMMIT" "${commit}")
install(FILES "${checkout}/build/COMMIT" DESTINATION toruslab/shipped)
