/*
 * pinned_settings.c
 *		Keeps the caller's settings from affecting a decision or a payload.
 *
 * These are the settings that any role may change and that alter what an
 * expression means. Setting one costs as much as a whole decision, so only
 * those that differ are set.
 *
 * A cached plan holds its literals as they were first parsed, and a client can
 * be the first to call a helper that an action's function uses. So if a client
 * has had a function's statement parsed under other settings, all cached plans
 * are made again before ours are relied on. A host is trusted, so its plans
 * are kept.
 *
 * A client's custom settings, such as app.limit, are hidden too. Listing them
 * is slow, so that begins when an action's function first calls
 * current_setting().
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "miscadmin.h"
#include "parser/analyze.h"
#include "pgtime.h"
#include "utils/fmgroids.h"
#include "utils/plancache.h"

#include "core/compat.h"
#include "core/roles.h"
#include "guard/pinned_settings.h"

#define CHECK_ASSERTS "plpgsql.check_asserts"

typedef struct PinnedSetting
{
	const char *name;
	const char *value;

	/*
	 * Stored money and text search columns were made under the server's own
	 * choice, so that is kept, and value is used only where it is unknown.
	 */
	bool server_chooses;

	/*
	 * Needed unless value is the built-in default, which initdb leaves alone.
	 */
	bool (*has_value)(void);
	const struct config_generic *setting;
} PinnedSetting;

static bool
time_zone_is_utc(void)
{
	return strcmp(pg_get_timezone_name(session_timezone), "UTC") == 0;
}

static bool
date_style_is_iso_mdy(void)
{
	return DateStyle == USE_ISO_DATES && DateOrder == DATEORDER_MDY;
}

static PinnedSetting pins[] = {
	{"TimeZone", "UTC", .has_value = time_zone_is_utc},
	{"DateStyle", "ISO, MDY", .has_value = date_style_is_iso_mdy},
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

/* We cannot know what was parsed before the library was loaded. */
static bool plans_are_suspect = true;
static post_parse_analyze_hook_type next_parse_hook;

static bool functions_read_settings = false;
static int pinned_level;
static object_access_hook_type next_object_access;

static void
set_at_nest_level(const char *name, const char *value)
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

/* GetConfigOption() would search for each name again in every decision. */
static bool
has_pinned_value(PinnedSetting *pin)
{
	if (unlikely(pin->setting == NULL))
		pin->setting = find_setting(pin->name);
	if (pin->server_chooses)
		return is_servers_choice(pin->setting->source);
	if (pin->has_value != NULL)
		return pin->has_value();
	return pin->setting->source == PGC_S_DEFAULT;
}

static const char *
pinned_value(const PinnedSetting *pin)
{
	if (pin->server_chooses && is_servers_choice(pin->setting->reset_source))
		return GetConfigOptionResetString(pin->name);
	return pin->value;
}

/* Until PL/pgSQL is loaded, the setting is missing or only a placeholder. */
static bool
asserts_may_be_off(void)
{
	static const struct config_generic *setting = NULL;
	const char *value;

	if (likely(setting != NULL))
		return setting->source != PGC_S_DEFAULT;

	value = GetConfigOption(CHECK_ASSERTS, true, false);
	if (value != NULL && find_setting(CHECK_ASSERTS)->vartype == PGC_BOOL)
		setting = find_setting(CHECK_ASSERTS);
	return value != NULL && strcmp(value, "on") != 0;
}

static void
note_parsed_statement(ParseState *state, Query *query, JumbleState *jumble)
{
	bool is_in_function = state->p_post_columnref_hook != NULL;

	if (next_parse_hook != NULL)
		next_parse_hook(state, query, jumble);
	if (!is_in_function || plans_are_suspect || role_is_host())
		return;
	for (PinnedSetting *pin = pins; pin < pins + lengthof(pins); pin++)
		plans_are_suspect |= !has_pinned_value(pin);
}

/* Leaves alone what an action's function has set itself, since pinned_level. */
static void
hide_custom_settings(GucAction action)
{
	int count;
	struct config_generic **settings;

	if (role_is_host())
		return;
	settings = all_settings(&count);
	for (int i = 0; i < count; i++)
	{
		const struct config_generic *setting = settings[i];

		if ((setting->flags & GUC_CUSTOM_PLACEHOLDER) &&
			!is_servers_choice(setting->source) &&
			(setting->stack == NULL ||
			 setting->stack->nest_level < pinned_level))
			(void) set_config_option(
				setting->name,
				is_servers_choice(setting->reset_source) ? NULL : "",
				PGC_USERSET, PGC_S_SESSION, action, true, ERROR, false);
	}
}

/* GUC_ACTION_LOCAL outlasts a helper's SET clause, until settings_unpin(). */
static void
note_read_of_setting(ObjectAccessType access, Oid catalog, Oid object,
					 int sub_id, void *arg)
{
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, sub_id, arg);
	if (access == OAT_FUNCTION_EXECUTE && in_sandbox &&
		(object == F_CURRENT_SETTING_TEXT ||
		 object == F_CURRENT_SETTING_TEXT_BOOL))
	{
		functions_read_settings = true;
		hide_custom_settings(IsInParallelMode() ? GUC_ACTION_SAVE
												: GUC_ACTION_LOCAL);
	}
}

void
pinned_settings_init(void)
{
	next_object_access = object_access_hook;
	object_access_hook = note_read_of_setting;
	next_parse_hook = post_parse_analyze_hook;
	post_parse_analyze_hook = note_parsed_statement;
}

int
settings_pin(const char *search_path)
{
	int level = NewGUCNestLevel();

	if (unlikely(plans_are_suspect))
		ResetPlanCache();
	plans_are_suspect = false;

	set_at_nest_level("search_path", search_path);
	for (PinnedSetting *pin = pins; pin < pins + lengthof(pins); pin++)
		if (!has_pinned_value(pin))
			set_at_nest_level(pin->name, pinned_value(pin));

	if (asserts_may_be_off())
		set_at_nest_level(CHECK_ASSERTS, "on");

	if (!in_sandbox)
		pinned_level = level;
	if (functions_read_settings)
		hide_custom_settings(GUC_ACTION_SAVE);
	return level;
}

void
settings_unpin(int level)
{
	AtEOXact_GUC(false, level);
}
