mslfuzz_library(mslfuzz_translator FOLDERS . reference LINK mslfuzz_target PkgConfig::LIBELF ${CMAKE_DL_LIBS})
