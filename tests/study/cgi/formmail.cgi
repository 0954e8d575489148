#!/usr/bin/perl
# Mails a form's fields to the site's owner, through the gateway in the file "gateway".
use strict;
use warnings;
use CGI;
use Net::SMTP;

my $query = CGI->new;
open my $setting, '<', 'gateway' or die "gateway: $!";
chomp(my $gateway = <$setting>);
my $smtp = Net::SMTP->new($gateway, Hello => $query->server_name) or die "$gateway: $@";
my @fields = map { "$_ = " . $query->param($_) . "\n" } $query->multi_param;
$smtp->mail('form@example.invalid') && $smtp->to('owner@example.invalid')
    && $smtp->data("Subject: form\n\n", @fields) or die $smtp->message;
$smtp->quit;
print $query->header('text/plain'), "sent\n";
