submit50: true
check50:
  files: &files
    - !exclude "*"
    - !require hello.py
  checks:
    says hello:
      - run: python3 hello.py
        stdin: [a, 2]
        stdout: hello\n
        exit:
      - {run: "true", exit: 0}
