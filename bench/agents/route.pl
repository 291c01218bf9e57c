# route_message into an existing session, against a one-row UPDATE.
use strict;
use warnings;
use List::Util 'min';
use Bench;

my $chats = scaled(100_000);

sub route
{
	my ($chat, $sender) = @_;

	$sender //= "bench.sender_of($chat)";
	return "SELECT session_id FROM wicket.route_message('web', bench.id('c', $chat), bench.id('u', $sender),
	                                                    'hello', true, true, sender_name => 'Name')";
}

sub update { return "UPDATE bench.sessions SET last_active = clock_timestamp() WHERE id = bench.id('c', $_[0]) RETURNING id" }

# Steps through every chat before it comes back to one.
my $any_chat = "(:n * 7919 % $chats + 1)";
my $calls = min(3000, int($chats / 10));

# The first round could not otherwise meet every sender.
my $warm_cache = 'SELECT count(wicket.can_access_agent_group(bench.user_id(u), bench.agent_of(u))) FROM generate_series(0, 9999) AS u';

my $pick = "\\set chat $any_chat\n";
my %by_round_trip = (
	'live session' => ['agents/chats'],
	'idle session' => ['agents/idle_chats'],
	'1,000 different patterns' => ['agents/pattern_chats'],
	'a stranger in a public chat' => [ 'agents/chats', -1 ]);
for my $case (sort keys %by_round_trip)
{
	my ($data, $sender) = @{ $by_round_trip{$case} };

	row "route_message, $case, one a round trip",
	  data => $data,
	  pgbench => 1,
	  calls => $calls,
	  target => 0.5,
	  baseline => $pick . update(':chat'),
	  ours => { setup => $warm_cache, sql => $pick . route(':chat::bigint', $sender), answer => route($any_chat, $sender) },
	  expect => "SELECT bench.id('c', $any_chat)";
}
