/*
 * nonces.h
 *		Nonces that stay spent when their transaction rolls back.
 */
#ifndef WICKET_NONCES_H
#define WICKET_NONCES_H

extern void nonces_init(void);

#endif
