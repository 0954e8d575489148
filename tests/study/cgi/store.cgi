#!/usr/bin/perl
# Puts an item in the cart that a cookie names, and shows the total. It finds its files by
# their absolute paths.
use strict;
use warnings;
use CGI;
use FindBin '$RealBin';
use JSON::PP;
use List::Util 'sum';
use Storable qw(lock_nstore lock_retrieve);

my $query = CGI->new;
my ($id) = $query->cookie('cart') =~ /^(\w+)$/ or die 'bad cart';
open my $list, '<', "$RealBin/prices.json" or die "prices.json: $!";
my $prices = decode_json(join '', <$list>);
my $file = "$RealBin/carts/$id";
my $cart = -e $file ? lock_retrieve($file) : {};
$cart->{ $query->param('item') } += $query->param('count');
lock_nstore($cart, $file);
print $query->header('application/json'),
    encode_json({ total => sum map { $prices->{$_} * $cart->{$_} } keys %$cart }), "\n";
