# Read after the Makefile when CC is not the compiler that built PostgreSQL.
# conda's PostgreSQL 18 passes on a flag that needs gcc 14, and its headers
# include an <xlocale.h> that glibc has since merged into <locale.h>.

override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))

$(OBJS): | xlocale.h

xlocale.h:
	echo '#include <locale.h>' > $@
