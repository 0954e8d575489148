limits: {time: 60s}
checks:
  present:
    description: the files are there
    steps:
      - exists: [a.txt, b.c]
      - copy: expected.txt
      - diff: [a.txt, expected.txt]
      - diff: [a.txt, {contains: alp}]
  echoes:
    needs: [present]
    steps:
      - run: read a; echo "hello, $a"; echo oops >&2; exit 3
        stdin: World
        stdout: {match: '^hello, World$'}
        stderr: oops
        exit: 3
        limits: {cpu: 30s}
      - {run: cat, stdin: {file: expected.txt}, stdout: {file: expected.txt}, exit: any}
      - {run: cat; false, stdin: {text: x}, stdout: {exactly: x}, exit: nonzero}
  fails:
    steps: [{run: echo 007, stdout: 7}]
  skipped:
    needs: [fails]
    steps: [{exists: a.txt}]
