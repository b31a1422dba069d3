mslfuzz_library(mslfuzz_translator FOLDERS . reference LINK mslfuzz_target ${CMAKE_DL_LIBS})
