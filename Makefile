EXTENSION = pg_wicket
EXTVERSION = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(srcdir)/pg_wicket.control)

# A room uses only those before it. Within a room, SQL files run in name order.
ROOMS = core access guard agents codes entry ops

srcdir := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
in_rooms = $(patsubst $(srcdir)/%,%,$(foreach room,$(ROOMS),$(sort $(wildcard $(srcdir)/$(1)/$(room)/$(2)))))

MODULE_big = pg_wicket
OBJS = src/pg_wicket.o $(patsubst %.c,%.o,$(call in_rooms,src,*.c))
PG_CPPFLAGS = -I$(srcdir)/src
SHLIB_LINK = -lsodium

SQL_PARTS = sql/begin.sql $(call in_rooms,sql,*.sql) sql/end.sql
DATA_built = pg_wicket--$(EXTVERSION).sql

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(DATA_built): $(SQL_PARTS)
	cat $^ > $@

$(OBJS) $(OBJS:.o=.bc): $(call in_rooms,src,*.h)
