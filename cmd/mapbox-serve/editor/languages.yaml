# The languages in the editor's menu, in this order.
#
#   name      what the menu says
#   file      the name of a project's main file, which Run starts
#   cmd       what Run gives to /bin/sh. The user may rename the main file if cmd names it only as
#             a word of its own, as all of these do. For C and C++, the project's other source
#             files then follow that word.
#   needs     programs that must be installed, or the language is left out
#   mode      CodeMirror's name for the highlighting
#   template  the text that a user starts from
languages:
  c:
    name: C
    file: hello.c
    cmd: gcc -Wall hello.c -lm && ./a.out
    needs: [gcc]
    mode: text/x-csrc
    template: |
      #include <stdio.h>

      int main(void)
      {
          printf("hello, world\n");
          return 0;
      }
  cpp:
    name: C++
    file: hello.cpp
    cmd: g++ -Wall hello.cpp && ./a.out
    needs: [g++]
    mode: text/x-c++src
    template: |
      #include <iostream>

      int main()
      {
          std::cout << "hello, world\n";
          return 0;
      }
  java:
    name: Java
    file: Hello.java
    cmd: java Hello.java
    needs: [java, javac]
    mode: text/x-java
    template: |
      public class Hello {
          public static void main(String[] args) {
              System.out.println("hello, world");
          }
      }
  python:
    name: Python
    file: hello.py
    cmd: python3 hello.py
    needs: [python3]
    mode: text/x-python
    template: |
      print("hello, world")
  javascript:
    name: JavaScript
    file: hello.js
    cmd: node hello.js
    needs: [node]
    mode: text/javascript
    template: |
      console.log("hello, world");
  ruby:
    name: Ruby
    file: hello.rb
    cmd: ruby hello.rb
    needs: [ruby]
    mode: text/x-ruby
    template: |
      puts "hello, world"
  php:
    name: PHP
    file: hello.php
    cmd: php hello.php
    needs: [php]
    mode: application/x-httpd-php
    template: |
      <?php

      echo "hello, world\n";
