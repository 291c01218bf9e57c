root := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))

EXTENSION = pg_wicket
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(root)/pg_wicket.control)

# A room uses only those before it. Within a room, SQL files run in name order.
ROOMS = core access tables guard agents codes entry query ops
in_rooms = $(patsubst $(root)/%,%,$(foreach room,$(ROOMS),$(sort $(wildcard $(root)/$(1)/$(room)/$(2)))))

MODULE_big = pg_wicket
OBJS = src/pg_wicket.o $(patsubst %.c,%.o,$(call in_rooms,src,*.c))

# A libsodium off the default path gets an rpath, so that the server finds it too.
PKG_CONFIG ?= pkg-config
SODIUM = libsodium >= 1.0.18
sodium = $(shell $(PKG_CONFIG) $(1) '$(SODIUM)' 2>/dev/null)
override PG_CPPFLAGS := -I$(root)/src $(PG_CPPFLAGS) $(call sodium,--cflags)
override PG_LDFLAGS += $(foreach flag,$(call sodium,--libs-only-L),$(flag) -Wl,-rpath,$(flag:-L%=%))
SHLIB_LINK := $(call sodium,--libs)

# Only the entry points are exported, as is the default from PostgreSQL 16 on. Code that
# the JIT inlined could not reach the rest, so no bitcode is installed.
ifeq ($(shell uname -s),Linux)
SHLIB_LINK += -Wl,--version-script=$(root)/src/exports.map
endif
override with_llvm = no

SQL_PARTS = $(addprefix $(root)/,$(call in_rooms,sql,*.sql) sql/finish.sql)

RELEASES = $(notdir $(wildcard $(root)/sql/updates/[0-9]*))
DATA_built = pg_wicket--$(EXTVERSION).sql $(RELEASES:%=pg_wicket--%--$(EXTVERSION).sql)

REGRESS = $(patsubst test/sql/%.sql,%,$(call in_rooms,test/sql,*.sql))
ISOLATION = $(patsubst test/specs/%.spec,%,$(call in_rooms,test/specs,*.spec))
REGRESS_OPTS = --inputdir=$(root)/test --outputdir=. --encoding=UTF8 --no-locale
ISOLATION_OPTS := $(REGRESS_OPTS)
REGRESS_PREP = expected $(addprefix results/,$(ROOMS))
EXTRA_CLEAN = build results

# The developer targets install PostgreSQL if it is missing, so they cannot need PGXS.
DEV_TARGETS = test test-all test-examples lint format demo psql bench fuzz dist deb test-package test-machines
ifneq ($(filter-out $(DEV_TARGETS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers were not found: run scripts/install-deps, or set PG_CONFIG)
endif
include $(PGXS)
endif

# A build in another folder takes only sources from this one, never another build's objects.
override srcdir := $(root)
override VPATH =
$(foreach pattern,%.c %.h %.control,$(eval vpath $(pattern) $(root)))

pg_wicket--$(EXTVERSION).sql: $(root)/sql/begin.sql $(SQL_PARTS) $(root)/sql/end.sql
	cat $^ > $@

# An update runs the install script again; see docs/development.md.
rerun = sed -E -f $(root)/sql/updates/rerun.sed
update_steps = $(wildcard $(ROOMS:%=$(root)/sql/updates/$*/%.$(1).sql))
pg_wicket--%--$(EXTVERSION).sql: pg_wicket--$(EXTVERSION).sql $(wildcard $(root)/sql/updates/*.s* $(root)/sql/updates/*/*)
	$(rerun) $(root)/sql/begin.sql $(root)/sql/core/15_privileges.sql > $@
	cat $(root)/sql/updates/begin.sql $(call update_steps,before) >> $@
	$(rerun) $(SQL_PARTS) >> $@
	cat $(call update_steps,after) $(root)/sql/updates/end.sql $(root)/sql/end.sql >> $@

$(OBJS): $(call in_rooms,src,*.h) | prepare-build

src/core/objects.o: $(root)/pg_wicket.control
src/core/objects.o: override CPPFLAGS += -DEXTENSION_VERSION='"$(EXTVERSION)"'

# Checked only when compiling, because "sudo make install" loses PKG_CONFIG_PATH.
$(OBJS): override CPPFLAGS += $(if $(call sodium,--libs),,$(error \
	pkg-config did not find $(SODIUM): run scripts/install-deps, or set PKG_CONFIG_PATH))

.PHONY: prepare-build
prepare-build:
	@$(SHELL) $(root)/scripts/check-headers '$(PG_CONFIG)'
	@mkdir -p $(addprefix src/,$(ROOMS))

expected:
	@ln -s $(root)/expected $@

results/%:
	@mkdir -p $@

include $(root)/scripts/dev.mk
