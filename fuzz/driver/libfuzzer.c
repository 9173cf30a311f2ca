/* Runs a target under libFuzzer. The seeds go to the folder that FUZZ_CORPUS names, if it is set.
 */
#include "fuzz/fuzz.h"

#include "base/oid.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_seed(struct span input)
{
	struct oid id = oid_of(input);
	char hex[OID_HEX_SIZE];
	struct buf path = {0};
	buf_format(&path, "%s/seed-%.16s", getenv("FUZZ_CORPUS"), oid_to_hex(&id, hex));
	FILE *file = fopen(buf_text(&path), "wb");
	require(file && fwrite(input.data, 1, input.size, file) == input.size && !fclose(file));
	buf_release(&path);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	if (getenv("FUZZ_CORPUS"))
		fuzz_seeds();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_one((struct span){data, size});
	return 0;
}
