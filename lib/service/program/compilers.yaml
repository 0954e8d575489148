# How mapbox check builds and runs a program that it is given as source; see mapbox-icpc(7).
#
#   name      for people
#   endings   of its source files
#   shebang   a word in a #! line that claims the files with the `shared` endings too
#   needs     the programs without which the language is not installed
#   marker    text by which the entry point is known among several files, if none is named main
#   build     a shell command, run among the files. "$@" is the source files.
#   run       a shell command, to which arguments are added. $dir holds what was built, and $memory
#             is the limit in MiB.
#
# In both commands, $main is the entry point's file, and $class is its name less the ending.

bash:
  name: Bash
  endings: .sh
  needs: bash
  build: bash -n "$main" || exit 1
  run: exec bash "$dir/$main"
c:
  name: C
  endings: .c
  needs: gcc
  build: gcc -O2 -std=gnu17 -o a.out "$@" -lm
  run: &native exec "$dir/a.out"
cpp:
  name: C++
  endings: [.cc, .cpp, .cxx, .c++, .C]
  needs: g++
  build: g++ -O2 -std=gnu++20 -o a.out "$@"
  run: *native
csharp:
  name: C#
  endings: .cs
  needs: [mcs, mono]
  build: mcs -optimize+ -r:System.Numerics -out:a.exe "$@"
  run: exec mono "$dir/a.exe"
fortran:
  name: Fortran
  endings: .f90
  needs: gfortran
  build: gfortran -O2 -o a.out "$@"
  run: *native
go:
  name: Go
  endings: .go
  needs: go
  build: GOCACHE=/tmp/go CGO_ENABLED=0 go build -o a.out "$@"
  run: *native
haskell:
  name: Haskell
  endings: .hs
  needs: ghc
  build: ghc -O2 -v0 -o a.out "$@"
  run: *native
java:
  name: Java
  endings: .java
  needs: [javac, java]
  marker: void main
  # A class that is in a package, or is not public, need not be where its file's name says.
  build: |-
    javac -encoding UTF-8 -proc:none -d . "$@" || exit
    if [ -f "$(echo "$class" | tr . /).class" ]; then echo "$class"; else
      { find . -name "$class.class"; find . -name Main.class
        grep -rlF --include='*.class' '([Ljava/lang/String;)V' . | sort; } |
        sed 's/^..//; s/.class$//; s,/,.,g; q'
    fi > .class
  # The heap leaves room for the JVM itself, or garbage alone could pass the limit.
  run: >-
    read -r class < "$dir/.class";
    exec java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -XX:-UsePerfData
    -Xss$((memory < 1024 ? memory : 1024))m -Xmx$((memory > 128 ? memory - 64 : memory / 2))m
    -cp "$dir" "$class"
javascript:
  name: JavaScript
  endings: .js
  needs: node
  build: node --check "$main"
  run: exec node --stack-size=$((memory * 512)) --max-old-space-size=$memory "$dir/$main"
kotlin:
  name: Kotlin
  endings: .kt
  needs: [kotlinc, java]
  build: kotlinc -include-runtime -d a.jar "$@"
  run: >-
    exec java -Dfile.encoding=UTF-8 -XX:+UseSerialGC -XX:-UsePerfData
    -Xss$((memory < 1024 ? memory : 1024))m -Xmx$((memory > 128 ? memory - 64 : memory / 2))m
    -jar "$dir/a.jar"
lisp:
  name: Common Lisp
  endings: [.lisp, .cl]
  needs: sbcl
  run: exec sbcl --dynamic-space-size $memory --script "$dir/$main"
lua:
  name: Lua
  endings: .lua
  needs: lua
  run: exec lua "$dir/$main"
ocaml:
  name: OCaml
  endings: .ml
  needs: [ocamlopt, ocamldep]
  build: ocamlopt -w -a -o a.out -I +unix -I +str unix.cmxa str.cmxa $(ocamldep -sort "$@")
  run: *native
pascal:
  name: Pascal
  endings: .pas
  needs: fpc
  marker: "program "
  build: fpc -O2 -oa.out "$main"
  run: *native
perl:
  name: Perl
  endings: .pm
  shebang: perl
  shared: .pl
  needs: perl
  marker: "#!"
  run: exec perl -I "$dir" "$dir/$main"
php:
  name: PHP
  endings: .php
  needs: php
  build: php -l "$main"
  run: exec php -d memory_limit=-1 -d display_errors=stderr "$dir/$main"
prolog:
  name: Prolog
  endings: .pl
  needs: swipl
  build: swipl -O -q -g main -t halt -o a.out -c "$@"
  run: *native
python2:
  name: Python 2
  endings: .py2
  shebang: python2
  shared: .py
  needs: python2
  marker: __main__
  build: python2 -m py_compile "$@"
  run: exec python2 "$dir/$main"
python3:
  name: Python 3
  endings: [.py, .py3]
  needs: python3
  marker: __main__
  build: python3 -I -m py_compile "$@"
  run: exec python3 "$dir/$main"
ruby:
  name: Ruby
  endings: .rb
  needs: ruby
  build: ruby -c "$main"
  run: exec ruby "$dir/$main"
rust:
  name: Rust
  endings: .rs
  needs: rustc
  marker: fn main
  build: rustc -O --edition 2021 --crate-name main -o a.out "$main"
  run: *native
scala:
  name: Scala
  endings: .scala
  needs: [scalac, scala]
  build: scalac -d a.jar "$@"
  run: exec scala -J-Xss64m -J-Xmx${memory}m "$dir/a.jar"

# The format has these too. With no `run`, they count as not installed.
ada: {name: Ada, endings: [.adb, .ads]}
algol68: {name: Algol 68, endings: .a68}
apl: {name: APL, endings: .apl}
cobol: {name: COBOL, endings: .cob}
crystal: {name: Crystal, endings: .cr}
d: {name: D, endings: .d}
dart: {name: Dart, endings: .dart}
elixir: {name: Elixir, endings: .ex}
erlang: {name: Erlang, endings: .erl}
forth: {name: Forth, endings: [.fth, .4th, .forth, .frt]}
fsharp: {name: F#, endings: .fs}
gerbil: {name: Gerbil, endings: .ss}
julia: {name: Julia, endings: .jl}
modula2: {name: Modula-2, endings: [.mod, .def]}
nim: {name: Nim, endings: .nim}
objectivec: {name: Objective-C, endings: .m}
odin: {name: Odin, endings: .odin}
racket: {name: Racket, endings: .rkt}
simula: {name: Simula, endings: .sim}
smalltalk: {name: Smalltalk, endings: .st}
snobol: {name: Snobol, endings: .sno}
swift: {name: Swift, endings: .swift}
typescript: {name: TypeScript, endings: .ts}
visualbasic: {name: Visual Basic, endings: .vb}
zig: {name: Zig, endings: .zig}
