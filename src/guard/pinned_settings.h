/*
 * pinned_settings.h
 *		Keeps the caller's settings from affecting a decision or a payload.
 */
#ifndef WICKET_PINNED_SETTINGS_H
#define WICKET_PINNED_SETTINGS_H

#define SYSTEM_SEARCH_PATH "pg_catalog, pg_temp"

extern void pinned_settings_init(void);

/* Returns what settings_unpin() takes. An error unpins by itself. */
extern int settings_pin(const char *search_path);

/* Also undoes whatever was set in between. */
extern void settings_unpin(int level);

#endif
