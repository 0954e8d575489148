#!/usr/bin/perl
# Adds a line to a chat room, which keeps its last three and is replaced atomically.
use strict;
use warnings;
use File::Temp 'tempfile';

read(STDIN, my $said, $ENV{CONTENT_LENGTH}) or die 'nothing was said';
open my $room, '<', 'room.txt' or die "room.txt: $!";
my @lines = (<$room>, "$ENV{REMOTE_USER}: $said\n");
splice @lines, 0, -3;
my ($next, $name) = tempfile('room.XXXXXX', DIR => '.');
print $next @lines;
close $next or die "close: $!";
rename $name, 'room.txt' or die "rename: $!";
print "Status: 303 See Other\r\nLocation: http://$ENV{SERVER_NAME}/room.txt\r\n\r\n";
