mslfuzz_library(mslfuzz_reduce FOLDERS . LINK mslfuzz_judge PkgConfig::XXHASH)
