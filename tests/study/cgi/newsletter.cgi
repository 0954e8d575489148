#!/usr/bin/perl
# Pipes a message to a mail command for each subscriber. It asks date(1) for the year, which
# is the habit that stopped the paper's multimail.
use strict;
use warnings;

read(STDIN, my $text, $ENV{CONTENT_LENGTH}) or die 'no message';
my $year = `/bin/date +%Y` or die "date: $!";
open my $list, '<', 'subscribers' or die "subscribers: $!";
chomp(my @subscribers = <$list>);
for my $address (@subscribers) {
    open my $mail, '|-', '/usr/bin/msmtp', '-C', 'msmtprc', '--', $address or die "msmtp: $!";
    print $mail "To: $address\nSubject: news of $year\n$text\n";
    close $mail or die "msmtp: status $?";
}
print "Content-Type: text/plain\r\n\r\nsent ", scalar @subscribers, "\n";
