#!/usr/bin/perl
# Stores an uploaded file, which CGI.pm has spooled to the temporary directory.
use strict;
use warnings;
use CGI;
use File::Copy 'move';

$CGI::POST_MAX = 1 << 20;
my $query = CGI->new;
my $upload = $query->param('file') // die 'no file';
my ($name) = $upload =~ /(\w[\w.]*)$/ or die 'bad name';
move($query->tmpFileName($upload), "incoming/$name") or die "move: $!";
chmod 0644, "incoming/$name" or die "chmod: $!";
print $query->header('text/plain'), 'stored ', -s "incoming/$name", " bytes\n";
