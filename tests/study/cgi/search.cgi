#!/usr/bin/perl
# Lists the site's pages that hold a phrase.
use strict;
use warnings;
use File::Find;

my ($phrase) = $ENV{QUERY_STRING} =~ /(?:^|&)q=([^&]*)/ or die 'no phrase';
$phrase =~ tr/+/ /;
$phrase =~ s/%([[:xdigit:]]{2})/chr hex $1/ge;
my @hits;
find(sub {
    return unless /\.html$/;
    open my $page, '<', $_ or die "$_: $!";
    push @hits, $File::Find::name if grep { /\Q$phrase/i } <$page>;
}, 'pages');
print "Content-Type: text/plain\r\n\r\n", map { "$_\n" } sort @hits;
