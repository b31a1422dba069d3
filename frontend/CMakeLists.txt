add_subdirectory(spirv)
add_subdirectory(infer)
add_subdirectory(msl)
