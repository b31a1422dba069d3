mslfuzz_library(mslfuzz_oracle FOLDERS . run prove attempt
                LINK mslfuzz_frontend_spirv mslfuzz_frontend_msl mslfuzz_translator PkgConfig::Z3 PkgConfig::XXHASH)
add_subdirectory(native)
