#!/usr/bin/perl
# Reports the status of each link in the site's list.
use strict;
use warnings;
use HTTP::Tiny;

open my $list, '<', 'links' or die "links: $!";
chomp(my @links = <$list>);
my $client = HTTP::Tiny->new(timeout => 5);
print "Content-Type: text/plain\r\n\r\n", map { $client->head($_)->{status} . " $_\n" } @links;
