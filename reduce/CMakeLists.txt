mslfuzz_library(mslfuzz_reduce FOLDERS . LINK mslfuzz_worker PkgConfig::XXHASH)
