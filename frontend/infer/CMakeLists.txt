mslfuzz_library(mslfuzz_frontend_infer FOLDERS . LINK mslfuzz_ir)
