mslfuzz_library(mslfuzz_translator FOLDERS . reference LINK mslfuzz_spirv ${CMAKE_DL_LIBS})
