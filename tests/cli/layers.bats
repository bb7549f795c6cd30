#!/usr/bin/env bats
# tests/layers must be able to fail. It checks a small tree here; the lint stage runs it on the real one.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p tests src/low src/high/inner build
    cp "$ROOT/tests/layers" tests
    printf '%s\n' 'low:' 'high/inner: low' 'high: low' '    high/*' >tests/layers.txt
    touch src/low/low.h src/high/high.h src/high/inner/inner.h
    echo 'void low(void) {}' >src/low/low.c
    printf '%s\n' '#include "low/low.h"' 'void low(void); void inner(void) { low(); }' >src/high/inner/inner.c
    printf '%s\n' '#include "high/inner/inner.h"' 'void inner(void); void high(void) { inner(); }' >src/high/high.c
}

# checks CODE: builds the tree, and then tests/layers exits with CODE.
checks() {
    local file command
    while read -r file; do
        command="cc -I$PWD/src -o $(basename "$file").o -c $file"
        (cd build && $command)
        jq -n --arg directory "$PWD/build" --arg file "$file" --arg command "$command" '$ARGS.named'
    done < <(find "$PWD/src" -name '*.c') | jq -s . >build/compile_commands.json
    BUILD=build exits "$1" tests/layers
}

@test "a tree that depends one way passes, but not without its object files" {
    checks 0
    rm build/low.c.o
    BUILD=build exits 1 tests/layers
    says "calls were not checked"
}

@test "a subfolder may not include its parent unless the table says so, by any path" {
    printf '%s\n' '#include "high/high.h"' '#include "../high.h"' >src/high/inner/inner.h
    checks 1
    says src/high/inner/inner.h:{1,2}": high/inner may not include high/high.h"
}

@test "a row can allow one header, and one file can have a row of its own" {
    touch src/low/other.h
    printf '%s\n' 'low:' 'high/inner: low/other.h' 'high: high/inner' 'high/high.*: low' >tests/layers.txt
    echo '#include "low/other.h"' >src/high/inner/inner.h
    touch src/high/rest.h
    checks 1
    says "high/inner may not include low/low.h" "high/high.* may not include high/inner/inner.h"
    never_says other.h
}

@test "a folder that is not listed is an error, and so is a row without files" {
    mkdir src/low/new
    touch src/low/new/new.h
    echo 'gone:' >>tests/layers.txt
    checks 1
    says "src/low/new/new.h: its folder is not in tests/layers.txt" "gone has no source files"
}

@test "the table cannot have a cycle" {
    sed -i 's/^low:/low: high/' tests/layers.txt
    checks 1
    says "low uses high, which is not listed above it"
    sed -i 's/^low: high/low:/; $a low: high' tests/layers.txt
    checks 1
    says "low is listed twice"
}

@test "files that call each other are named, even round a longer circle" {
    echo 'void inner(void); void low(void) { inner(); }' >src/low/low.c
    checks 1
    says "src/high/inner/inner.c calls low in src/low/low.c, which calls inner in src/high/inner/inner.c"
    echo 'void high(void); void low(void) { high(); }' >src/low/low.c
    checks 1
    says "src/high/high.c calls inner in src/high/inner/inner.c, which calls low in src/low/low.c, which calls high in"
}
