#!/usr/bin/perl -T
# Counts the visits to the page that PATH_INFO names. A directory serves as the lock.
use strict;
use warnings;

my ($page) = $ENV{PATH_INFO} =~ m{^/(\w+)$} or die 'bad page';
mkdir "counts/$page.busy" or die "lock: $!";
open my $file, '+<', "counts/$page" or die "counts/$page: $!";
my $visits = <$file> + 1;
seek $file, 0, 0 and truncate $file, 0 or die "truncate: $!";
print $file "$visits\n";
close $file or die "close: $!";
rmdir "counts/$page.busy" or die "unlock: $!";
print "Content-Type: text/plain\r\n\r\nvisitor $visits\n";
