mslfuzz_library(mslfuzz_frontend_msl FOLDERS . LINK mslfuzz_frontend_infer PkgConfig::XXHASH)
