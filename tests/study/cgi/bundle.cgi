#!/usr/bin/perl
# Sends a folder of the site as an archive, which a shell pipeline makes.
use strict;
use warnings;

my ($folder) = $ENV{PATH_INFO} =~ m{^/(\w+)\.tgz$} or die 'bad folder';
my $archive = `tar -cf - $folder | gzip`;
die "pipeline: status $?" if $?;
print "Content-Type: application/gzip\r\n\r\n", $archive;
