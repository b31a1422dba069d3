mslfuzz_library(mslfuzz_oracle FOLDERS . ir spirv msl run prove attempt LINK mslfuzz_translator PkgConfig::Z3 PkgConfig::XXHASH)
add_subdirectory(native)
