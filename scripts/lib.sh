# shellcheck shell=bash
# Shared by the scripts in this folder.

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly OLDEST_MAJOR=15

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints the major version of the installation that a pg_config describes.
major_of() {
	"$1" --version | sed -E 's/^[^0-9]*([0-9]+).*/\1/'
}

# Prints the major version of the newest supported server from Debian's
# packages, if there is one.
debian_major() {
	local server
	for server in /usr/lib/postgresql/*/bin/postgres; do
		if [[ -x $server && $server =~ /([0-9]+)/bin/ ]] && ((BASH_REMATCH[1] >= OLDEST_MAJOR)); then
			echo "${BASH_REMATCH[1]}"
		fi
	done | sort -n | tail -n 1
}

# Prints the pg_config to build with, or nothing if no supported server is
# installed. The one on PATH may belong to a client-only installation.
find_pg_config() {
	local found major
	if [[ -n ${PG_CONFIG:-} ]]; then
		found=$(command -v "$PG_CONFIG") || die "PG_CONFIG names $PG_CONFIG, which is not a program"
		(($(major_of "$found") >= OLDEST_MAJOR)) || die "PG_CONFIG must name PostgreSQL $OLDEST_MAJOR or later"
		realpath -s "$found"
	elif found=$(command -v pg_config) && [[ -x $("$found" --bindir 2>/dev/null)/postgres ]] &&
		(($(major_of "$found") >= OLDEST_MAJOR)); then
		echo "$found"
	else
		major=$(debian_major)
		echo "${major:+/usr/lib/postgresql/$major/bin/pg_config}"
	fi
}

# Prints the folder that holds PGXS's test drivers.
pgxs_test_dir() {
	echo "$("$1" --pkglibdir)/pgxs/src/test"
}

# pgTAP and the Perl test modules are not compiled, so Debian's serve an
# installation that has none. Each function prints a folder, or nothing.
find_pgtap() {
	folder_with pgtap.control "$("$1" --sharedir)/extension" /usr/share/postgresql/*/extension
}

find_perl_modules() {
	folder_with PostgreSQL/Test/Cluster.pm "$(pgxs_test_dir "$1")/perl" /usr/lib/postgresql/*/lib/pgxs/src/test/perl
}

folder_with() {
	local file=$1 folder
	shift
	for folder; do
		if [[ -e $folder/$file ]]; then
			echo "$folder"
			return
		fi
	done
}

# Prints the folder for installations from conda-forge. Root's servers run as
# nobody, who cannot read root's home.
postgres_cache() {
	local parent=/var/cache
	((EUID == 0)) || parent=${XDG_CACHE_HOME:-$HOME/.cache}
	realpath -m "${POSTGRES_CACHE:-$parent/pg_wicket}"
}

# PostgreSQL refuses to run as root, so root's servers belong to nobody.
as_server_user() {
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env HOME="$SCRATCH_DIR/server" "$@"
	else
		"$@"
	fi
}

give_to_server_user() {
	((EUID != 0)) || chown -R nobody: "$@"
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}
