mslfuzz_library(mslfuzz_translator FOLDERS . spirv_cross naga command reference LINK mslfuzz_target PkgConfig::LIBELF PkgConfig::LIBDW ${CMAKE_DL_LIBS})
