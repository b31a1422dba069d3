mslfuzz_library(mslfuzz_mutate FOLDERS . LINK mslfuzz_translator mslfuzz_spirv)
