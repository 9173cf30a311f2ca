/* Runs a target without libFuzzer: on its seeds, and on the same mutations of them every time. */
#include <signal.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

enum {
	MUTANTS_PER_SEED = 400,
	MAX_MUTATIONS = 4,
};

static unsigned short random_state[3] = {1, 2, 3};
static size_t runs;
static struct span running;

static void show_input(int number)
{
	static const char heading[] = "The input was:\n";
	(void)number;
	if (write(STDERR_FILENO, heading, sizeof heading - 1) < 0 ||
	    write(STDERR_FILENO, running.data, running.size) < 0)
		_exit(EXIT_FAILURE);
}

static size_t below(size_t bound)
{
	return (size_t)nrand48(random_state) % bound;
}

/* Replaces a few bytes by others of the text, or by one that is likely to matter. */
static void mutate(struct buf *text)
{
	static const uint8_t edges[] = {0, 1, '\n', '/', '\\', 0x7f, 0x80, 0xff};
	struct span old = buf_span(text);
	size_t at = below(old.size + 1), from = below(old.size + 1);
	size_t rest = at + (below(8) ? at < old.size && below(4) : below(old.size - at + 1));
	struct buf new = {0};
	buf_add(&new, old.data, at);
	if (below(3))
		buf_add_byte(&new, below(2) ? edges[below(sizeof edges)] : old.data[from]);
	else
		buf_add(&new, old.data + from, below(old.size - from + 1) % 32);
	buf_add(&new, old.data + rest, old.size - rest);
	buf_release(text);
	*text = new;
}

static void run(struct span input)
{
	uint8_t *exact = malloc(input.size ? input.size : 1);
	require(exact);
	memcpy(exact, input.data, input.size);
	running = input;
	fuzz_one((struct span){exact, input.size});
	free(exact);
	runs++;
}

void fuzz_seed(struct span input)
{
	run(input);
	for (int i = 0; i < MUTANTS_PER_SEED; i++) {
		struct buf mutant = {0};
		buf_add(&mutant, input.data, input.size);
		for (size_t left = 1 + below(MAX_MUTATIONS); left; left--)
			mutate(&mutant);
		run(buf_span(&mutant));
		buf_release(&mutant);
	}
}

int main(void)
{
	signal(SIGABRT, show_input);
	fuzz_seeds();
	printf("%zu inputs passed\n", runs);
	return runs ? EXIT_SUCCESS : EXIT_FAILURE;
}
