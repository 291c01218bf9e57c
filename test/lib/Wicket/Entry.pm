# What the Perl tests of the ways in share.
package Wicket::Entry;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run ();
use JSON::PP;

use Wicket::Test;

our @EXPORT = qw(add_owner literal call status statuses race run_tool node_crypto);

# Owner t:ana, with a public role, a code on it, and a login named host.
sub add_owner
{
	my ($node) = @_;
	my %issued;

	@issued{qw(code_id code)} = split /\|/, last_line(
		$node, undef, q{
		CREATE ROLE host LOGIN IN ROLE wicket_host;
		INSERT INTO wicket.users (id) VALUES ('t:ana');
		INSERT INTO wicket.owners (id, handle, byoai_providers) VALUES ('t:ana', 'ana', '{acme}');
		SELECT wicket.define_visitor_role('t:ana', 'public');
		SELECT code_id, code FROM wicket.issue_code('t:ana', 'public')});
	return \%issued;
}

sub literal
{
	my ($value) = @_;
	return defined $value ? "E'" . $value =~ s/([^ -~]|['\\])/sprintf '\\x%02x', ord $1/ger . "'" : 'NULL';
}

sub call
{
	my ($function, @arguments) = @_;
	return "wicket.$function(" . join(', ', map { literal($_) } @arguments) . ')';
}

# The status of each call, made by the host in a transaction of its own.
sub statuses
{
	my ($node, @calls) = @_;
	return split /\n/,
	  $node->safe_psql('postgres', join('', map { "SELECT status FROM $_;\n" } @calls), extra_params => [qw(-U host)]);
}

sub status
{
	my ($node, @call) = @_;
	return (statuses($node, call(@call)))[0];
}

# Makes each call on its own connection, all at once. Counts their statuses.
sub race
{
	my ($node, @calls) = @_;
	my @psql = ('psql', '-XqAt', '-U', 'host', '-d', $node->connstr('postgres'));
	my ($gate_in, $gate_out, @outputs, %counts) = ("SELECT 'shut' FROM pg_advisory_lock(1);\n", '');
	my $gate = IPC::Run::start(\@psql, \$gate_in, \$gate_out, IPC::Run::timeout(180));

	$gate->pump until $gate_out =~ /shut/;
	my @racers = map {
		IPC::Run::start([ @psql, '-c', 'SELECT FROM pg_advisory_lock_shared(1)', '-c', "SELECT status FROM $calls[$_]" ],
			\undef, \$outputs[$_])
	} 0 .. $#calls;
	$node->poll_query_until('postgres', 'SELECT count(*) = ' . @calls . ' FROM pg_locks WHERE NOT granted')
	  or die 'the racers did not line up';

	$_->finish for $gate, @racers;
	$counts{s/\s//gr}++ for @outputs;
	return \%counts;
}

# A program's output for some input; dies if it fails.
sub run_tool
{
	my ($input, @command) = @_;
	my ($output, $errors);

	IPC::Run::run(\@command, \$input, \$output, \$errors) or die "$command[0] failed: $errors";
	return $output;
}

# Calls a function of test/lib/crypto.js once for each list of arguments.
sub node_crypto
{
	my ($function, @argument_lists) = @_;

	local $ENV{NODE_PATH} = join ':', $ENV{NODE_PATH} // (), '/usr/share/nodejs';
	my $results = decode_json(run_tool(encode_json(\@argument_lists), 'node', 'test/lib/crypto.js', $function));
	return wantarray ? @$results : $results->[0];
}

1;
