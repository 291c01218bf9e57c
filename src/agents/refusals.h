/*
 * refusals.h
 *		What routing writes for a message that it does not deliver.
 */
#ifndef WICKET_REFUSALS_H
#define WICKET_REFUSALS_H

#include "agents/routing.h"

/* Carries out a stranger's hold or decline, which may change the verdict. */
extern void refuse_stranger(const Routing *routing, Route *route);

/* Each reason counts once, however many wirings gave it. */
extern void count_refusals(const Routing *routing, List *routes);

#endif
