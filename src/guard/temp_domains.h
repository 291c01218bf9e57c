/*
 * temp_domains.h
 *		Keeps the caller's temporary domains out of an action's functions.
 */
#ifndef WICKET_TEMP_DOMAINS_H
#define WICKET_TEMP_DOMAINS_H

extern void temp_domains_init(void);

/* Raises if the session has one. */
extern void refuse_temp_domains(void);

#endif
