/*
 * glob_compile.c
 *		Turns globs into the program that glob_program.h describes.
 *
 * Once the globs are sorted, those that agree up to some depth are neighbours,
 * so a node of the trie is a range of them and a depth.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "codes/glob_program.h"
#include "core/ids.h"

/* Classes that every set has. */
enum
{
	CLASS_OTHER,
	CLASS_OTHER_CONTINUATION,
	CLASS_SLASH,
	FIXED_CLASS_COUNT
};

typedef struct Branch
{
	int first; /* the globs first .. end - 1 */
	int end;
	int depth; /* how many ops of each are dealt with */
	bool in_tail;
	uint32 referrer; /* where its address is to be written */
} Branch;

typedef struct KnownTail
{
	Branch branch;
	uint32 address; /* 0 in an unused slot */
} KnownTail;

typedef struct Compiler
{
	uint16 **globs; /* as ops, sorted */
	GlobSet *set;
	uint32 capacity;
	/* Their ranges are disjoint, so one for each glob is enough. */
	Branch *waiting;
	int waiting_count;
	KnownTail *known_tails; /* by hash; a collision only loses some sharing */
	int known_tail_slots;
} Compiler;

static bool
is_final(uint16 op)
{
	return op == OP_END || op == OP_REST;
}

/* Rewrites the ops as GLOB_WIDE describes, and returns their new count. */
static int
widen(uint16 *ops, int count)
{
	int kept = 0;

	if (count > 0 && ops[count - 1] == '/')
		ops[count++] = OP_GLOBSTAR;

	for (int i = 0; i < count; i++)
	{
		bool starts_segment =
			kept == 0 || ops[kept - 1] == '/' || ops[kept - 1] == OP_FOLDERS;

		if (ops[i] == OP_GLOBSTAR && starts_segment && i + 1 < count &&
			ops[i + 1] == '/')
		{
			ops[kept++] = OP_FOLDERS;
			i++;
		}
		else
			ops[kept++] = ops[i];
	}

	/* A wildcard that ends the last name sets a depth, which is kept. */
	if (kept >= 3 && ops[kept - 1] == OP_GLOBSTAR && ops[kept - 2] == '/' &&
		is_symbol(ops[kept - 3]))
		ops[kept - 2] = OP_BELOW;
	else if (kept > 0 && is_symbol(ops[kept - 1]))
	{
		ops[kept++] = OP_BELOW;
		ops[kept++] = OP_GLOBSTAR;
	}
	return kept;
}

static uint16
op_of_symbol(uint16 symbol)
{
	return symbol == '*' ? OP_STAR : symbol == '?' ? OP_ONE : symbol;
}

Bytes
glob_prefix(Bytes glob)
{
	int length = 0;

	while (length < glob.length &&
		   is_symbol(op_of_symbol((uint8) glob.data[length])))
		length++;
	return (Bytes){glob.data, length};
}

uint16 *
glob_parse(Bytes glob, GlobSyntax syntax)
{
	uint16 *ops = palloc((glob.length + 2) * sizeof(uint16));
	int count = 0;
	int pending = 0;

	for (int i = 0; i < glob.length; i++)
	{
		uint16 op = op_of_symbol(read_symbol(&glob.data[i], &pending));

		if (op == OP_STAR && count > 0 && op_repeats(ops[count - 1]))
			ops[count - 1] = OP_GLOBSTAR;
		else
			ops[count++] = op;
	}
	if (syntax == GLOB_WIDE)
		count = widen(ops, count);

	if (count > 0 && ops[count - 1] == OP_GLOBSTAR)
		ops[count - 1] = OP_REST;
	else
		ops[count] = OP_END;
	return ops;
}

static int
compare_ops(const uint16 *a, const uint16 *b)
{
	while (*a == *b && !is_final(*a))
	{
		a++;
		b++;
	}
	return *a - *b;
}

static int
compare_globs(const void *a, const void *b)
{
	CHECK_FOR_INTERRUPTS();
	return compare_ops(*(uint16 *const *) a, *(uint16 *const *) b);
}

static Size
size_for(uint32 words)
{
	return offsetof(GlobSet, program) + words * sizeof(uint16);
}

/* Appends zeroed words and returns their address. The set may move. */
static uint32
reserve(Compiler *compiler, uint32 words)
{
	uint32 address = compiler->set->length;

	if (address + words > compiler->capacity)
	{
		compiler->capacity = 2 * (address + words);
		compiler->set = repalloc(compiler->set, size_for(compiler->capacity));
	}
	memset(&compiler->set->program[address], 0, words * sizeof(uint16));
	compiler->set->length += words;
	return address;
}

static void
emit(Compiler *compiler, uint16 word)
{
	uint32 address = reserve(compiler, 1);

	compiler->set->program[address] = word;
}

static void
write_address(Compiler *compiler, uint32 at, uint32 address)
{
	compiler->set->program[at] = (uint16) address;
	compiler->set->program[at + 1] = (uint16) (address >> 16);
}

static uint16
op_of(const Compiler *compiler, const Branch *branch, int glob)
{
	return compiler->globs[glob][branch->depth];
}

/* Takes a branch's last globs: those whose next op is at least lowest. */
static Branch
split_off(const Compiler *compiler, Branch *branch, uint16 lowest)
{
	Branch taken = *branch;

	while (branch->end > branch->first &&
		   op_of(compiler, branch, branch->end - 1) >= lowest)
		branch->end--;
	taken.first = branch->end;
	return taken;
}

static void
emit_later(Compiler *compiler, Branch branch, uint32 referrer)
{
	branch.referrer = referrer;
	compiler->waiting[compiler->waiting_count++] = branch;
}

static void
emit_switch(Compiler *compiler, Branch branch)
{
	uint16 count = 1;
	uint32 addresses;
	uint32 keys;

	for (int i = branch.first + 1; i < branch.end; i++)
		count += op_of(compiler, &branch, i) != op_of(compiler, &branch, i - 1);

	emit(compiler, OP_SWITCH);
	emit(compiler, count);
	addresses = reserve(compiler, count * ADDRESS_WORDS);
	keys = reserve(compiler, words_for_bytes(count));

	for (int i = 0; i < count; i++)
	{
		uint16 symbol = op_of(compiler, &branch, branch.end - 1);

		((uint8 *) &compiler->set->program[keys])[i] = (uint8) symbol;
		emit_later(compiler, split_off(compiler, &branch, symbol),
				   addresses + i * ADDRESS_WORDS);
	}
}

/* Emits the literal text with which all of a branch's globs go on. */
static void
emit_bytes(Compiler *compiler, Branch *branch)
{
	const uint16 *first = &compiler->globs[branch->first][branch->depth];
	const uint16 *last = &compiler->globs[branch->end - 1][branch->depth];
	uint16 count = 0;
	uint32 bytes;

	while (is_symbol(first[count]) && first[count] == last[count])
		count++;
	emit(compiler, OP_BYTES);
	emit(compiler, count);
	bytes = reserve(compiler, words_for_bytes(count));
	for (int i = 0; i < count; i++)
		((uint8 *) &compiler->set->program[bytes])[i] = (uint8) first[i];
	branch->depth += count;
}

static void
give_own_class(GlobSet *set, uint16 symbol)
{
	if (set->classes[symbol] < CLASS_SLASH)
		set->classes[symbol] = set->class_count++;
}

/* Emits one run of the program, and leaves what forks from it for later. */
static void
emit_branch(Compiler *compiler, Branch branch)
{
	while (branch.first < branch.end)
	{
		uint16 op = op_of(compiler, &branch, branch.end - 1);
		bool all_agree = op == op_of(compiler, &branch, branch.first);

		if (all_agree && branch.in_tail)
		{
			emit(compiler, op);
			if (is_final(op))
				return;
			if (is_symbol(op))
				give_own_class(compiler->set, op);
			else if (op == OP_BELOW)
				for (const char *end = NAME_ENDS; *end != '\0'; end++)
					give_own_class(compiler->set, *end);
			branch.depth++;
		}
		else if (all_agree && is_symbol(op))
			emit_bytes(compiler, &branch);
		else if (is_symbol(op))
		{
			emit_switch(compiler, branch);
			return;
		}
		else
		{
			Branch fork = split_off(compiler, &branch,
									branch.in_tail ? op : SYMBOL_COUNT);

			emit(compiler, branch.in_tail ? OP_SPLIT : OP_TAIL);
			emit_later(compiler, fork, reserve(compiler, ADDRESS_WORDS));
		}
	}
	emit(compiler, OP_FAIL);
}

static uint32
hash_tail(const Compiler *compiler, const Branch *tail)
{
	uint32 hash = 0;

	for (int i = tail->first; i < tail->end; i++)
	{
		const uint16 *op = &compiler->globs[i][tail->depth];

		do
			hash = hash_combine(hash, *op);
		while (!is_final(*op++));
	}
	return murmurhash32(hash);
}

static bool
tails_equal(const Compiler *compiler, const Branch *a, const Branch *b)
{
	if (a->end - a->first != b->end - b->first)
		return false;
	for (int i = 0; i < a->end - a->first; i++)
		if (compare_ops(&compiler->globs[a->first + i][a->depth],
						&compiler->globs[b->first + i][b->depth]) != 0)
			return false;
	return true;
}

/* Many prefixes have the same tail, which is then stored and learnt once. */
static uint32
emit_tail(Compiler *compiler, Branch tail)
{
	KnownTail *known = &compiler->known_tails[hash_tail(compiler, &tail) %
											  compiler->known_tail_slots];

	if (known->address == 0 || !tails_equal(compiler, &known->branch, &tail))
	{
		/* Each has a prefix of its own, and a code cannot have so many. */
		if (compiler->set->tail_count == PG_UINT16_MAX)
			elog(ERROR, "too many tails in a set of globs");
		emit(compiler, compiler->set->tail_count++);
		tail.in_tail = true;
		*known = (KnownTail){tail, compiler->set->length};
		emit_branch(compiler, tail);
	}
	return known->address;
}

static GlobSet *
empty_set(uint32 capacity)
{
	GlobSet *set = palloc0(size_for(capacity));

	for (int symbol = CONTINUATION; symbol < SYMBOL_COUNT; symbol++)
		set->classes[symbol] = CLASS_OTHER_CONTINUATION;
	set->classes['/'] = CLASS_SLASH;
	set->class_count = FIXED_CLASS_COUNT;
	return set;
}

GlobSet *
glob_set_compile(const Bytes *globs, int count, GlobSyntax syntax)
{
	Compiler compiler = {.capacity = 64, .known_tail_slots = 2 * count + 1};

	compiler.globs = palloc(count * sizeof(uint16 *));
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (syntax == GLOB_EXACT)
			check_glob_length(globs[i]);
		compiler.globs[i] = glob_parse(globs[i], syntax);
	}
	qsort(compiler.globs, count, sizeof(uint16 *), compare_globs);

	compiler.set = empty_set(compiler.capacity);
	compiler.waiting = palloc(count * sizeof(Branch));
	compiler.known_tails =
		palloc0(compiler.known_tail_slots * sizeof(KnownTail));

	emit_branch(&compiler, (Branch){.first = 0, .end = count});
	while (compiler.waiting_count > 0)
	{
		Branch branch = compiler.waiting[--compiler.waiting_count];
		uint32 address = compiler.set->length;

		CHECK_FOR_INTERRUPTS();
		if (branch.in_tail ||
			is_symbol(op_of(&compiler, &branch, branch.first)))
			emit_branch(&compiler, branch);
		else
			address = emit_tail(&compiler, branch);
		write_address(&compiler, branch.referrer, address);
	}
	return compiler.set;
}

Size
glob_set_size(const GlobSet *set)
{
	return size_for(set->length);
}
