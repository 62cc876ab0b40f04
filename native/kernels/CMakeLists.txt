# The static library `kernels`. It needs no Python, so it can be built alone for another processor.
add_library(kernels STATIC dispatch.cpp quantize.cpp convolution.cpp blocks.cpp block_pass.cpp
  network.cpp)
target_include_directories(kernels PUBLIC ..)
target_link_libraries(kernels PUBLIC Threads::Threads)

# Compiles `files` with an instruction set's flags. dispatch.cpp picks a set at run time.
function(add_instruction_set name files)
  add_library(${name}_kernels OBJECT ${files})
  target_include_directories(${name}_kernels PRIVATE ..)
  target_compile_definitions(${name}_kernels PRIVATE HEXZERO_SET=${name})
  target_compile_options(${name}_kernels PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(kernels PRIVATE $<TARGET_OBJECTS:${name}_kernels>)
endfunction()

add_instruction_set(portable "search_kernels.cpp;layer_kernels.cpp")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  add_instruction_set(avx2 "search_kernels.cpp;layer_kernels.cpp" ${avx2})
  add_instruction_set(avxvnni layer_kernels.cpp ${avx2} -mavxvnni)
  add_instruction_set(avx512 layer_kernels.cpp ${avx512})
  add_instruction_set(avx512vnni layer_kernels.cpp ${avx512} -mavx512vnni)
  target_compile_definitions(kernels PRIVATE HEXZERO_X86_SETS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_instruction_set(neon layer_kernels.cpp -march=armv8.2-a+dotprod)
  target_compile_definitions(kernels PRIVATE HEXZERO_ARM_SETS)
endif()
