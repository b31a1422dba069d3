mslfuzz_library(mslfuzz_frontend_msl FOLDERS . LINK mslfuzz_ir mslfuzz_translator PkgConfig::XXHASH)
