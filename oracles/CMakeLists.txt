mslfuzz_library(mslfuzz_oracle FOLDERS . ir spirv msl run prove LINK mslfuzz_translator PkgConfig::Z3 PkgConfig::XXHASH)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/native/CMakeLists.txt)
  add_subdirectory(native)
endif()
