mslfuzz_library(mslfuzz_oracle FOLDERS . ir spirv msl run prove LINK mslfuzz_translator PkgConfig::Z3 PkgConfig::XXHASH)
add_subdirectory(native)
