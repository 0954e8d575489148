#!/usr/bin/perl
# Adds a visitor's entry to the book, and shows the whole book.
use strict;
use warnings;
use CGI qw(:standard);
use Fcntl qw(:flock :seek);
use POSIX 'strftime';

open my $book, '+>>', 'book.html' or die "book.html: $!";
flock $book, LOCK_EX or die "lock: $!";
printf $book "<p>%s, %s, from %s: %s\n", strftime('%F', localtime),
    map { escapeHTML($_) } scalar param('name'), remote_addr(), scalar param('comment');
seek $book, 0, SEEK_SET or die "seek: $!";
print header(), <$book>;
close $book or die "close: $!";
