/* Writes the first inputs of tests/fuzz/files.c into the working folder. */
#include "client/cli/files.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const texts[] = {
    /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one text on two lines */
    "%%MatrixMarket matrix coordinate complex hermitian\n% note\n3 3 9\n1 1 2.5 0\n2 1 1e-3 -4\n"
    "3 1 .5 6D2\n2 2 inf 0\n3 2 0.12345678901234567 1\n3 3 7 0\r\n3 3 1 0\n3 3 2 0\n\n3 3 3 0\n",
    "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
    "%%MatrixMarket vector array integer general\n2\n1\n2\n",
    "Title 1\n,\"x\",y\na,1.5,(1+2j)\nb,\"1,234.5\",-3e2 # note\n,,\n",
    "\xef\xbb\xbfsep=;\r\n1.234,5;2,5\r\n% note\r\n3;1\u00a0000\r\n",
    "0\t1\n0.5\t0.25\n1.5\t#N/A\n",
};

/* Puts the byte of options before the bytes of a file. */
static void write_seed(const char *bytes, size_t size)
{
    static int count;
    char name[32];
    FILE *file;

    snprintf(name, sizeof name, "seed-%d", count++);
    if (!(file = fopen(name, "w")) || fputc(0, file) < 0 || !fwrite(bytes, size, 1, file) ||
        fclose(file))
        abort();
}

static void write_as(const char *path, struct matrix *m)
{
    struct output_file out;
    struct source source;
    struct error error;

    if (file_prepare(&out, path, NULL, &error) || file_write(&out, m, MIB, &error) ||
        source_open(&source, path, MIB, &error))
        abort();
    write_seed(source.bytes, source.size);
    source_close(&source);
    remove(path);
}

int main(void)
{
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        struct source source = { (char *)texts[i], .size = strlen(texts[i]) };
        struct matrix m = { 0 };
        struct error error;

        write_seed(source.bytes, source.size);
        if (!file_parse(&source, &(struct reading){ MIB, .skip_lines = -1 }, &m, &error)) {
            write_as("a.npz", &m);
            write_as("a.npy", &m);
        }
        matrix_fini(&m);
    }
    return 0;
}
