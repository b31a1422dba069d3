mslfuzz_library(mslfuzz_oracle FOLDERS . interpret symbolic smt refine diagnose
                LINK mslfuzz_frontend_spirv mslfuzz_frontend_msl mslfuzz_translator PkgConfig::Z3 PkgConfig::XXHASH)
add_subdirectory(native)
