# shellcheck shell=bash disable=SC2154 # scripts/projects sets the variables.
# For scripts/projects: the projects whose tests are not just those that CTest lists. Each runs in its source.

test_xxhash() {
  by_cmake
  # The program checks every kind of hash against known answers before a benchmark.
  "${runner[@]}" "$out/xxhsum" -b -i1
  "${runner[@]}" "$out/xxhsum" -H2 xxhash.h xxhash.c | "${runner[@]}" "$out/xxhsum" --check
  echo 'its sanity tests passed'
}

test_libzstd() {
  by_cmake
  # The third test is a script that takes many minutes.
  ctest --test-dir "$out" --output-on-failure --no-tests=error --tests-regex 'fuzzer|zstreamtest'
}

# Its own list of tests downloads other libraries, and some need data that Debian leaves out, so these are built by hand.
# We have no AVX-512 for its Ice Lake kernel.
test_simdjson() {
  local -a all
  read -ra all <<<"$flags -std=c++17 -Iinclude -Isrc -Itests -DSIMDJSON_IMPLEMENTATION_ICELAKE=0 -DSIMDJSON_THREADS_ENABLED=1"
  mkdir "$out"
  "$launcher" clang++-22 "${all[@]}" -fPIC -c src/simdjson.cpp -o "$out/simdjson.o"
  for test in unicode_tests padded_string_tests dom/integer_tests dom/errortests dom/document_stream_tests ondemand/ondemand_number_tests; do
    "$launcher" clang++-22 "${all[@]}" '-DSIMDJSON_BENCHMARK_DATA_DIR="jsonexamples/"' -c "tests/$test.cpp" -o "$out/${test#*/}.o"
    clang++-22 "${all[0]}" "$out/${test#*/}.o" "$out/simdjson.o" -o "$out/test"
    "${runner[@]}" "$out/test"
  done
  echo '6 programs of tests passed'
}

test_libuv1() {
  by_cmake --target uv_run_tests_a
  # These would reach for other hosts.
  local left_out='getaddrinfo|getnameinfo|multicast|^tcp_close_while_connecting|^tcp_connect_timeout|^udp_connect|^udp_send_hang_loop'
  left_out+='|^threadpool_multiple_event_loops'
  # Root may write to any file.
  ((EUID != 0)) || left_out+='|^fs_copyfile'
  # qemu cannot start the program again, so there each test runs in its process, and those that need another are left out.
  [[ "$architecture" == x86_64 ]] || left_out+='|helpers:|^ipc|^spawn|^kill|^stdio|^fork|^signal_multiple_loops|^closed_fd_events|^process_title_big_argv'
  # It also gives another error than Linux does for one option of a closed socket.
  [[ "$architecture" == x86_64 ]] || left_out+='|^udp_no_autobind'
  local -i passed=0 skipped=0 status
  local -a failed=()
  export UV_RUN_AS_ROOT=1
  for test in $("${runner[@]}" "$out/uv_run_tests_a" --list | grep --extended-regexp --invert-match "$left_out" | cut --delimiter ' ' --fields 1); do
    status=0
    timeout 60 "${runner[@]}" "$out/uv_run_tests_a" "$test" ${runner:+"$test"} </dev/null || status=$?
    case "$status" in
      0) passed+=1 ;;
      7) skipped+=1 ;;
      *) failed+=("$test") ;;
    esac
  done
  echo "$passed tests passed, $skipped skipped themselves, and ${#failed[@]} failed ${failed[*]}"
  ((${#failed[@]} == 0))
}

test_mimalloc() {
  by_cmake
  ctest --test-dir "$out" --output-on-failure --no-tests=error --exclude-regex stress
  # Its usual 32 threads take many minutes under qemu.
  "${runner[@]}" "$out/mimalloc-test-stress" 4 10 5
}

test_doctest() {
  by_cmake
  # Its tests start the programs by themselves, and know of no emulator.
  for program in ${runner:+$(find "$PWD/$out"/{examples,scripts} -type f -executable -not -name '*.so')}; do
    mv "$program" "$program.real"
    printf '#!/bin/sh\nexec %s -0 "$0" "$0.real" "$@"\n' "${runner[*]}" >"$program"
    chmod +x "$program"
  done
  ctest --test-dir "$out" --output-on-failure --no-tests=error --parallel "$(nproc)"
}
