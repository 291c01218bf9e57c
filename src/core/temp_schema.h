/*
 * temp_schema.h
 *		What the session's temporary schema holds.
 */
#ifndef WICKET_TEMP_SCHEMA_H
#define WICKET_TEMP_SCHEMA_H

typedef bool (*ObjectTest)(Oid catalog, Oid object);

/* InvalidOid until the session first needs one. */
extern Oid temporary_schema(void);

extern bool temporary_schema_has(ObjectTest is_wanted);

#endif
