root := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))

EXTENSION = pg_wicket
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(root)/pg_wicket.control)

# A room uses only those before it. Within a room, SQL files run in name order.
ROOMS = core access guard agents codes entry ops
in_rooms = $(patsubst $(root)/%,%,$(foreach room,$(ROOMS),$(sort $(wildcard $(root)/$(1)/$(room)/$(2)))))

MODULE_big = pg_wicket
OBJS = src/pg_wicket.o $(patsubst %.c,%.o,$(call in_rooms,src,*.c))
PG_CPPFLAGS = -I$(root)/src
SHLIB_LINK = -lsodium

# Only the entry points are exported, as is the default from PostgreSQL 16 on. Code that
# the JIT inlined could not reach the rest, so no bitcode is installed.
ifeq ($(shell uname -s),Linux)
SHLIB_LINK += -Wl,--version-script=$(root)/src/exports.map
endif
override with_llvm = no

SQL_PARTS = sql/begin.sql $(call in_rooms,sql,*.sql) sql/end.sql

# sql/updates/V.sql holds what changed between release V and the next.
UPDATES := $(shell printf '%s\n' $(patsubst $(root)/%,%,$(wildcard $(root)/sql/updates/*.sql)) | sort -V)
DATA_built = pg_wicket--$(EXTVERSION).sql $(UPDATES:sql/updates/%.sql=pg_wicket--%--$(EXTVERSION).sql)

REGRESS = $(patsubst test/sql/%.sql,%,$(call in_rooms,test/sql,*.sql))
ISOLATION = $(patsubst test/specs/%.spec,%,$(call in_rooms,test/specs,*.spec))
REGRESS_OPTS = --inputdir=$(root)/test --outputdir=. --encoding=UTF8 --no-locale
ISOLATION_OPTS := $(REGRESS_OPTS)
REGRESS_PREP = $(addprefix results/,$(ROOMS))
EXTRA_CLEAN = build results

# The developer targets install PostgreSQL if it is missing, so they cannot need PGXS.
DEV_TARGETS = test test-all test-examples lint format demo psql bench fuzz dist test-package
ifneq ($(filter-out $(DEV_TARGETS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers were not found: run scripts/install-deps, or set PG_CONFIG)
endif
include $(PGXS)
endif

pg_wicket--$(EXTVERSION).sql: $(SQL_PARTS)
	cat $^ > $@

# One script from each release straight to this version, because sql/end.sql fits no other.
pg_wicket--%--$(EXTVERSION).sql: sql/begin.sql $(UPDATES) sql/end.sql
	cat $$(printf '%s\n' $^ | sed -n '1p; \|/$*\.sql$$|,$$p') > $@

$(OBJS): $(call in_rooms,src,*.h)

$(REGRESS_PREP):
	@mkdir -p $@

include $(root)/scripts/dev.mk
