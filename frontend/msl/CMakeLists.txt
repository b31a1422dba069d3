mslfuzz_library(mslfuzz_frontend_msl FOLDERS . library parse sema lower LINK mslfuzz_frontend_infer PkgConfig::XXHASH)
