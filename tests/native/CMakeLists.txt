# Test programs that need no Python. native/CMakeLists.txt builds them with -DHEXZERO_CHECKS=ON.
set(native ${PROJECT_SOURCE_DIR})

add_executable(check_kernels kernels.cpp)
target_compile_options(check_kernels PRIVATE -O1)
target_link_libraries(check_kernels PRIVATE kernels)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(sanitize -fsanitize=address -fno-sanitize-recover=all)
  add_executable(check_emulated kernels.cpp)
  target_compile_definitions(check_emulated PRIVATE EMULATED)
  target_compile_options(check_emulated PRIVATE -O1)
  target_link_options(check_emulated PRIVATE ${sanitize})
  target_link_libraries(check_emulated PRIVATE kernels)

  function(add_emulated_set name)
    add_library(emulated_${name} OBJECT ${native}/kernels/layer_kernels.cpp)
    target_compile_definitions(emulated_${name} PRIVATE HEXZERO_SET=emulated_${name} ${ARGN})
    target_compile_options(emulated_${name} PRIVATE -O1 -mavx2 -mfma ${sanitize}
      -include ${CMAKE_CURRENT_SOURCE_DIR}/emulated.hpp)
    target_link_libraries(check_emulated PRIVATE emulated_${name})
  endfunction()

  add_emulated_set(avx512vnni EMULATE_AVX512 EMULATE_VNNI)
  add_emulated_set(avxvnni EMULATE_VNNI)
  add_emulated_set(avx512 EMULATE_AVX512)
endif()

add_executable(check_threads threads.cpp)
target_link_libraries(check_threads PRIVATE engine)
