limits: &small {time: 2s, memory: 64M}
checks:
  compiles:
    description: héllo.c compiles
    steps:
      - exists: [hello.c, d/e]
      - &build {run: gcc hello.c, exit: 0, limits: *small}
  greets:
    needs: [compiles]
    steps:
      - {<<: *build, stdin: [a, b], stdout: {match: '^(h|é)+, \w*$'}, exit: nonzero}
      - run: ./a.out
        stdin: {text: "a\0b"}
        stdout: |
          one
          two
        stderr: {contains: "\r\n"}
      - diff: [out, {exactly: ''}]
  last: {needs: greets, steps: [{run: x, stdin: "a\n\nb", exit: any}]}
