#!/usr/bin/perl
# Records one vote for each address in a DBM file, and shows the tally.
use strict;
use warnings;
use CGI;
use Fcntl;
use SDBM_File;

my $query = CGI->new;
tie my %votes, 'SDBM_File', 'votes', O_RDWR | O_CREAT, 0644 or die "votes: $!";
$votes{ $query->remote_addr } = $query->param('choice');
my %tally;
$tally{$_}++ for values %votes;
untie %votes;
print $query->header('text/plain'), map { "$_ $tally{$_}\n" } sort keys %tally;
