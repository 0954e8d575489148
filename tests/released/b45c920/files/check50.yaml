check50:
  checks:
    greets:
      - run: cat
        stdin: World
        stdout: World
        exit: 0
