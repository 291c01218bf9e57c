/*
 * settings.c
 *		Keeps the caller's settings from swaying a decision or a payload.
 *
 * These are the settings that any role may change and that alter what an
 * expression means. Setting one costs as much as a whole decision, so only
 * those that differ are set.
 */
#include "postgres.h"

#include "core/compat.h"
#include "guard/settings.h"

#define CHECK_ASSERTS "plpgsql.check_asserts"

typedef struct Pin
{
	const char *name;
	const char *value;

	/*
	 * Stored money and text search columns were made under the server's own
	 * choice, so that stands, and value serves only where it is unknown.
	 */
	bool server_chooses;
	const struct config_generic *setting;
} Pin;

static Pin pins[] = {
	{"TimeZone", "UTC"},
	{"DateStyle", "ISO, MDY"},
	{"IntervalStyle", "postgres"},
	{"array_nulls", "on"},
	{"backslash_quote", "safe_encoding"},
	{"bytea_output", "hex"},
	{"extra_float_digits", "1"},
	{"gin_fuzzy_search_limit", "0"},
	{"quote_all_identifiers", "off"},
	{"row_security", "on"},
	{"standard_conforming_strings", "on"},
	{"transform_null_equals", "off"},
	{"xmlbinary", "base64"},
	{"xmloption", "content"},
	{"default_text_search_config", "pg_catalog.simple", true},
	{"lc_monetary", "C", true},
	{"lc_numeric", "C", true},
	{"lc_time", "C", true},
	{"timezone_abbreviations", "Default", true},
};

static void
set(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, ERROR, false);
}

/* A role may alter its own defaults, so those count as the caller's. */
static bool
is_servers_choice(GucSource source)
{
	return source < PGC_S_USER;
}

/* Those that are no strings are pinned to their built-in defaults. */
static bool
is_in_force(const Pin *pin)
{
	if (pin->server_chooses)
		return is_servers_choice(pin->setting->source);
	if (pin->setting->vartype != PGC_STRING)
		return pin->setting->source == PGC_S_DEFAULT;
	return strcmp(*((const struct config_string *) pin->setting)->variable,
				  pin->value) == 0;
}

static const char *
pinned_value(const Pin *pin)
{
	if (pin->server_chooses && is_servers_choice(pin->setting->reset_source))
		return ((const struct config_string *) pin->setting)->reset_val;
	return pin->value;
}

int
settings_pin(const char *search_path)
{
	int level = NewGUCNestLevel();
	const char *asserts = GetConfigOption(CHECK_ASSERTS, true, false);

	set("search_path", search_path);
	for (Pin *pin = pins; pin < pins + lengthof(pins); pin++)
	{
		if (unlikely(pin->setting == NULL))
			pin->setting = find_setting(pin->name);
		if (!is_in_force(pin))
			set(pin->name, pinned_value(pin));
	}

	/* By name, because its record is replaced when PL/pgSQL is loaded. */
	if (asserts != NULL && strcmp(asserts, "on") != 0)
		set(CHECK_ASSERTS, "on");
	return level;
}

void
settings_unpin(int level)
{
	AtEOXact_GUC(false, level);
}
