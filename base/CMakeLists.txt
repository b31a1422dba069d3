mslfuzz_library(mslfuzz_base FOLDERS . LINK m PkgConfig::UTF8PROC)
