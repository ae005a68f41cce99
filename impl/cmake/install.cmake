# Installs the library and its headers as the CMake package `toruslab`. The Python package holds
# one too, against which papers' C++ modules are built.
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(libraries toruslab/lib)
  set(headers toruslab/include)
else()
  include(GNUInstallDirs)
  set(libraries "${CMAKE_INSTALL_LIBDIR}")
  set(headers "${CMAKE_INSTALL_INCLUDEDIR}")
endif()
set(package "${libraries}/cmake/toruslab")

# Without a DEFINE_SYMBOL, the shared and the static library compile alike and share a cache.
set_target_properties(toruslab PROPERTIES DEFINE_SYMBOL "" INSTALL_RPATH_USE_LINK_PATH ON)
get_target_property(library_type toruslab TYPE)
configure_package_config_file(cmake/toruslab-config.cmake.in toruslab-config.cmake
                              INSTALL_DESTINATION "${package}")
write_basic_package_version_file(toruslab-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS toruslab EXPORT toruslab-targets LIBRARY DESTINATION "${libraries}"
        ARCHIVE DESTINATION "${libraries}" INCLUDES DESTINATION "${headers}")
install(DIRECTORY include/ DESTINATION "${headers}")
install(EXPORT toruslab-targets NAMESPACE toruslab:: DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/toruslab-config.cmake"
              "${PROJECT_BINARY_DIR}/toruslab-config-version.cmake" DESTINATION "${package}")
